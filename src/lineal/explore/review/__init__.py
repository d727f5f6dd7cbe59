"""Tell what a change to the code does to columns, and to all that is downstream of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lineal.explore.people import concerned
from lineal.explore.review.changes import changes_between
from lineal.explore.review.effects import EFFECTS, effects_of
from lineal.explore.review.overlay import Overlay
from lineal.files.mirrors import CODE_SUFFIXES
from lineal.model.inquiries import SEVERITIES, Consequence, Review
from lineal.model.words import some
from lineal.store.commits import CommitReader
from lineal.store.survey import Survey


def review(
    blank: Review, base: Survey, head: Survey, present: Survey, commits: CommitReader
) -> Review:
    """`base` and `head` have only what code says. `present` has events, catalogs and people."""
    changes, before = changes_between(base, head), Overlay(base, present)
    effects = effects_of(changes, before, head)
    assets = before.assets({*effects, *(id for id, _ in changes)})
    known = {id: before.as_present(asset) for id, asset in assets.items()}
    severities, _, people = concerned(
        present if before.is_scanned else base, commits, [*known.values()]
    )
    consequences = [
        Consequence(
            name=assets[id].name,
            kind=assets[id].kind,
            effect=hit.effect,
            severity=severities[known[id].id],
            columns=tuple(sorted(hit.columns)),
            because=tuple(sorted(hit.because)),
            owners=known[id].owners,
        )
        for id, hit in effects.items()
    ]
    consequences.sort(key=lambda c: (EFFECTS.index(c.effect), SEVERITIES.index(c.severity), c.name))
    return replace(
        blank,
        changes=tuple(change for _, change in changes),
        assets=tuple(consequences),
        people=people,
        notes=tuple(_doubts(base, head, blank.files)),
    )


def _doubts(base: Survey, head: Survey, files: Sequence[str]) -> Iterator[str]:
    old = {(one.asset, one.code, one.message) for one in base.findings()}
    for one in head.findings():
        is_new = (one.asset, one.code, one.message) not in old
        if (
            is_new
            or one.code == "uncompiled"
            or (one.code == "unparsed" and one.origin.file in files)
        ):
            yield f"{one.origin}: {one.message}"
    read = {*base.files(), *head.files(), *(f for a in head.made_by_scans() for f in a.files)}
    code = (
        f for f in files if f.lower().endswith(CODE_SUFFIXES) and not f.endswith((".yml", ".yaml"))
    )
    if unread := [file for file in code if file not in read]:
        yield f"No lineage was found in {some(unread, 10)}, so what changed there is not known."
