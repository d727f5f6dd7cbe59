"""Find what is damaged, and tell the causes from their symptoms."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from lineal.graph.order import closure, units
from lineal.model.backups import differ
from lineal.model.errors import QueryError
from lineal.model.inquiries import Symptom
from lineal.model.recipes import Check
from lineal.model.words import count, some
from lineal.recover.estate import Estate
from lineal.recover.health import Health
from lineal.recover.restoring import rows_beyond
from lineal.recover.scope import no_warehouse
from lineal.recover.symptoms import symptoms_in
from lineal.warehouses.access import Readers

_GROWN = "has grown"


@dataclass(frozen=True, slots=True)
class Damage:
    """`findings` says what is wrong with each asset, whether it is among the `causes` or not."""

    causes: frozenset[str]
    findings: dict[str, str]
    # What is odd, and was not taken for damage.
    doubts: tuple[str, ...]
    # Those that passed a check.
    passed: frozenset[str] = frozenset()
    symptoms: tuple[Symptom, ...] = ()


def find_damage(
    estate: Estate,
    may_be_empty: Collection[str],
    skipped: Collection[str],
    say: Callable[[str], None],
    *,
    checks: bool = True,
) -> Damage:
    """Without `checks`, only what is missing, emptied or reshaped is found."""
    # To load a large estate takes seconds, and tells nothing if no table can be looked at.
    if estate.warehouses.known or estate.warehouses.default or (estate.projects and checks):
        estate.load(estate.graph.assets())
    if not estate.states and not estate.projects:
        raise no_warehouse(estate)
    with Readers(estate.root, estate.config) as readers:
        health = Health(estate, readers, may_be_empty, skipped, say)
        return _Finder(estate, health, readers).find(checks)


class _Finder:
    def __init__(self, estate: Estate, health: Health, readers: Readers) -> None:
        self._estate, self._health, self._readers = estate, health, readers
        self._findings: dict[str, str] = {}
        self._doubts: list[str] = []

    def find(self, checks: bool) -> Damage:
        estate, health = self._estate, self._health
        broken = [id for id in estate.states if estate.presence(id) == "broken"]
        needed = {parent for id in broken for parent in estate.parents[id]}
        ids = [
            id
            for id in sorted(estate.assets)
            if estate.presence(id) != "missing" or estate.should_exist(id) or id in needed
        ]
        for id in (id for id in ids if id in estate.states):
            if flaws := [flaw.message for flaw in health.flaws(id)]:
                self._findings[id] = "; ".join(flaws)
        if checks:
            health.check([id for id in ids if id in estate.states or not estate.local_file(id)])
        failing = self._blame()
        for id in sorted(self._causes() & failing):
            self._look_upstream(id)
        if estate.library.is_chosen:
            self._look_back()
        causes = self._causes()
        # A view that lacks a table which nothing here knows of is no worse than it ever was.
        unexplained = {id for id in causes if id in broken and not estate.recipe(id)}
        self._doubts += self._shrunk(closure(causes, estate.children))
        passed = frozenset(c.asset for c, result in health.outcomes if result.status == "passed")
        symptoms = tuple(symptoms_in(estate, health, [id for id in ids if id in estate.states]))
        doubts = tuple(self._doubts)
        return Damage(frozenset(causes - unexplained), self._findings, doubts, passed, symptoms)

    def _blame(self) -> set[str]:
        """A check of several tables fails through the fault of any one."""
        estate, failed = self._estate, list[tuple[Check, str]]()
        for check, result in self._health.outcomes:
            name, said = estate.assets[check.asset].name, result.message.partition("\n")[0]
            if check in self._health.errors:
                self._doubts.append(f"{name} could not be checked. {check.name}: {result.message}")
            elif result.status == "failed":
                # A check with no name of its own is called by its query.
                is_query = check.name == " ".join(check.sql.split())
                called = f"`{check.name}`" if is_query else check.name
                failed.append((check, f"it fails {called}: {said}"))
            elif result.status == "warned" and check.action == "fresh":
                self._doubts.append(f"{name} is late, which a recovery cannot mend: {said}.")
        alone = {check.asset for check, _ in failed if set(check.reads) <= {check.asset}}
        unsound = closure(alone, estate.children)
        # A test that is declared on no one table is listed under each. To rebuild loses nothing.
        rebuilt = {c.node for c, _ in failed if c.node and estate.recipe(c.asset)}
        blamed = set()
        for check, said in failed:
            is_explained = check.asset not in alone and unsound.intersection(check.reads)
            is_anothers = check.node in rebuilt and not estate.recipe(check.asset)
            if not (is_explained or is_anothers):
                self._findings.setdefault(check.asset, said)
                blamed.add(check.asset)
        return blamed

    def _look_upstream(self, id: str) -> None:
        """A table with no check of its own may be what makes another's fail."""
        estate, name = self._estate, self._estate.assets[id].name
        failed = (c for c, r in self._health.outcomes if c.asset == id and r.status == "failed")
        suspects = {id}.union(*(check.reads for check in failed))
        todo = list(suspects)
        while todo:
            # No fault has come through a table that is as it was.
            if (one := todo.pop()) == id or self._differs(one) is not False:
                todo += (parent for parent in estate.parents[one] if parent not in suspects)
                suspects.update(estate.parents[one])
        changes = {one: self._change(one) for one in sorted(suspects - {id})}
        culprits = {one: how for one, how in changes.items() if how and how != _GROWN}
        for one, how in culprits.items():
            self._findings.setdefault(one, f"it {how} since its snapshot, and {name} fails a check")
        if culprits and not self._is_rebuilt(id) and self._change(id) in ("", _GROWN):
            del self._findings[id]
        grown = [estate.assets[one].name for one, how in changes.items() if how == _GROWN]
        if grown and not culprits:
            self._doubts.append(
                f"If {name} still fails once it is recovered, the fault came with the new rows of "
                f"{some(grown)}: name that as damaged."
            )

    def _change(self, id: str) -> str:
        """How a table that cannot be rebuilt differs from its healthy backup."""
        found, state = self._estate.healthy(id), self._estate.states.get(id)
        if not (found and found[1].backup and state) or state.is_view or self._is_rebuilt(id):
            return ""
        was = found[1].rows or 0
        if state.rows != was:
            return _GROWN if state.rows > was else "has lost rows"
        return "has changed without growing" if self._differs(id) else ""

    def _differs(self, id: str) -> bool | None:
        """From how the healthy snapshot has it. None if there is no telling."""
        estate = self._estate
        found = estate.healthy(id)
        if found is None or estate.is_view(id):
            return None
        try:
            _, checksum = self._readers.of(estate.warehouse(id)).measure(
                estate.assets[id].ref.parts
            )
        except QueryError:
            return None
        return differ(checksum, found[1].checksum)

    def _look_back(self) -> None:
        """To ask for an earlier snapshot is to say that what has changed since is wrong."""
        estate, grown = self._estate, []
        for id, state in sorted(estate.states.items()):
            found, how = estate.healthy(id), self._change(id)
            if how == _GROWN and found and found[1].backup and state:
                beyond = rows_beyond(estate, self._readers, id, found[1].backup) or 0
                how = "has other rows" if beyond > state.rows - (found[1].rows or 0) else how
            if how == _GROWN:
                grown.append(estate.assets[id].name)
            elif how and found:
                self._findings.setdefault(id, f"it {how} since snapshot {found[0].id}")
        if grown:
            self._doubts.append(
                f"Growth is not taken for damage. To go back to that snapshot's rows of "
                f"{some(grown)}, name {'them' if grown[1:] else 'it'}."
            )

    def _causes(self) -> set[str]:
        """What is wrong below something else that is wrong is mended by the rebuild from there."""
        estate, causes, below = self._estate, set(), set[str]()
        for unit in units(estate.parents):
            is_below = any(parent in below for id in unit for parent in estate.parents[id])
            sick = [id for id in unit if id in self._findings]
            causes |= {id for id in sick if not (is_below and self._is_rebuilt(id))}
            if is_below or sick:
                below.update(id for id in unit if not estate.is_stray(id))
        return causes

    def _is_rebuilt(self, id: str) -> bool:
        estate = self._estate
        return bool(estate.recipe(id) or estate.job(id)) or estate.presence(id) == "broken"

    def _shrunk(self, affected: Collection[str]) -> Iterator[str]:
        estate, said = self._estate, []
        for id, state in sorted(estate.states.items()):
            found = estate.healthy(id)
            was = (found[1].rows or 0) if found and found[1].backup else 0
            if state and 0 < state.rows < was and id not in affected:
                said.append(f"{estate.assets[id].name} ({state.rows:,}, from {was:,})")
        if said:
            yield (
                f"{count(len(said), 'table')} passed every check, but had more rows at the last "
                f"snapshot: {some(said)}. If that is damage, name it."
            )
