"""Add to a plan the steps that report its outcome to DataHub, and compile those that retract."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lineal.clients.datahub.urns import parse
from lineal.config import DataHubSection
from lineal.model.catalog import Target
from lineal.model.fragments import Listing
from lineal.model.plans import NONE, WRITE_BACK, Gate, Plan, Site, Step
from lineal.model.words import count, some
from lineal.publish.allowlist import Allowlist

SITE = "datahub"
RAISE, RESOLVE, MARK = "raise_incident", "resolve_incident", "marker"
ASSERT, PUBLISH = "assertions", "lineage"
READ_AGAIN, READ_THROUGH_MCP = "a read of DataHub shows it", "a read through MCP shows it"

# DataHub shows incidents on no others.
_WITH_INCIDENTS = ("dataset", "dataJob", "dataFlow", "chart", "dashboard", "mlModel", "mlFeature")
# Its MCP server does not give an incident's state, and caches lineage for minutes.
_SHOWN_BY_MCP = (MARK, ASSERT)
# What each does, and what takes it back; given the assets, and the run that is taken back.
_NOTES = {
    RAISE: ("raises an incident on {}", "deletes the incident that run {1} raised on {0}"),
    RESOLVE: (
        "resolves the incident on {}",
        "reopens any earlier incident on {} that run {} resolved",
    ),
    MARK: ("tags {} with the run's id and evidence hash", "takes the tag of run {1} off {0}"),
    ASSERT: ("adds the new tests as assertions, on {}", "deletes the assertions of run {1} on {0}"),
    PUBLISH: ("publishes the lineage of {}", "removes what run {1} published for {0}"),
}


def site_at(address: str) -> dict[str, Site]:
    return {SITE: Site(SITE, settings={"url": address})}


def write_back(
    action: str,
    targets: Sequence[Target],
    section: DataHubSection,
    wave: int = 1,
    parents: Sequence[str] = (),
    reverses: str = "",
) -> Step:
    checks = [READ_AGAIN] + [READ_THROUGH_MCP] * bool(section.mcp and action in _SHOWN_BY_MCP)
    note = _NOTES[action][bool(reverses)].format(some([one.asset for one in targets], 3), reverses)
    return Step(
        id=":".join(filter(None, [SITE, action, reverses])),
        asset=None,
        action=action,
        role=WRITE_BACK,
        wave=wave,
        parents=tuple(parents),
        site=SITE,
        note=note,
        gates=tuple(Gate("read", name + " gone" * bool(reverses), SITE) for name in checks),
        targets=tuple(targets),
        reverses=reverses,
    )


def with_write_backs(
    plan: Plan,
    address: str,
    section: DataHubSection,
    listings: Sequence[Listing],
    names: Mapping[str, str],
    left_open: Sequence[Target],
) -> Plan:
    """`listings` are those at `address` of the plan's assets, which `names` has by id.

    `left_open` have the incidents of earlier runs, whose work this plan finishes.
    """
    allowlist, reported = Allowlist(section.write), _reported(plan)
    targets: dict[str, Target] = {}
    barred: set[str] = set()
    for listing in (one for one in listings if names[one.asset] in reported):
        name, there = names[listing.asset], [u for u in listing.urns if u not in listing.absent]
        if urn := next((urn for urn in there if urn in allowlist), None):
            targets.setdefault(name, Target(urn, name))
        elif there:
            barred.add(name)
    warnings = plan.warnings
    if left := sorted(barred - targets.keys()):
        warnings += (
            f"DataHub is told nothing of {count(len(left), 'asset')} that `write` in lineal.toml "
            f"does not list: {some(left)}.",
        )
    earlier = [one for one in left_open if one.urn in allowlist]
    steps = tuple(_steps(plan, [targets[name] for name in sorted(targets)], earlier, section))
    sites = plan.sites | site_at(address) if steps else plan.sites
    return replace(plan, all_steps=plan.all_steps + steps, sites=sites, warnings=warnings)


def retraction(run: str, steps: Sequence[Step], section: DataHubSection) -> Iterator[Step]:
    """The steps that take back what these of a run wrote."""
    return (write_back(step.action, step.targets, section, reverses=run) for step in steps)


def in_turn(planned: Sequence[Step]) -> Iterator[Step]:
    """A later run may have resolved an earlier one's incident, or given its dataset edges.

    Lineage goes last: a dataset is deleted only once nothing else is left on it.
    """
    others: list[Step] = []
    for step in (one for one in planned if one.action != PUBLISH):
        incidents = [one for one in others if {one.action, step.action} <= {RAISE, RESOLVE}]
        others.append(_after(step, incidents[-1:]))
    yield from others
    for step in (one for one in planned if one.action == PUBLISH):
        others = [_after(step, others)]
        yield from others


def _after(step: Step, parents: Sequence[Step]) -> Step:
    wave = max((one.wave for one in parents), default=0) + 1
    return replace(step, parents=tuple(one.id for one in parents), wave=wave)


def _reported(plan: Plan) -> set[str | None]:
    """The names of the assets that there will be something to say of."""
    if plan.fuzz:
        return set(plan.about) if plan.fuzz.write_tests else set()
    return {step.asset for step in plan.steps if plan.kind == "recover" and step.action != NONE}


def _steps(
    plan: Plan, targets: list[Target], left_open: list[Target], section: DataHubSection
) -> Iterator[Step]:
    waited_for = {parent for step in plan.all_steps for parent in step.parents}
    last = [step.id for step in plan.all_steps if step.id not in waited_for]
    wave = max(step.wave for step in plan.all_steps) + 1
    if targets:
        yield write_back(ASSERT if plan.fuzz else MARK, targets, section, wave, last)
    able = [one for one in targets if not plan.fuzz and parse(one.urn).type in _WITH_INCIDENTS]
    causes = set(plan.about)
    if damaged := [one for one in able if one.asset in causes] or able:
        # Nothing waits for it but its resolution: a recovery goes ahead if DataHub refuses.
        yield (raised := write_back(RAISE, damaged, section))
        last = [*last, raised.id]
    if resolved := {one.urn: one for one in (*damaged, *left_open)}:
        yield write_back(RESOLVE, list(resolved.values()), section, wave, last)
