import subprocess

import pytest
from graphs import table

from lineal.files.links import Links
from lineal.model.assets import Origin

GITHUB = "https://github.com/acme/lake/blob/HEAD/etl/load%20it.py#L7"


def git(root, *words):
    who = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", root, *who, *words], check=True, capture_output=True)


@pytest.fixture
def repository(folder):
    folder.write({"etl/load it.py": "", "etl/new.py": ""})
    git(folder.root, "init", "--initial-branch", "work")
    git(folder.root, "add", "etl/load it.py")
    return folder.root


def link(root, file="load it.py"):
    return Links(root / "etl").of(table("n", "notebook", origin=Origin(file, 7)))


@pytest.mark.parametrize(
    ("remote", "page"),
    [
        ("https://ana:hun@ter2@github.com/acme/lake.git", GITHUB),
        ("https://token@github.com/acme/lake/?private_token=x", GITHUB),
        ("git@github.com:acme/lake.git", GITHUB),
        ("ssh://git@github.com:22/acme/lake", GITHUB),
        (
            "http://gitlab.example.com:8080/a/b/c.git",
            "http://gitlab.example.com:8080/a/b/c/-/blob/HEAD/etl/load%20it.py#L7",
        ),
        (
            "git@bitbucket.org:acme/lake.git",
            "https://bitbucket.org/acme/lake/src/HEAD/etl/load%20it.py#lines-7",
        ),
        (
            "git@ssh.dev.azure.com:v3/acme/data/lake",
            "https://dev.azure.com/acme/data/_git/lake?path=/etl/load%20it.py&line=7",
        ),
        ("/srv/git/lake.git", "load it.py"),
        ("file:///srv/git/lake.git", "load it.py"),
    ],
)
def test_a_tracked_file_links_to_its_page_without_credentials(repository, remote, page):
    git(repository, "remote", "add", "origin", remote)
    assert link(repository) == page
    assert link(repository, "new.py") == "new.py"


def test_the_branch_is_named_once_it_is_on_the_remote(repository):
    assert link(repository) == "load it.py"
    git(repository, "remote", "add", "hub", "git@github.com:acme/lake.git")
    git(repository, "commit", "-m", "First")
    git(repository, "update-ref", "refs/remotes/hub/work", "HEAD")
    assert link(repository) == GITHUB.replace("HEAD", "work")
