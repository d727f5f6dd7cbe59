"""Run a step's gates against its table."""

from collections.abc import Callable, Sequence
from pathlib import Path

from lineal.config import expand
from lineal.model.assets import Column
from lineal.model.errors import InputError, QueryError
from lineal.model.plans import CHECK, MANUAL, Gate, Step
from lineal.model.runs import CheckResult, Outcome
from lineal.model.words import count, some
from lineal.warehouses.tables import Query, columns_of, count_rows, family, is_gone, quoted


def run_gates(
    step: Step,
    gates: Sequence[Gate],
    query: Query,
    root: Path,
    run_test: Callable[[Gate], CheckResult] | None = None,
) -> Outcome:
    """Runs them all, to show everything that is wrong, unless a statement fails outright."""
    results: list[CheckResult] = []
    columns: tuple[Column, ...] = ()
    rows, checksum = None, ""
    for gate in gates:
        try:
            if gate.kind in ("exists", "schema", "rows", "history") and rows is None:
                columns = columns_of(query, step.table)
                rows, checksum = _measure(step, query)
            if gate.kind == "dbt" and run_test is not None:
                results.append(run_test(gate))
            else:
                results.append(_result(gate, _problem(gate, step, query, root, columns, rows)))
        except (QueryError, InputError) as error:
            # In a transaction, nothing more can be asked after an error.
            said = error.message.split("\n\nLINE")[0].strip()
            gone = gate.kind == "exists" and isinstance(error, QueryError) and is_gone(error)
            results.append(CheckResult(gate.name, "failed", said.splitlines()[0] if gone else said))
            break
    return Outcome(tuple(results), rows=rows, columns=columns, checksum=checksum)


def _measure(step: Step, query: Query) -> tuple[int, str]:
    """The row count; and for an input, which a person may repair before a resume, a checksum."""
    if step.action not in (CHECK, MANUAL) or step.is_view:
        return count_rows(query, quoted(*step.table)), ""
    totals = (
        f"select count(*), sum(hash(_whole_row))::varchar from {quoted(*step.table)} _whole_row"
    )
    rows, checksum = query(totals)[0]
    return int(rows), checksum or "0"


def _result(gate: Gate, problem: str) -> CheckResult:
    if not problem:
        return CheckResult(gate.name, "passed")
    return CheckResult(gate.name, "warned" if gate.advisory else "failed", problem)


def _problem(
    gate: Gate, step: Step, query: Query, root: Path, columns: Sequence[Column], rows: int | None
) -> str:
    if gate.kind == "rows" and not rows:
        hint = f" If empty is right, plan again with --allow-empty {step.asset}"
        return "it has no rows." + ("" if gate.advisory else hint)
    if gate.kind == "history" and (rows or 0) < gate.rows:
        return (
            f"it has {count(rows or 0, 'row')}, and had {gate.rows:,}: its inputs may have lost "
            "the rest. Restore it from a backup, or set history = false for it in lineal.toml"
        )
    if gate.kind == "schema":
        return _schema_problem(gate, columns)
    if gate.kind == "file" and not (root / step.file).exists():
        return f"{step.file} is not there"
    if gate.kind == "sql" and (failing := count_rows(query, f"({expand(gate.sql)}\n)")):
        return f"returned {count(failing, 'row')}"
    return ""


def _schema_problem(gate: Gate, columns: Sequence[Column]) -> str:
    """A new column does no harm. A lost one does, as does one that changes its kind of type."""
    found = {column.name.lower(): column for column in columns}
    lost = [column.name for column in gate.columns if column.name.lower() not in found]
    problems = [f"it lacks {some(lost)}"] if lost else []
    for column in gate.columns:
        now = found.get(column.name.lower())
        if now and family(column.type) not in ("other", family(now.type)):
            problems.append(f"{column.name} is {now.type}, not {column.type}")
    hint = "" if gate.advisory else ". If that is meant, plan again with --skip-check schema"
    return "; ".join(problems) + hint if problems else ""
