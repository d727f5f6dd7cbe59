"""Show a migration in a terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from lineal.cli.graph_views import failures
from lineal.cli.terminal import Piece, Screen
from lineal.model.migration import SHARED, Migrant, Migration
from lineal.model.words import count, some

# Up to so many assets are all listed. Beyond that, the start of the first waves is.
_WHOLE = 80
_OF_A_WAVE, _WAVES, _FEW = 5, 12, 5
_LONGEST_CHAIN = 24
_WIDEST_NAME = 44
# Enough for an island and failures.
_FOR_FACTS = 22
_STYLES = {"moved": "good", "ready": "name", "blocked": "warn"}


def migration(
    screen: Screen, found: Migration, owner: str | None, words: Sequence[str], *, every: bool
) -> None:
    """`words` are the options that chose these assets."""
    assets = found.assets
    if not assets:
        within = f" in the scope of {found.start}" if found.start else ""
        screen.sentence(f"No asset{within} belongs to {owner}.", style="bold")
        if known := sorted({name for one in found.named.values() for name in one.owners}):
            screen.sentence(f"The owners are {some(known, 20)}.")
        screen.next(["migrate"])
        return
    _answer(screen, found, owner)
    is_whole = every or len(assets) <= _WHOLE
    _waves(screen, assets, is_whole=is_whole, with_failures=every)
    _chain(screen, found.critical_chain, every=every)
    if waited := found.most_waited_on[:_FEW]:
        screen.heading("Most waited on")
        screen.table((f"{one.waiting:,}", (one.kind, "dim"), (one.name, "name")) for one in waited)
    if assets[0].status:
        _progress(screen, assets)
    if codes := Counter(code for one in assets for code in {f.code for f in one.failures}):
        screen.heading("Failures")
        ranked = sorted(codes.items(), key=lambda pair: (-pair[1], pair[0]))
        screen.table(((code, "warn"), f"in {count(n, 'asset')}") for code, n in ranked)
    remarks(screen, found)
    failing = next((one for one in assets if one.failures and one.status != "moved"), None)
    if not is_whole:
        screen.next(["migrate", *words, "-o", "migration.csv"])
    elif failing and not every:
        is_alone = sum(one.name == failing.name for one in found.named.values()) == 1
        screen.next(["show", failing.name if is_alone else failing.id])
    else:
        screen.next(["serve"])


def remarks(screen: Screen, found: Migration) -> None:
    if found.unmatched:
        screen.heading(f"{count(len(found.unmatched), 'row')} of the mapping matched nothing")
        for row in found.unmatched[: 2 * _FEW]:
            screen.sentence(f"{row.old}: {row.why}", (f"  line {row.line}  ", "warn"))
        screen.rest(found.unmatched, 2 * _FEW)
    for warning in found.warnings:
        screen.line()
        screen.paragraph(warning, ("! ", "warn"))


def _answer(screen: Screen, found: Migration, owner: str | None) -> None:
    assets = found.assets
    whose = f" for {owner}" * bool(owner) + f" in the scope of {found.start}" * bool(found.start)
    waves = count(len({one.wave for one in assets}), "wave")
    islands = count(max(1, len({one.island for one in assets} - {SHARED})), "island")
    screen.sentence(
        f"{count(len(assets), 'asset')} to move{whose}, in {waves} and on {islands}.", style="bold"
    )
    facts = [
        f"{sum(bool(one.failures) for one in assets):,} with failures",
        count(sum(one.orphan for one in assets), "orphan"),
        count(len({one.cycle for one in assets} - {None}), "cycle"),
    ]
    statuses = Counter[str](one.status or "" for one in assets)
    progress = [f"{statuses[status]:,} {status}" for status in _STYLES if assets[0].status]
    screen.sentence("; ".join(filter(None, map(", ".join, (progress, facts)))) + ".")


def _waves(
    screen: Screen, assets: Sequence[Migrant], *, is_whole: bool, with_failures: bool
) -> None:
    waves = [(wave, list(own)) for wave, own in groupby(assets, key=lambda one: one.wave)]
    shown = [
        (wave, own, own if is_whole else sorted(own, key=lambda one: -one.waiting)[:_OF_A_WAVE])
        for wave, own in (waves if is_whole else waves[:_WAVES])
    ]
    rows = [one for _, _, listed in shown for one in listed]
    kind_width = max(len(one.kind) for one in rows)
    # A few long names do not widen the column.
    usual = max(_WIDEST_NAME, sorted(len(one.name) for one in rows)[len(rows) * 3 // 4])
    room = min(usual, screen.width - kind_width - _FOR_FACTS - (15 if rows[0].status else 6))
    widths = max((len(one.name) for one in rows if len(one.name) <= room), default=2), kind_width
    for wave, own, listed in shown:
        are_apart = all(one.orphan for one in own)
        screen.heading(f"Wave {wave}: {count(len(own), 'orphan' if are_apart else 'asset')}")
        for one in listed:
            _row(screen, one, *widths)
            if with_failures:
                failures(screen, one.failures, indent=6)
        if len(own) > len(listed):
            screen.line((f"  and {len(own) - len(listed):,} more", "dim"))
    if rest := waves[len(shown) :]:
        left = count(sum(len(own) for _, own in rest), "asset")
        screen.heading(f"And {count(len(rest), 'more wave')}, of {left}. --all lists everything.")


def _row(screen: Screen, one: Migrant, name_width: int, kind_width: int) -> None:
    """A long name has a line to itself, and facts that do not fit join the notes."""
    facts = [
        "shared" if one.island == SHARED else f"island {one.island}",
        f"cycle {one.cycle}" if one.cycle else "",
        count(len(one.failures), "failure") if one.failures else "",
        some(one.owners, 2),
    ]
    lead: list[Piece] = ["  "]
    if one.status:
        lead.append((f"{one.status:<9}", _STYLES[one.status]))
    margin = 11 if one.status else 2
    lead += [(one.name, "name"), " " * (name_width - len(one.name))]
    if len(one.name) > name_width:
        screen.line(*lead)
        lead = [" " * (margin + name_width)]
    facts, spilt = list(filter(None, facts)), list[str]()
    while facts[1:] and margin + name_width + kind_width + 4 + len(", ".join(facts)) > screen.width:
        spilt.insert(0, facts.pop())
    screen.line(*lead, f"  {one.kind:<{kind_width}}  {', '.join(facts)}")
    notes = [
        ", ".join(spilt),
        f"{'orphan: ' * one.orphan}{one.note}",
        f"{'now' if one.status == 'moved' else 'to be'} {one.moves_to}" if one.moves_to else "",
        f"waits for {some(one.blocked_by, 3)}" if one.blocked_by else "",
    ]
    screen.sentence("; ".join(filter(None, notes)), " " * (margin + 2), "dim")


def _chain(screen: Screen, chain: Sequence[Migrant], *, every: bool) -> None:
    names = [one.name for one in chain]
    if len(names) > _LONGEST_CHAIN and not every:
        half = _LONGEST_CHAIN // 2
        names[half:-half] = [f"({len(names) - 2 * half:,} more)"]
    if names[1:]:
        screen.heading(f"Critical chain: {count(len(chain), 'asset')}")
        if max(map(len, names)) <= _WIDEST_NAME:
            screen.sentence(" -> ".join(names), "  ")
        else:
            for at, name in enumerate(names):
                screen.line("  -> " if at else "     ", name)


def _progress(screen: Screen, assets: Sequence[Migrant]) -> None:
    held = Counter(name for one in assets for name in one.blocked_by)
    ready = [one for one in assets if one.status == "ready" and one.kind in ("table", "view")]
    if ready:
        screen.heading(f"Ready to move: {count(len(ready), 'table')}")
        ready.sort(key=lambda one: -one.waiting)
        screen.sentence(some([one.name for one in ready], 2 * _FEW), "  ")
    if held:
        screen.heading("Blocking the most")
        ranked = sorted(held.items(), key=lambda pair: (-pair[1], pair[0]))[:_FEW]
        screen.table((f"{n:,}", (name, "name")) for name, n in ranked)
