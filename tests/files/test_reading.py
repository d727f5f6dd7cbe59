import pytest

from lineal import InputError
from lineal.files.folders import walk
from lineal.files.text import read_text

TEXT = "select 'café €'\nfrom t\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "a").write_bytes(TEXT.replace("\n", ending).encode(encoding))
    assert read_text(tmp_path / "a", 1000) == TEXT


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(b"x" * (2**20 + 1))
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_text(tmp_path / "a", 2**20)


def test_a_walk_passes_what_git_ignores_and_environments_and_loops(folder):
    folder.write(
        {
            ".gitignore": "out/\n*.tmp.sql\n",
            "10.sql": "",
            "2.sql": "",
            "a.tmp.sql": "",
            "out/a.sql": "",
            "py/pyvenv.cfg": "",
            "sub/.gitignore": "!keep.tmp.sql\n",
            "sub/keep.tmp.sql": "",
        }
    )
    (folder.root / "sub" / "up").symlink_to(folder.root)
    found = list(walk(folder.root, lambda _: False))
    assert found == [(folder.root, ["10.sql", "2.sql"]), (folder.root / "sub", ["keep.tmp.sql"])]


def test_a_line_that_is_no_pattern_does_not_void_the_others(folder):
    folder.write({".gitignore": "build\\\n!\nold.sql\n", "old.sql": "", "new.sql": ""})
    assert [names for _, names in walk(folder.root, lambda _: False)] == [["new.sql"]]
