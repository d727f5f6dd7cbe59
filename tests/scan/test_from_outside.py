"""A workspace whose sources lie outside its folder."""

from projects import Folder
from workloads import NOTEBOOK


def test_a_dbt_project_among_notebooks_does_not_stop_a_scan_with_no_path(tmp_path):
    with Folder(tmp_path / "repository") as repository, Folder(tmp_path / "empty") as empty:
        repository.write({"a.py": NOTEBOOK, "deep/dbt_project.yml": "name: a\nprofile: a"})
        repository.write({"deep/models/broken.yml": "models: ["})
        empty.root.mkdir(exist_ok=True)
        for paths in ([repository.root], []):
            assert [one.code for one in empty.workspace.scan(*paths).findings] == ["unread"]
