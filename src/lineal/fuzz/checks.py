"""The tests that are plain SQL: of `lineal.toml`, of a catalog, and among a SQL folder's files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lineal.config import expand
from lineal.files.folders import relative, walk
from lineal.files.text import read_text
from lineal.fuzz.pipeline import Pipeline, Test
from lineal.fuzz.scope import Scope
from lineal.model.recipes import THIS
from lineal.model.stamps import digest
from lineal.sql.text.masking import masked
from lineal.sql.text.statements import parse_script
from lineal.warehouses.tables import quoted

CHECKS_FOLDER = "checks"

_FOLDERS = {CHECKS_FOLDER, "tests", "test", "audits"}
_QUERY = re.compile(r"[\s(]*(select|with|from)\b", re.I)
_ASSERTS = re.compile(r"\berror\s*\(", re.I)


@dataclass(slots=True)
class Checks:
    tests: list[Test] = field(default_factory=list)
    # Files that lie among the checks, and hold something else.
    passed_over: list[str] = field(default_factory=list)
    # Of each query in a file; the graph has those of the others.
    fingerprint: dict[str, str] = field(default_factory=dict)


def sql_checks(scope: Scope) -> Checks:
    found = Checks()
    for _, checks in sorted(scope.checks.items()):
        for check in (one for one in checks if one.action == "sql" and not one.assertion):
            reads = frozenset({check.asset, *check.reads})
            found.tests.append(Test(check.name, reads, sql=expand(check.sql)))
    for name in () if scope.project else _files(scope):
        _read(found, name, read_text(scope.root / name))
    return found


def assertions(scope: Scope, pipeline: Pipeline) -> Iterator[Test]:
    """A catalog's, of the tables that are in the copy."""
    outputs = (relation for model in pipeline.models for relation in model.outputs)
    tables = {one.id: one.table for one in (*outputs, *(one.relation for one in pipeline.inputs))}
    for id in sorted(scope.checks.keys() & tables.keys()):
        for check in (one for one in scope.checks[id] if one.assertion):
            sql = check.sql.replace(THIS, quoted(*tables[id]))
            if check.action == "fresh":
                age = f"epoch(now()) - epoch(({sql}))"
                sql = f"select 1 where coalesce({age} > {check.ages[0]}, true)"
            yield Test(check.name, frozenset(check.reads), sql=sql)


def _files(scope: Scope) -> list[str]:
    """Those that were scanned, and those in the workspace's own folders of checks."""
    names = {asset.origin.file or "" for asset in scope.assets.values() if asset.kind == "sql_file"}
    for top in (scope.root / name for name in _FOLDERS):
        for folder, files in walk(top, lambda _: False) if top.is_dir() else ():
            names |= {relative(folder / file, scope.root) for file in files}
    return sorted(name for name in names if name.lower().endswith(".sql"))


def _read(found: Checks, name: str, text: str) -> None:
    is_among_checks = bool(_FOLDERS & set(name.lower().split("/")[:-1]))
    if not is_among_checks and not _ASSERTS.search(text):
        return
    parsed = list(parse_script(text, "duckdb"))
    queries = [one for one in parsed if _QUERY.match(one.text)]
    is_check = is_among_checks and 0 < len(queries) == len(parsed)
    found.passed_over += [name] if is_among_checks and not is_check else []
    for one in queries:
        sql = one.text
        if _ASSERTS.search(sql):
            # It fails by raising an error, so all of it is computed and none of it returned.
            sql = f"select 1 from (\n{sql}\n) as asserted having sum(hash(asserted)) < 0"
        elif not is_check:
            continue
        label = f"{name}:{one.line}" if parsed[1:] else name
        found.tests.append(Test(label, frozenset(), sql=sql))
        found.fingerprint[label] = digest(masked(sql))[:16]
