"""Names that look like SQL, markup or commands stay text, wherever they are written."""

import ast
import csv
import io
import json
import re
import shutil
import subprocess
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import pyarrow.parquet
import pytest
from projects import WAREHOUSE, quoted
from repositories import Repository

from lineal.explore.exports import FORMATS

# Within PostgreSQL's 63 bytes.
ODD = "'\";\\<i>[bold]*|`{{7*7}}%s$(>x)\x1b[31m\n--"
RAW, MART, COLUMN, OWNER, TAG, JOB = (f"={kind}{ODD}" for kind in "rmcotj")
FILE = f"={ODD}.sql"
OPTION = "--yes"


@pytest.fixture
def estate(warehouse):
    raw, mart, column = map(quoted, (RAW, MART, COLUMN))
    rows = ", ".join(f"({n}, {n % 7 + 1}, '{'ab'[n % 2]}''\\')" for n in range(60))
    warehouse.sql(
        f"create table {raw} as select * from (values {rows}) t(id, {column}, {quoted(TAG)})"
    )
    script = f"create table {mart} as select id, {column} * 2 as {column}, {quoted(TAG)} from {raw}"
    warehouse.sql(script)
    warehouse.write({"lineal.toml": WAREHOUSE})
    settings = (warehouse.root / "lineal.toml").read_text() + (
        f"[assets.{json.dumps(MART)}]\nowner = {json.dumps(OWNER)}\ntags = [{json.dumps(TAG)}]\n"
        f"checks = [{json.dumps(f'select * from {mart} where {column} is null')}]\n"
        f"[assets.{json.dumps(JOB)}]\nkind = 'ml_model'\nneeds = [{json.dumps(MART)}]\n"
        """run = 'printf %s "$LINEAL_ASSET" > ran.txt'\n"""
        f"[assets.{OPTION}]\nkind = 'dashboard'\nneeds = [{json.dumps(MART)}]\n"
    )
    warehouse.write({"lineal.toml": settings.encode(), FILE: script.encode()})
    warehouse.workspace.scan()
    return warehouse


def assert_inert_html(text):
    parser, texts = HTMLParser(), []
    parser.handle_data = texts.append
    parser.feed(text)
    assert "<i>[bold]*|`{{7*7}}" in "".join(texts)
    assert "<i>[bold]" not in text


def assert_inert_markdown(text):
    from markdown_it import MarkdownIt

    html = MarkdownIt("commonmark").enable("table").render(text)
    assert "<i>" not in html
    assert "\x1b" not in html
    assert "&lt;i&gt;[bold]*|`{{7*7}}" in html


def cells_of(data):
    cells = [
        one for row in csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")) for one in row
    ]
    assert [one for one in cells if one.startswith(("=", "-"))] == []
    return cells


def test_through_a_snapshot_a_recovery_and_their_reports(estate):
    before = estate.contents()
    assert estate.workspace.snapshot().healthy
    estate.sql(f"drop table {quoted(MART)}; drop table {quoted(RAW)}")
    run = estate.recover()
    assert run.status == "succeeded"
    assert estate.contents() == before
    assert (estate.root / "ran.txt").read_text() == JOB
    assert not (estate.root / "x").exists()
    (page,) = (estate.root / run.evidence).glob("*.html")
    assert_inert_html(page.read_text())


@pytest.mark.only("duckdb")
def test_through_a_campaign_its_reports_and_the_tests_that_it_writes(estate, lineal):
    words = "fuzz", "--max-faults", "20", "--write-tests", "--yes", "--json"
    reports = [f"--report={name}" for name in ("r.html", "r.md", "r.xml")]
    result = lineal(estate, *words, *reports)
    assert result.status == 0, result.err
    assert COLUMN in [fault["column"] for fault in result.json["faults"]]
    assert result.json["tests_written"]
    for file in result.json["tests_written"]:
        assert re.fullmatch(r"[\w/.-]+", file)
        assert estate.sql((estate.root / file).read_text()) == []
    assert_inert_html((estate.root / "r.html").read_text())
    assert_inert_markdown((estate.root / "r.md").read_text())
    assert ElementTree.parse(estate.root / "r.xml").findall(".//testcase")


@pytest.mark.only("duckdb")
def test_through_every_export(estate, lineal):
    files = {name: estate.workspace.export_as(name) for name in FORMATS}
    assets = json.loads(files.pop("json"))["assets"]
    assert {FILE, JOB, MART} <= {one["name"].removeprefix("shop.main.") for one in assets}
    assert {(OWNER, TAG)} == {(*one["owners"], *one["tags"]) for one in assets if one["tags"]}
    assert any(cell.startswith("'=j'\";\\<i>") for cell in cells_of(files.pop("csv")))
    for format in ("graphml", "svg"):
        root = ElementTree.fromstring(files.pop(format))
        assert "=j'\";\\<i>[bold]" in "".join(root.itertext())
        assert not [one for one in root.iter() if one.tag.endswith("}i")]
    with zipfile.ZipFile(io.BytesIO(files.pop("neo4j"))) as archive:
        tables = (
            archive.read(name).decode() for name in archive.namelist() if name.endswith(".csv")
        )
        assert JOB in [
            cell for text in tables for row in csv.reader(io.StringIO(text)) for cell in row
        ]
    events = [json.loads(line) for line in files.pop("openlineage").splitlines()]
    assert any(one["name"].endswith(MART) for event in events for one in event.get("outputs", ()))
    for table in (
        pyarrow.parquet.read_table(io.BytesIO(files.pop("lineage_events"))),
        pyarrow.ipc.open_file(files.pop("arrow")).read_all(),
    ):
        assert json.dumps(MART)[1:-1] in json.dumps(table.to_pylist(), default=str)
    # With its strings taken out, nothing of a name is left.
    assert "bold]" not in re.sub(r'"(?:\\.|[^"\\])*"', "", files.pop("dot").decode())
    mermaid = files.pop("mermaid").decode()
    assert "<i>" not in mermaid
    assert "bold" not in re.sub(r'"[^"\n]*"', "", mermaid)
    assert files == {}
    cells_of(estate.workspace.export_migration(estate.workspace.migrate(), "csv"))
    for file in ("audit.html", "audit.csv"):
        assert lineal(estate, "audit", "--tag", TAG, "-o", file).status == 0
    assert_inert_html((estate.root / "audit.html").read_text())
    cells_of((estate.root / "audit.csv").read_bytes())
    estate.workspace.approve(plan := estate.workspace.recover(quoted(MART)))
    for format in ("airflow", "dagster", "prefect"):
        tree = ast.parse(lineal(estate, "export", plan.id, "--format", format).out)
        texts = {one.value for one in ast.walk(tree) if isinstance(one, ast.Constant)}
        assert {step.id for step in plan.steps} <= texts


@pytest.mark.only("duckdb")
@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
def test_through_the_terminal_and_the_commands_that_it_suggests(estate, lineal):
    for words in (
        ["ls"],
        ["show", quoted(MART)],
        ["show", "--", OPTION],
        ["impact", quoted(RAW)],
        ["impact", "--", OPTION],
        ["trace", f"{quoted(MART)}.{quoted(COLUMN)}"],
        ["path", quoted(RAW), quoted(JOB)],
        ["why", quoted(JOB)],
        ["history", quoted(MART)],
        ["audit", "--tag", TAG],
        ["migrate"],
        ["recover", quoted(MART), "--plan-only"],
    ):
        result = lineal(estate, *words)
        assert (result.status, "\x1b" in result.out + result.err) == (0, False), result.err
        if words[0] in ("impact", "trace", "path", "why"):
            assert "\n--" not in result.out, words
        for line in re.findall(
            r"^Next: (lineal (?:show|impact|trace|why|history).*)", result.out, re.M
        ):
            script = f"lineal() {{ printf '%s\\0' \"$@\"; }}; {line}"
            said = subprocess.check_output(["bash", "-c", script], cwd=estate.root, text=True)
            assert lineal(estate, *said.split("\0")[:-1]).status == 0, line
    assert not (estate.root / "x").exists()


@pytest.mark.only("duckdb")
def test_through_a_diff(estate, lineal):
    estate.write({".gitignore": "*.duckdb"})
    Repository(estate.root).commit(ODD)
    estate.edit(FILE, "* 2", "* 3")
    assert_inert_markdown(lineal(estate, "diff", "HEAD").out)
