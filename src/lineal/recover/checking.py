"""Run a step's gates against its table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from lineal.config import expand
from lineal.model.assets import Column
from lineal.model.errors import InputError, QueryError
from lineal.model.names import Name
from lineal.model.plans import Gate, Step
from lineal.model.recipes import THIS, CheckResult
from lineal.model.runs import Outcome
from lineal.model.stamps import age
from lineal.model.words import count, some, span
from lineal.recover.samples import sample_of
from lineal.warehouses.base import Connection
from lineal.warehouses.tables import family, is_gone, is_narrower

# Ends the warning of freshness that is past its limit, and not only past that for a warning.
TOO_LATE = " at most"

_OF_THE_TABLE = ("exists", "schema", "rows", "history")


def run_gates(
    step: Step,
    gates: Sequence[Gate],
    db: Connection | None,
    root: Path,
    run_test: Callable[[Gate], tuple[CheckResult, str]] | None = None,
) -> Outcome:
    """Runs them all, to show everything that is wrong, unless a statement fails outright.

    With no `db`, they must all be dbt's. `run_test` also gives the test's query.
    """
    results: list[CheckResult] = []
    columns: tuple[Column, ...] = ()
    rows, checksum = None, ""
    queries = dict[int, str]()
    for gate in gates:
        try:
            if gate.kind == "dbt" and run_test is not None:
                result, queries[len(results)] = run_test(gate)
                results.append(result)
                continue
            assert db is not None
            if gate.kind in _OF_THE_TABLE and rows is None:
                columns = db.columns(step.table)
                # To hash a view would compute every column of it.
                counted = (db.count(db.name(step.table)), "") if step.is_view else None
                rows, checksum = counted or db.measure(step.table, columns)
            if gate.sql:
                results.append(query_result(gate, step.table, db))
                queries[len(results) - 1] = _sql(gate, step.table, db) if gate.kind == "sql" else ""
            else:
                results.append(_result(gate, _problem(gate, step, root, columns, rows)))
        except (QueryError, InputError) as error:
            # In a transaction, nothing more can be asked after an error.
            said = error.gist
            gone = gate.kind == "exists" and isinstance(error, QueryError) and is_gone(error)
            results.append(CheckResult(gate.name, "failed", said.splitlines()[0] if gone else said))
            break
    # Last, since an error in taking them could end the transaction.
    for index, sql in queries.items():
        if db and sql and results[index].status == "failed":
            results[index] = replace(results[index], sample=sample_of(sql, db))
    return Outcome(tuple(results), rows=rows, columns=columns, checksum=checksum)


def query_result(gate: Gate, table: Name, db: Connection) -> CheckResult:
    """Of a check that is a query: of failing rows, or of the time of the newest."""
    if gate.kind == "sql":
        failing = db.count(f"({_sql(gate, table, db)}\n)")
        return _result(gate, f"returned {count(failing, 'row')}" if failing else "")
    ((newest,),) = db.query(f"select cast(({_sql(gate, table, db)}\n) as text)")
    try:
        seconds = age(newest)
    except (ValueError, TypeError):
        return _result(gate, f"the time of its newest row is {newest or 'null'}")
    fails, warns = (0 < limit < seconds for limit in gate.ages)
    if not (fails or warns):
        return CheckResult(gate.name, "passed")
    said = f"its newest row is {span(seconds)} old, and may be {span(gate.ages[not fails])}"
    if fails and not gate.advisory:
        hint = f"To go on with late data, plan again with --skip-check {gate.name}"
        return CheckResult(gate.name, "failed", f"{said}. {hint}")
    return CheckResult(gate.name, "warned", said + TOO_LATE * fails)


def schema_problem(expected: Sequence[Column], columns: Sequence[Column]) -> str:
    """A new column does no harm. A lost one does, as does a type that cannot hold what it held."""
    found = {column.name.lower(): column for column in columns}
    lost = [column.name for column in expected if column.name.lower() not in found]
    problems = [f"it lacks {some(lost)}"] if lost else []
    for column in expected:
        now = found.get(column.name.lower())
        is_other = now and family(column.type) not in ("other", family(now.type))
        if now and (is_other or is_narrower(now.type, column.type)):
            problems.append(f"{column.name} is {now.type}, not {column.type}")
    return "; ".join(problems)


def _sql(gate: Gate, table: Name, db: Connection) -> str:
    sql = expand(gate.sql) if gate.kind == "sql" else gate.sql
    return sql.replace(THIS, db.name(table)) if table and THIS in sql else sql


def _result(gate: Gate, problem: str) -> CheckResult:
    if not problem:
        return CheckResult(gate.name, "passed")
    return CheckResult(gate.name, "warned" if gate.advisory else "failed", problem)


def _problem(
    gate: Gate, step: Step, root: Path, columns: Sequence[Column], rows: int | None
) -> str:
    if gate.kind == "rows" and not rows:
        hint = f" If empty is right, plan again with --allow-empty {step.asset}"
        return "it has no rows." + ("" if gate.advisory else hint)
    if gate.kind == "history" and (rows or 0) < gate.rows:
        return (
            f"it has {count(rows or 0, 'row')}, and had {gate.rows:,}: its inputs may have lost "
            "the rest. In lineal.toml, set history = true to restore it from a backup, or false "
            "to let those rows go"
        )
    if gate.kind == "schema" and (problem := schema_problem(gate.columns, columns)):
        hint = "" if gate.advisory else ". If that is meant, plan again with --skip-check schema"
        return problem + hint
    if gate.kind == "file" and not (root / step.file).exists():
        return f"{step.file} is not there"
    return ""
