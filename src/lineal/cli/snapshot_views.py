"""Show snapshots in a terminal."""

from collections.abc import Sequence

from lineal.cli.terminal import Piece, Screen, local_time
from lineal.model.backups import Snapshot
from lineal.model.words import count, some

_MOST_TABLES = 30


def taken(screen: Screen, snapshot: Snapshot) -> None:
    copied = [table for table in snapshot.tables if table.backup]
    checks = [(table, check) for table in snapshot.tables for check in table.checks]
    failing = [table for table in snapshot.tables if table.failures]
    state = ("is healthy", "good") if snapshot.healthy else ("is not healthy", "bad")
    screen.line(
        (f"Snapshot {snapshot.id} ", "bold"),
        state,
        f": {len(copied):,} of {count(len(snapshot.tables), 'table')} backed up, "
        f"{count(len(checks), 'check')} run.",
    )
    screen.paragraph(f"in {snapshot.location}", "  ", "dim")
    if copied:
        screen.heading("Backed up: they cannot be rebuilt, or not for certain")
        screen.table(
            (
                (t.asset, "name"),
                count(t.rows or 0, "row") if t.backup.location else "its definition",
            )
            for t in copied[:_MOST_TABLES]
            if t.backup
        )
        if copied[_MOST_TABLES:]:
            screen.line("  ", (f"and {len(copied) - _MOST_TABLES:,} more", "dim"))
    for status, title in (("failed", "Failed"), ("warned", "Warnings")):
        if listed := [(table, check) for table, check in checks if check.status == status]:
            screen.heading(title)
        for table, check in listed[:_MOST_TABLES]:
            screen.beside(["  ", (table.asset, "name"), "  "], f"{check.name}: {check.message}", 6)
    if snapshot.warnings or snapshot.removed:
        screen.line()
    for warning in snapshot.warnings:
        screen.paragraph(warning, ("  ! ", "warn"))
    if snapshot.removed:
        screen.paragraph(f"Older ones were removed: {some(snapshot.removed, 3)}", "  ", "dim")
    if failing:
        screen.line()
        screen.paragraph(
            "Its files are kept, but a recovery does not go by it. If the data is as it should "
            "be, take another with --skip-check NAME or --allow-empty ASSET."
        )
    screen.next(["recover" if failing else "drill"])


def listing(screen: Screen, snapshots: Sequence[Snapshot]) -> None:
    screen.line((count(len(snapshots), "snapshot"), "bold"))
    screen.table(_row(one) for one in snapshots)
    screen.next(["drill" if snapshots else "snapshot"])


def _row(snapshot: Snapshot) -> list[Piece]:
    copied = [table for table in snapshot.tables if table.backup]
    failing = [table.asset for table in snapshot.tables if table.failures]
    size = (
        f"{count(len(copied), 'table')} backed up, {count(sum(t.rows or 0 for t in copied), 'row')}"
    )
    return [
        snapshot.id,
        ("healthy", "good") if snapshot.healthy else ("not healthy", "bad"),
        local_time(snapshot.taken),
        size + (f"; failing: {some(failing, 2)}" if failing else ""),
    ]
