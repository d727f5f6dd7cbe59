import re
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).with_name("columns")
CASES = [
    pytest.param(case, dialect, id=f"{name}-{dialect}")
    for file in sorted(HERE.glob("*.toml"))
    for name, case in tomllib.loads(file.read_text()).items()
    for dialect in case["dialects"]
]


def short(name):
    return re.sub(r"^[sm]\.", "", name.lower())


def listed(lines):
    """Each line is a target and its sources. A word with no dot goes on with the target's name."""
    found = {}
    for line in lines:
        target, *sources = re.split(r" (?=\S+\.)", line)
        found[target] = set(sources)
    return found


@pytest.mark.parametrize(("case", "dialect"), CASES)
def test_column_lineage_is_exact(folder, case, dialect):
    folder.write({"case.sql": case["sql"], "schema.sql": (HERE / "schema.sql").read_text()})
    report = folder.workspace.scan(dialect=dialect)
    assert [f"{f.code} {f.origin.line}" for f in report.findings] == case.get("findings", []), (
        report.findings
    )
    direct, indirect = (
        {short(target): set(map(short, sources)) for target, sources in found.items()}
        for found in folder.column_lineage()
    )
    assert direct == listed(case.get("direct", []))
    if "rows" in case:
        assert set(case["rows"]) <= set().union(*indirect.values())
    else:
        assert indirect == listed(case.get("indirect", []))
    if "feeds" in case:
        assert {f"{short(a)} {short(b)}" for a, b in folder.feeds()} == set(case["feeds"])
