"""Look at some tables and run their checks, for someone who asks why one is wrong."""

from collections.abc import Callable, Collection, Iterator

from lineal.model.inquiries import CauseKind, Symptom
from lineal.model.recipes import CheckResult
from lineal.model.sightings import is_odd_count
from lineal.model.words import count
from lineal.recover.estate import Estate
from lineal.recover.health import Health
from lineal.warehouses.access import Readers

_FLAWS: dict[str, CauseKind] = {
    "exists": "missing",
    "not empty": "missing",
    "schema": "schema_change",
}


def find_symptoms(
    estate: Estate, ids: Collection[str], say: Callable[[str], None]
) -> tuple[list[Symptom], list[str]]:
    """With a note of each check that could not be run. Nothing is written."""
    checks = [check for own in estate.graph.checks(ids).values() for check in own]
    estate.load({*ids, *(id for check in checks for id in check.reads)})
    wanted = [
        id
        for id in sorted(estate.assets.keys() & ids)
        if estate.presence(id) != "missing" or estate.should_exist(id)
        if id in estate.states or estate.is_dbts(id)
    ]
    with Readers(estate.root, estate.config) as readers:
        health = Health(estate, readers, (), (), say)
        health.check(wanted)
    notes = [
        f"The check {check.name} could not be run: {_gist(result)}"
        for check, result in health.outcomes
        if check in health.errors
    ]
    return list(symptoms_in(estate, health, wanted)), notes


def symptoms_in(estate: Estate, health: Health, ids: Collection[str]) -> Iterator[Symptom]:
    """The flaws of these, and the failures among whatever checks `health` has run."""
    yield from (_flaw(estate, id, flaw) for id in ids for flaw in health.flaws(id))
    for check, result in health.outcomes:
        id, is_late = check.asset, check.action == "fresh"
        if check not in health.errors and result.status == ("warned" if is_late else "failed"):
            kind: CauseKind = "late_run" if is_late else "failing_check"
            summary = f"it {'is late' if is_late else f'fails {check.name}'}: {_gist(result)}"
            yield Symptom(id, kind, summary, _last_well(estate, id))
    yield from _recounted(estate, ids)


def _gist(result: CheckResult) -> str:
    return result.message.partition("\n")[0]


def _flaw(estate: Estate, id: str, flaw: CheckResult) -> Symptom:
    return Symptom(id, _FLAWS[flaw.name], flaw.message, _last_well(estate, id))


def _recounted(estate: Estate, ids: Collection[str]) -> Iterator[Symptom]:
    for id in ids:
        state, before = estate.states.get(id), estate.last_rows.get(id, 0)
        if state and state.rows and is_odd_count(before, state.rows):
            summary = f"it has {count(state.rows, 'row')}, and had {before:,} when it was last seen"
            yield Symptom(id, "row_count", summary, _last_well(estate, id))


def _last_well(estate: Estate, id: str) -> str | None:
    """A scan may have come after the fault. A healthy snapshot cannot have."""
    found, seen = estate.healthy(id), estate.sightings.get(id)
    return found[0].taken if found else seen.first_seen if seen else None
