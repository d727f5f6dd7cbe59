"""A file that is past a limit, or made to hurt, costs only itself."""

import gzip
import json
import os
import subprocess
import sys

import hop_files as hop
import pytest
from samples import SAMPLES, write

from lineal import InputError
from lineal.sql.text import statements

_MAKE = "create table z as select "
_NOTEBOOK = "# Databricks notebook source\n"
_ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
_DOUBLING = "".join(f", c{n + 1} as (select *, * from c{n})" for n in range(40))
# Its own process, since what it guards against ends one; with a cap on memory and on time.
_SCAN = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
from lineal.cli.app import invoke
sys.exit(invoke(["scan", "--dialect", "postgres"]) or invoke(["export", "-o", ".graph.json"]))
"""


def bomb(kind):
    (text,) = SAMPLES[kind].values()
    return gzip.compress(text.encode()) + gzip.compress(b"a" * (1 << 20)) * 2_000


FILES = {
    "brackets.sql": (_MAKE + "* from (" * 20_000, "nested too deeply"),
    "words.sql": (_MAKE + "any " * 20_000, "not read"),
    "type.sql": ("create table z (a " + "array<" * 20_000, "not read"),
    "joins.sql": (_MAKE + "a from t " + "join u " * 40, "too many ways"),
    "structs.sql": (_MAKE + "struct(" * 40 + "1" + ")" * 40, "nested too deeply"),
    "stars.sql": (f"create table y as with c0 as (select 1 a){_DOUBLING} select * from c40", "known by table"),
    "rows.sql": ("insert into z values " + "(1)," * 250_000 + "(1)", "1,000,000 tokens"),
    "large.sql": (" " * (17 << 20), "limit of 16 MB"),
    "deep.py": (_NOTEBOOK + "x = " + "-" * 20_000 + "1", "nested too deeply"),
    "job.json": ('{"task_key": "a", "x": ' + "[" * 20_000, "64 levels"),
    "event.json": ('{"eventTime": "1", "run": {"a": ' + "[" * 20_000, "200 levels"),
    "hub.json": ('[{"entityUrn": "urn:li:a:b", "a": ' + "[" * 20_000 + "]", "nests too deeply"),
    "shop/dbt_project.yml": (_ALIASES + "name: *a40\nprofile: x", "1,000,000 values"),
    "deep.hpl": ("<pipeline>" + "<a>" * 20_000, "nested over 200"),
    "cypher.hpl": (hop.pipeline(hop.box("G", "Neo4jCypherOutput", cypher="match (a {b:" * 20_000)), "not read"),
    "events.jsonl.gz": (bomb("event lines"), "500 times its size"),
    "hop.log.gz": (bomb("hop log"), "500 times its size"),
    "lineage.csv.gz": (bomb("table lineage"), "500 times its size"),
}  # fmt: skip
# These have nothing to report, and would take a careless pattern for ever.
QUIET = {
    ".gitignore": "*a" * 40 + "*b",
    "a" * 100 + ".txt": "",
    "CODEOWNERS": "**/" * 3_000 + "good.sql @ann",
    "doctype.xml": "<Schema <!DOCTYPE " + "[]" * 100,
    "pattern.sql": f"create table p as select columns('(a+)+b') from (select 1 as {'a' * 60}) t",
}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names and caps")
def test_each_bad_file_is_a_finding_and_the_rest_is_read(tmp_path):
    write(tmp_path, {name: text for name, (text, _) in FILES.items()} | QUIET)
    write(tmp_path, {"good.sql": "create table good as select 1", "caf\udce9.sql": "select 1"})
    os.mkfifo(tmp_path / "pipe.sql")
    (tmp_path / "loop.sql").symlink_to("loop.sql")
    subprocess.run([sys.executable, "-c", _SCAN], cwd=tmp_path, check=True, capture_output=True)
    graph = json.loads((tmp_path / ".graph.json").read_text())
    assert [one["owners"] for one in graph["assets"] if one["name"] == "good"] == [["@ann"]]
    expected = {name.removesuffix("/dbt_project.yml"): said for name, (_, said) in FILES.items()}
    expected |= {"pipe.sql": "a pipe", "loop.sql": "leads to no file", "caf\\xe9.sql": "not UTF-8"}
    for file, said in expected.items():
        assert said in " ".join(one["message"] for one in graph["findings"] if one["file"] == file)


def test_a_long_union_and_a_deep_query_are_within_the_limits(folder):
    rows = " union all ".join(f"select {n} as a, b from t" for n in range(2_000))
    deep = "select b from (" * 100 + "select b from t" + ") x" * 100
    folder.write({"a.sql": f"create table wide as {rows};\ncreate table deep as {deep}"})
    assert folder.workspace.scan().findings == ()
    assert folder.column_lineage()[0] == {"wide.b": {"t.b"}, "deep.b": {"t.b"}}


def test_a_configuration_that_is_a_pipe_is_not_waited_for(folder):
    os.mkfifo(folder.root / "lineal.toml")
    with pytest.raises(InputError, match="a pipe"):
        folder.workspace.scan()


def test_what_no_table_can_be_called_is_a_finding(folder):
    code = _NOTEBOOK + "spark.table('a.`' + chr(0xD800) + '`')\nspark.sql('select \\ud800 from b')"
    folder.write({"a.py": code, "a.sql": "create table a as select 1; alter table a rename from b"})
    assert {one.origin.file for one in folder.workspace.scan().findings} == {"a.py", "a.sql"}


@pytest.mark.parametrize(("error", "said"), [(IndexError, "lost its way"), (MemoryError, "memory")])
def test_a_fault_while_reading_one_script_costs_only_that_script(folder, monkeypatch, error, said):
    find = statements.find_statements

    def failing(script, *rest):
        for found in find(script, *rest):
            if "fault" in found.piece.text:
                raise error
            yield found

    monkeypatch.setattr(statements, "find_statements", failing)
    folder.write(
        {
            "a.sql": "set x = 1; select fault",
            "b.sql": "declare; create table b as select x from r",
        }
    )
    (finding,) = folder.workspace.scan(dialect="bigquery").findings
    assert (finding.origin.file, said in finding.message) == ("a.sql", True)
    assert ("r", "b") in folder.feeds()
