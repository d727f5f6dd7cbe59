import json
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LINEAGE = [json.loads(line) for line in (HERE / "lineage.jsonl").read_text().splitlines()]
SCRIPTS = tomllib.loads((HERE / "scripts.toml").read_text())


@pytest.mark.parametrize("case", LINEAGE, ids=lambda case: case["id"])
def test_lineage_is_exact(folder, case):
    folder.write({"case.sql": case["sql"]})
    report = folder.workspace.scan(dialect=case["dialect"])
    assert report.findings == ()
    assert sorted([a.lower(), b.lower()] for a, b in folder.feeds()) == case["tables"]
    direct, indirect = folder.column_lineage()
    assert direct == {target: set(sources) for target, sources in case["columns"].items()}
    assert set(case["rows"]) <= set().union(*indirect.values())


@pytest.mark.parametrize("name", SCRIPTS)
def test_scripts_give_their_edges_and_recipes(folder, name):
    case, workspace = SCRIPTS[name], folder.workspace
    folder.write(case["files"])
    report = workspace.scan(dialect="duckdb")
    findings = [f"{f.code} {f.origin}" for f in report.findings if not f.of_columns]
    assert findings == case.get("findings", [])
    if "feeds" in case:
        assert folder.feeds() == {tuple(edge.split()) for edge in case["feeds"]}
    for table, places in case.get("recipes", {}).items():
        assert [str(s.origin) for s in workspace.show(table).recipe.statements] == places
    for table in case.get("no_recipe", []) + case.get("history", []):
        assert workspace.show(table).recipe is None
    if "history" in case:
        assert {asset.name for asset in workspace.ls() if asset.history} == set(case["history"])


def test_a_statement_nested_past_the_stack_is_a_finding(folder):
    deep = "select " + "(" * 5000 + "1" + ")" * 5000
    folder.write({"a.sql": f"{deep};\ncreate table x as select n from a"})
    assert [f.origin.line for f in folder.workspace.scan(dialect="duckdb").findings] == [1]
    assert folder.feeds() == {("a", "x")}
