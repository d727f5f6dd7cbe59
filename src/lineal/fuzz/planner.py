"""Choose the faults that matter most, and compile them into a plan."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from lineal.files.folders import relative
from lineal.fuzz.bench import LARGE, Bench
from lineal.fuzz.buildable import is_exposure
from lineal.fuzz.checks import sql_checks
from lineal.fuzz.faults import draw_faults
from lineal.fuzz.kinds import KINDS, Kind
from lineal.fuzz.profiles import Table
from lineal.fuzz.scope import Scope
from lineal.model.assets import RELATION_KINDS, Asset
from lineal.model.errors import InputError, RefusedError
from lineal.model.faults import Fault, FuzzOptions
from lineal.model.plans import Gate, Plan, Step
from lineal.model.words import count, did_you_mean, some

SITE = "copy"
BASELINE, TESTS = "baseline", "tests"
USUAL_MOST = 1000

# What lineage says is downstream of an asset, or of one of its columns.
Reach = Callable[[Asset, str | None], Sequence[Asset]]


@dataclass(frozen=True, slots=True)
class Choice:
    """`selected` are assets, each perhaps with a column. None selected, or no kinds, is all."""

    selected: Sequence[tuple[Asset, str | None]] = ()
    kinds: Sequence[Kind] = ()
    most: int | None = None
    # A tag, and the ids of the assets that carry it. No fault is made in any other.
    sandbox: tuple[str, Collection[str]] | None = None


def kinds_named(names: Collection[str]) -> list[Kind]:
    """A name may be shortened to any of its words."""
    found: dict[str, Kind] = {}
    for name in (part for text in names for part in text.split(",")):
        typed = name.strip().lower().replace("-", "_").replace(" ", "_")
        matching = {key: kind for key, kind in KINDS.items() if f"_{typed}_" in f"_{key}_"}
        if not matching:
            hint = f"{did_you_mean(typed, KINDS)} The kinds: {', '.join(KINDS)}.".lstrip()
            raise InputError(f"There is no fault called {name}.", hint)
        found |= matching
    return [kind for name, kind in KINDS.items() if name in found]


def compile_campaign(bench: Bench, reach: Reach, choice: Choice, options: FuzzOptions) -> Plan:
    if bench.tables and not bench.pipeline.models and not bench.pipeline.tests:
        raise InputError(
            "Nothing here builds on the tables or tests them, so a fault could show nowhere.",
            "A campaign runs statements that make a table or a view, such as CREATE TABLE ... AS.",
        )
    outside = _outside_sandbox(bench, choice)
    planner = _Planner(bench, reach, choice)
    every = planner.ranked(options.seed)
    if not every:
        raise planner.nothing_to_do()
    faults = every[: choice.most or USUAL_MOST]
    if not choice.most:
        last = {fault.kind: fault for fault in reversed(every)}
        faults += (last[kind] for kind in sorted(last.keys() - {fault.kind for fault in faults}))
    names = {fault.asset for fault in faults}
    tables = [table for table in bench.tables if table.name in names]
    return Plan(
        kind="fuzz",
        all_steps=tuple(_steps(bench, faults, options)),
        sites={SITE: bench.scope.site},
        fingerprint=fingerprint(bench.scope, [table.id for table in tables]),
        warnings=(*outside, *_warnings(bench, tables, len(faults), len(every))),
        fuzz=options,
    )


def fingerprint(scope: Scope, inputs: Collection[str]) -> dict[str, str]:
    return scope.fingerprint(inputs) | sql_checks(scope).fingerprint


class _Planner:
    def __init__(self, bench: Bench, reach: Reach, choice: Choice) -> None:
        self._bench, self._choice = bench, choice

        @cache
        def reached(id: str, column: str | None) -> dict[str, Asset]:
            # A file of checks must not count, or writing tests would change the order of faults.
            assets = reach(bench.scope.assets[id], column)
            return {asset.id: asset for asset in assets if asset.kind != "sql_file"}

        self._reached = reached

    def ranked(self, seed: int) -> list[Fault]:
        """First what reaches a dashboard or the like, then what reaches any table.

        Within those, more reach comes first, but each further fault of one kind counts for less.
        """
        scored = []
        for table in self._bench.tables:
            kinds = self._choice.kinds or KINDS.values()
            for kind in kinds if self._is_wanted(table) else ():
                for fault in draw_faults(self._bench.sandbox.query, table, kind, seed):
                    if self._is_wanted(table, fault):
                        scored.append(self._placed(table, kind, fault))
        seen, keyed = Counter[tuple[str, int]](), list[tuple[int, float, int, Fault]]()
        for tier, worth, fault in sorted(scored, key=lambda one: -one[1]):
            seen[fault.kind, tier] += 1
            keyed.append((-tier, -worth / seen[fault.kind, tier], len(keyed), fault))
        return [fault for *_, fault in sorted(keyed)]

    def nothing_to_do(self) -> InputError:
        pipeline, choice = self._bench.pipeline, self._choice
        if not self._bench.tables:
            reasons = [f"{name}: {why}" for name, why in pipeline.not_covered.items()]
            hint = "Load the raw tables first." if reasons else "`lineal ls` shows what was found."
            if self._bench.scope.warehouse is None and not pipeline.is_dbt:
                hint = 'Name the database in lineal.toml:\n  [warehouse]\n  url = "duckdb:///my.duckdb"'
            lines = ["There is no source table or seed to make faults in.", *reasons[:5]]
            return InputError("\n  ".join(lines), hint)
        where = some([asset.name for asset, _ in choice.selected]) or "these tables"
        what = f" of kind {some([kind.name for kind in choice.kinds])}" if choice.kinds else ""
        hint = f"Faults are made in {some([table.name for table in self._bench.tables])}."
        return InputError(f"No fault{what} applies to {where}.", hint)

    def _is_wanted(self, table: Table, fault: Fault | None = None) -> bool:
        if self._choice.sandbox and table.id not in self._choice.sandbox[1]:
            return False
        columns = {name.lower() for name in fault.columns} if fault else None
        for asset, column in self._choice.selected:
            if asset.id == table.id:
                if column is None or columns is None or column.lower() in columns:
                    return True
            elif asset.id in (self._used(table, fault) if fault else self._reached(table.id, None)):
                return True
        return not self._choice.selected

    def _used(self, table: Table, fault: Fault) -> dict[str, Asset]:
        """What makes use of the columns that a fault is in."""
        columns: Sequence[str | None] = fault.columns or [None]
        return {k: v for column in columns for k, v in self._reached(table.id, column).items()}

    def _placed(self, table: Table, kind: Kind, fault: Fault) -> tuple[int, float, Fault]:
        used = self._used(table, fault).values()
        reached = self._reached(table.id, None).values() if kind.reshapes else used
        exposures = sorted(asset.name for asset in used if is_exposure(asset))
        predicted = sorted(asset.name for asset in reached if asset.kind in RELATION_KINDS)
        field = table.field(fault.column)
        # A fault in a join key loses whole rows downstream.
        weight = kind.weight * (1.5 if field and field.parent else 1)
        return (
            bool(exposures) + bool(used),
            weight * (1 + len(used) + 10 * len(exposures)),
            replace(fault, predicted=tuple(predicted), exposures=tuple(exposures)),
        )


def _outside_sandbox(bench: Bench, choice: Choice) -> list[str]:
    """A warning of the tables that lack the tag. If they are all that was asked for, an error."""
    if choice.sandbox is None:
        return []
    tag, tagged = choice.sandbox
    outside = {table.id: table.name for table in bench.tables if table.id not in tagged}
    named = [asset.name for asset, _ in choice.selected if asset.id in outside]
    if named or (outside and len(outside) == len(bench.tables)):
        raise RefusedError(
            f"A campaign may touch only datasets with the tag {tag} in DataHub, and not "
            f"{some(named or list(outside.values()))}.",
            "Tag them there, and run `lineal scan`.",
        )
    said = f"No fault is made in what lacks the tag {tag} in DataHub: {some([*outside.values()])}."
    return [said] if outside else []


def _steps(bench: Bench, faults: list[Fault], options: FuzzOptions) -> Iterator[Step]:
    def step(id: str, asset: str | None, action: str, wave: int, *checks: str) -> Step:
        gates = tuple(Gate("campaign", name, SITE) for name in checks)
        return Step(id, asset, action, "campaign", wave, site=SITE, gates=gates)

    yield step(BASELINE, None, BASELINE, 1, "the pipeline runs on clean data")
    for fault in faults:
        made = step(fault.id, fault.asset, "fault", 2, "it has a verdict", "the baseline is back")
        yield replace(made, parents=(BASELINE,), fault=fault)
    folder = relative(bench.pipeline.tests_folder, bench.scope.root)
    last = step(TESTS, None, TESTS, 3, "new tests pass on clean data", "the baseline is back")
    yield replace(
        last,
        parents=tuple(fault.id for fault in faults),
        file=folder if options.write_tests else "",
    )


def _warnings(bench: Bench, tables: list[Table], kept: int, drawn: int) -> Iterator[str]:
    if kept < drawn:
        yield f"These are the {kept:,} most critical of {drawn:,} faults; see --max-faults."
    for table in tables:
        if table.rows > LARGE and not bench.wholes:
            yield f"{table.name} has {count(table.rows, 'row')}. For speed: --sample 100000"
    if empty := [table.name for table in tables if not table.rows]:
        yield f"With no rows, only faults of the schema are made in {some(empty)}."
    for name, why in bench.pipeline.not_covered.items():
        yield f"No fault is made in {name}: {why}."
    yield from bench.scope.unrunnable
    for model in bench.pipeline.models:
        if model.not_covered:
            yield f"{model.name} is not run: {model.not_covered}."
