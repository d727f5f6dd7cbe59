"""Tell what a change to the code does to columns, and to all that is downstream of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lineal.explore.diff.changes import changes_between
from lineal.explore.diff.effects import EFFECTS, Effects, Hit
from lineal.explore.diff.faults import Faults, failing_checks, unknown_inputs
from lineal.explore.diff.overlay import Overlay, Roster
from lineal.explore.diff.sides import Side, Sides
from lineal.explore.people import concerned
from lineal.files.mirrors import is_code
from lineal.model.assets import Finding
from lineal.model.inquiries import SEVERITIES, Consequence, Diff
from lineal.model.kinds import BOX_KINDS
from lineal.model.recipes import DROPPED
from lineal.model.words import some
from lineal.store.commits import CommitReader
from lineal.store.survey import Survey


def compare(blank: Diff, base: Side, head: Side, present: Survey, commits: CommitReader) -> Diff:
    """`base` and `head` have only what code says. `present` has events, catalogs and people."""
    sides = Sides(base, head, blank.files)
    before, after = Overlay(base.graph, present), Overlay(head.graph, present)
    faults = Faults(sides)
    changes = changes_between(sides, faults)
    effects = Effects(sides, changes, before, after)
    for change in changes:
        effects.follow(change)
    for mistake in faults.mistakes:
        effects.fail(mistake)
    findings = [*_doubts(sides, faults)]
    for doubt, is_slip in unknown_inputs(sides):
        findings.append(doubt)
        if is_slip:
            effects.fail(doubt, "may_break")
    # Each is an asset's id, and the name of one of its checks or None.
    hits: dict[tuple[str, str | None], Hit] = {(id, None): hit for id, hit in effects.hits.items()}
    changed = {change.id for change in changes}
    for check, why in failing_checks(sides, changed, effects.gone):
        reads = [check.asset, *map(sides.in_base, check.reads)]
        hit = hits.setdefault((check.asset, check.name), Hit("breaks"))
        hit.because |= effects.causes(why, reads)
        findings.append(Finding("unresolved", why, check.asset, check.origin))
    ids = changed | {id for id, _ in hits}
    assets = after.assets(ids) | before.assets(ids)
    known = {id: before.as_present(asset) for id, asset in assets.items()}
    severities, _, people = concerned(Roster(before), commits, [*known.values()])
    consequences = [
        Consequence(
            name=check or assets[id].name,
            kind="check" if check else assets[id].kind,
            effect=hit.effect,
            severity="low" if check else severities[known[id].id],
            columns=tuple(sorted(hit.columns)),
            because=tuple(sorted(hit.because)) or (assets[id].name,),
            owners=known[id].owners,
        )
        for (id, check), hit in hits.items()
        # A pipeline stands for the boxes that only pass other values on.
        if hit.effect != "changes" or assets[id].kind not in BOX_KINDS
    ]
    consequences.sort(key=lambda c: (EFFECTS.index(c.effect), SEVERITIES.index(c.severity), c.name))
    return replace(
        blank,
        changes=tuple(change.alteration for change in changes),
        assets=tuple(consequences),
        people=people,
        problem="\n".join(_told(faults.unread)) or None,
        notes=(*_told(findings), *_unread_files(sides)),
    )


def _told(findings: Sequence[Finding]) -> list[str]:
    return list(dict.fromkeys(f"{one.origin}: {one.message}" for one in findings))


def _doubts(sides: Sides, faults: Faults) -> Iterator[Finding]:
    """Beside code that was not read, the other findings are mostly its echoes."""
    new = faults.mistakes if faults.unread else faults.new
    yield from (one for one in new if one.code != DROPPED)
    for one in sides.head.graph.findings():
        is_touched = one.code == "unparsed" and one.origin.file in sides.files
        if (one.code == "uncompiled" or is_touched) and one not in faults.unread:
            yield one


def _unread_files(sides: Sides) -> Iterator[str]:
    read = {
        file
        for side in (sides.base, sides.head)
        for file in (*side.graph.files(), *(f for a in side.assets.values() for f in a.files))
    }
    read.update(filter(None, sides.base.scripts | sides.head.scripts))
    code = (file for file in sides.files - read if is_code(file))
    if unread := sorted(file for file in code if not file.endswith((".yml", ".yaml", ".md"))):
        yield f"No lineage was found in {some(unread, 10)}, so what changed there is not known."
