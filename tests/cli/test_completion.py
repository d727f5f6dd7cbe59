import os
import subprocess
import sys
from pathlib import Path

import pytest
from projects import WAREHOUSE

from lineal.cli.app import invoke

SQL = """
    create table mart.orders as select id, amount from raw.orders;
    create table mart."a; touch made" as select id from raw.orders;
"""


@pytest.fixture
def complete(folder, monkeypatch, capsys):
    folder.write({"a.sql": SQL, "lineal.toml": WAREHOUSE})
    folder.sql("create schema raw; create table raw.orders as select 1 as id, 2 as amount")
    folder.workspace.scan()
    monkeypatch.chdir(folder.root)

    def offered(line):
        with monkeypatch.context() as patch:
            patch.setenv("_LINEAL_COMPLETE", "complete_bash")
            patch.setenv("COMP_WORDS", line)
            patch.setenv("COMP_CWORD", str(line.count(" ")))
            with pytest.raises(SystemExit):
                invoke([])
        return capsys.readouterr().out.split()

    return offered


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("lineal rec", ["recover"]),
        ("lineal recover --pl", ["--plan-only"]),
        ("lineal impact raw", ["raw.orders"]),
        ("lineal impact ord", ["orders"]),
        ("lineal trace mart.orders.", ["mart.orders.id", "mart.orders.amount"]),
        ("lineal fuzz --select mart.", ["mart.orders"]),
        ("lineal -C nowhere show raw", []),
        ("lineal --server http://127.0.0.1:1 show raw", []),
    ],
)
def test_what_is_offered(complete, line, words):
    assert complete(line) == words


def test_plans_are_offered(complete, folder):
    plan = folder.workspace.recover("mart.orders")
    assert complete("lineal approve ") == [plan.id]


def test_bash_completes_with_the_script_that_is_shown(complete):
    script = """
        eval "$(lineal --show-completion)"
        COMP_WORDS=(lineal show mart.) COMP_CWORD=2
        _lineal_completion lineal; printf '%s\\n' "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True
    )
    assert done.stdout == b"mart.orders\n", done.stderr
