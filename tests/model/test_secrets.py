import ast
import shutil
import sys

import pytest
from projects import REPOSITORY

from lineal.files.git import git
from lineal.model.secrets import child_environment

# These start Lineal itself, or run inside a child already.
_OWN_CHILDREN = {
    "clients/programs/supervisor.py",
    "server/console/lookout.py",
    "server/runners.py",
    "sources/pool.py",
}


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("postgresql://ada:s3cret@db:5432/x?schema=a", "postgresql://ada@db:5432/x?schema=a"),
        ("postgresql://ada:s3@c/r?et@db/x", "postgresql://ada@db/x"),
        ("postgresql://db/x?password=s3cret&schema=a", "postgresql://db/x?schema=a"),
        ("postgresql://db/x?schema=a&sslpassword=s3@cret", "postgresql://db/x?schema=a"),
        ("postgresql://ada@db:5432/x", "postgresql://ada@db:5432/x"),
        ("postgresql://db:5432/x?user=ada@corp", "postgresql://db:5432/x?user=ada@corp"),
    ],
)
def test_a_child_has_the_stores_url_without_its_password(monkeypatch, given, passed):
    monkeypatch.setenv("LINEAL_STORE", given)
    assert child_environment()["LINEAL_STORE"] == passed


@pytest.mark.skipif(not shutil.which("git"), reason="there is no git")
def test_git_has_no_token_and_no_password(monkeypatch, tmp_path):
    monkeypatch.setenv("LINEAL_TOKEN", "lineal_tk_s3cret")
    monkeypatch.setenv("LINEAL_STORE", "postgresql://ada:s3cret@db/x")
    said = git(tmp_path, "-c", "alias.show-env=!env", "show-env")
    assert b"LINEAL_STORE=postgresql://ada@db/x\n" in said
    assert b"s3cret" not in said


@pytest.mark.own_store
def test_a_plans_command_has_no_token_and_no_password(folder, monkeypatch):
    run = f"{sys.executable} -c 'import os; print(os.environ)' > seen.txt"
    folder.write({"lineal.toml": f'[assets.model]\nkind = "ml_model"\nrun = """{run}"""\n'})
    plan = folder.workspace.recover("model")
    monkeypatch.setenv("LINEAL_TOKEN", folder.workspace.create_token("ada", "admin")[0])
    monkeypatch.setenv("LINEAL_STORE", "postgresql://ada:s3cret@db/x")
    folder.workspace.approve(plan)
    folder.workspace.run(plan)
    seen = (folder.root / "seen.txt").read_text()
    assert "postgresql://ada@db/x" in seen
    assert "s3cret" not in seen
    assert "lineal_tk_" not in seen


def test_no_other_program_is_started_with_the_whole_environment():
    package = REPOSITORY / "src" / "lineal"
    texts = {
        path.relative_to(package).as_posix(): path.read_text() for path in package.rglob("*.py")
    }
    careless = {
        file
        for file, text in texts.items()
        if "subprocess." in text
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("subprocess.run", "subprocess.Popen")
        and "env" not in (one.arg for one in node.keywords)
    }
    assert careless <= _OWN_CHILDREN
