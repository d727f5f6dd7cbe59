"""A column that a script makes and then renames is known by its last name."""

from collections.abc import Sequence

from lineal.model.names import Name, fold
from lineal.sql.columns.links import Link, Links
from lineal.sql.steps import Step


def follow_renames(steps: Sequence[tuple[Step, Links]]) -> None:
    made: dict[Name, int] = {}
    for place, (step, own) in enumerate(steps):
        table = fold(step.target)
        if step.verb == "create" and not step.conditional:
            made[table] = place
        if step.passes or table not in made or not step.alterations:
            continue
        # A column that came through a `*` has no link to rename, and keeps this one.
        if not any(links.starred for _, links in steps[made[table] : place]):
            own.links.clear()
        for old, new, *_ in step.alterations:
            if old and old != new:
                _rename(steps[made[table] : place], table, old.lower(), new)


def _rename(steps: Sequence[tuple[Step, Links]], table: Name, old: str, new: str) -> None:
    """With no new name the column is dropped, and its links go unless something has read it."""

    def reads(link: Link) -> bool:
        source = link.place
        return link.column.lower() == old and isinstance(source, tuple) and fold(source) == table

    if not new and any(reads(link) for _, own in steps for link in own.links):
        return
    for step, own in steps:
        links = [link._replace(column=new) if reads(link) else link for link in own.links]
        if fold(step.target) == table:
            links = [
                k._replace(target=new) if (k.target or "").lower() == old else k for k in links
            ]
        own.links = [link for link in links if link.target != ""]
