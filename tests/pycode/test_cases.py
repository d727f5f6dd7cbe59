"""Each case gives what its entry reads and writes. The labels are model-labelled."""

import json
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "cases.jsonl").read_text().splitlines()]
for file in sorted(HERE.glob("*.toml")):
    for id, case in tomllib.loads(file.read_text()).items():
        entry = case.get("entry", "main.sql" if "sql" in case else "main.py")
        code = "-- Databricks notebook source\n" + case["sql"] if "sql" in case else case["code"]
        CASES.append(
            case
            | {"id": id, "entry": entry, "files": {entry: code, **case.get("files", {})}}
            | {key: case.get(key, "").split() for key in ("reads", "writes")}
        )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_case_is_exact(case, folder):
    folder.write({name: text.encode() for name, text in case["files"].items()})
    folder.workspace.scan()
    graph = folder.workspace.export()
    name = {asset.id: asset.name for asset in graph.assets}
    edges = [(edge.kind, name[edge.source], name[edge.target]) for edge in graph.edges]

    entry = case["entry"]
    assert {a for kind, a, b in edges if kind == "reads" and b == entry} == set(case["reads"])
    assert {b for kind, a, b in edges if kind == "writes" and a == entry} == set(case["writes"])
    if "feeds" in case:
        assert {f"{a}>{b}" for kind, a, b in edges if kind == "feeds"} == set(case["feeds"].split())
    expected = {*case.get("findings", "").split(), *["unresolved"] * case.get("unresolved", False)}
    assert {finding.code for finding in graph.findings} == expected, graph.findings
