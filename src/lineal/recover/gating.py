"""Give each step of a recovery the checks that it must pass."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from lineal.graph.order import units
from lineal.model.errors import InputError
from lineal.model.plans import SKIPPED, Gate, Step
from lineal.model.recipes import Check
from lineal.model.secrets import masked_command
from lineal.model.words import did_you_mean
from lineal.recover.checking import TOO_LATE
from lineal.recover.estate import Estate
from lineal.recover.expectations import Expectations
from lineal.recover.sites import COMMAND, Sites

_OWN_CHECKS = ("exists", "schema", "not empty")

_ABSENT = "which is missing and not in this plan"
_OUT_OF_REACH = "it is not on a table that Lineal can reach"


def add_gates(
    steps: Mapping[str, Step],
    estate: Estate,
    expected: Expectations,
    sites: Sites,
    skipped: Collection[str],
) -> dict[str, Step]:
    # A program's table is looked at in the warehouse, and any other by what builds it.
    places = {
        id: step.site if not _is_job(step) else sites.of_table(id) if step.table else ""
        for id, step in steps.items()
    }
    gates = {id: _table_gates(step, places[id], expected) for id, step in steps.items()}
    for id in steps:
        if verify := estate.section(id).verify:
            name = f"verify: {masked_command(verify)}"
            gates[id].append(Gate("verify", name, sites.of_job(COMMAND, id)))
    checks = [check for listed in estate.graph.checks(steps).values() for check in listed]
    estate.load({id for check in checks for id in check.reads})
    # A test that is declared on no one table is listed under each, and runs once.
    same: dict[tuple[str, str], list[Check]] = defaultdict(list)
    for check in sorted(checks, key=lambda check: (check.name, check.node, check.asset)):
        same[check.source, check.node or f"{check.asset} {check.sql} {check.ages}"].append(check)
    order = _Order(steps)
    for copies in same.values():
        check = copies[0]
        if check.action == "fresh":
            gates[check.asset].append(
                _freshness(check, steps[check.asset], places[check.asset], estate)
            )
            continue
        inside = {id for id in (*check.reads, *(copy.asset for copy in copies)) if id in steps}
        owner, after = order.place([copy.asset for copy in copies], inside)
        outside = (id for id in check.reads if id not in steps)
        absent = next((id for id in outside if _is_absent(estate, id)), None)
        skip = f"it reads {estate.assets[absent].name}, {_ABSENT}" if absent else ""
        is_far = check.assertion and not all(map(sites.can_look_at, check.reads))
        if is_far or (check.sql and not sites.can_look_at(owner)):
            skip, site = _OUT_OF_REACH, ""
        else:
            site = sites.of_check(check, places[owner])
        gate = Gate(check.action, check.name, site, after, check.sql, check.node, skip=skip)
        gates[owner].append(gate)
    if skipped:
        # A check may be skipped so that its table is not taken for damaged, and be in no plan.
        names = {gate.name for each in gates.values() for gate in each}
        refuse_unknown(skipped, names | check_names(estate, estate.graph.assets()))
    return {
        id: replace(
            step,
            gates=tuple(
                replace(gate, skip=SKIPPED) if gate.name in skipped else gate for gate in gates[id]
            ),
        )
        for id, step in steps.items()
    }


def _is_job(step: Step) -> bool:
    return bool(step.command) and not step.node


def _freshness(check: Check, step: Step, site: str, estate: Estate) -> Gate:
    """It only warns of what is known to be old: a backup, a seed, or what was late when healthy."""
    recipe, found = estate.recipe(step.id), estate.healthy(step.id)
    was_late = found and any(one.message.endswith(TOO_LATE) for one in found[1].checks)
    is_old = bool(step.backups or was_late or (recipe and recipe.node.startswith("seed.")))
    skip = "" if step.table else _OUT_OF_REACH
    return Gate(
        "fresh", check.name, site, sql=check.sql, ages=check.ages, advisory=is_old, skip=skip
    )


def _is_absent(estate: Estate, id: str) -> bool:
    # A name that only a check uses may be misspelt, and then the check must fail, not be skipped.
    return estate.should_exist(id) and estate.presence(id) in ("missing", "broken")


def _table_gates(step: Step, site: str, expected: Expectations) -> list[Gate]:
    if step.file and site:
        return [Gate("file", "exists", site)]
    if not step.table:
        return []
    gates = [Gate("exists", "exists", site)]
    columns, binding = expected.columns(step.id)
    # A snapshot gives back the columns that it has, whatever the table has gained since.
    from_snapshot = any(backup.snapshot for backup in step.backups)
    if columns:
        advisory = from_snapshot or not binding
        gates.append(Gate("schema", "schema", site, columns=columns, advisory=advisory))
    emptiness = expected.emptiness[step.id]
    if emptiness != "expected":
        gates.append(Gate("rows", "not empty", site, advisory=emptiness == "warn"))
    # With no rows left to compare with, their number is all that shows a loss of history.
    if step.contents in ("incremental", "appended") and (rows := expected.lost_rows(step.id)):
        gates.append(Gate("history", "has all its rows", site, rows=rows))
    return gates


def check_names(estate: Estate, ids: Collection[str]) -> set[str]:
    return {check.name for each in estate.graph.checks(ids).values() for check in each}


def refuse_unknown(skipped: Collection[str], names: set[str]) -> None:
    for name in sorted(set(skipped).difference(names, _OWN_CHECKS)):
        hint = did_you_mean(name, names) or "`lineal show ASSET` lists its checks."
        raise InputError(f"There is no check called {name}.", hint)


class _Order:
    """Places a check that reads several of the plan's tables, so that no two steps wait in a ring.

    A step is built once its parents are verified, and verified once all that its checks read is
    built.
    """

    def __init__(self, steps: Mapping[str, Step]) -> None:
        self._steps = steps
        self._waits = {f"build {id}": [f"verify {p}" for p in s.parents] for id, s in steps.items()}
        self._waits |= {f"verify {id}": [f"build {id}"] for id in steps}
        ordered = units({id: step.parents for id, step in steps.items()})
        self._position = {unit[0]: place for place, unit in enumerate(ordered)}
        # The positions of each step that waits for a later one, and of that one.
        self._forward: list[tuple[int, int]] = []

    def place(self, declared_on: list[str], tables: set[str]) -> tuple[str, tuple[str, ...]]:
        """The step whose gate it is, and the other steps that it waits for."""
        latest_first = sorted(tables, key=self._position.__getitem__, reverse=True)
        # What is kept is there from the start, and should not be failed by what is being rebuilt.
        work = [id for id in latest_first if self._steps[id].role != "kept"]
        for owner in sorted(work or latest_first, key=lambda id: id not in declared_on):
            after = tuple(sorted(id for id in work if id != owner))
            if not self._waits_for(after, owner):
                self._waits[f"verify {owner}"] += (f"build {id}" for id in after)
                start, ends = self._position[owner], map(self._position.__getitem__, after)
                for end in (end for end in ends if end > start):
                    insort(self._forward, (start, end))
                return owner, after
        raise AssertionError("In an order without cycles, one of the tables is built last.")

    def _waits_for(self, ids: Collection[str], owner: str) -> bool:
        """Whether any of these is built only once `owner` is verified."""
        # No wait leads back up from before here, so the search need not cover the whole plan.
        floor = self._position[owner]
        for start, end in reversed(self._forward):
            floor = start if start < floor <= end else floor
        todo = [f"build {id}" for id in ids]
        seen = set(todo)
        while todo:
            node = todo.pop()
            if self._position[node.partition(" ")[2]] >= floor:
                todo += (other for other in self._waits[node] if other not in seen)
                seen.update(self._waits[node])
        return f"verify {owner}" in seen
