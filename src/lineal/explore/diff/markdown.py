"""A diff as Markdown, short enough for a comment on a pull request."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lineal.files.markdown import code_block, escaped, table
from lineal.model.inquiries import Alteration, Diff, Person
from lineal.model.words import count, some

_MOST_ROWS = 40
_EFFECTS = {"breaks": "breaks", "may_break": "may break", "changes": "values change"}


def markdown(diff: Diff) -> str:
    return "\n".join(_lines(diff)) + "\n"


def headline(diff: Diff) -> str:
    if diff.problem:
        return "The changed project cannot be read."
    effects = Counter[str](one.effect for one in diff.assets)
    parts = [
        f"{verb} {count(effects[effect], 'asset')}"
        for effect, verb in zip(_EFFECTS, ("breaks", "may break", "changes values in"), strict=True)
        if effects[effect]
    ]
    if parts:
        return (
            f"This change {', '.join(parts[:-1])}{' and ' * bool(parts[1:])}{parts[-1]} downstream."
        )
    if diff.changes:
        return "Nothing downstream is affected."
    return "No column is known to change." if diff.notes else "No column is changed."


def _lines(diff: Diff) -> Iterator[str]:
    head = f"`{diff.head[:10]}`" if diff.head else "the working tree"
    yield f"## Lineal diff\n\n**{headline(diff)}**\n"
    yield f"From `{diff.base[:10]}` to {head}: {count(len(diff.files), 'file')} changed."
    if diff.problem:
        yield ""
        yield from code_block(diff.problem)
    changes = [
        [c.asset, c.column or "", _what(c), f"{c.file or ''}{f':{c.line}' * bool(c.line)}"]
        for c in diff.changes
    ]
    yield from _section("Changes", ["asset", "column", "change", "where"], changes)
    downstream = [
        [
            a.name,
            a.kind,
            _EFFECTS[a.effect],
            a.severity,
            some(a.columns),
            some(a.because, 3),
            some(a.owners),
        ]
        for a in diff.assets
    ]
    header = ["asset", "kind", "effect", "severity", "columns", "because of", "owners"]
    yield from _section("Downstream", header, downstream)
    people = [[one.name, one.email or "", _why(one)] for one in diff.people]
    yield from _section("People", ["who", "address", "why"], people)
    if diff.notes:
        yield "\n### Findings\n"
        yield from (f"- {escaped(note)}" for note in diff.notes[:_MOST_ROWS])
        yield from _rest(diff.notes)


def _section(title: str, header: list[str], rows: list[list[str]]) -> Iterator[str]:
    if rows:
        yield f"\n### {title}\n"
        yield from table(header, rows[:_MOST_ROWS])
        yield from _rest(rows)


def _rest(listed: Sequence[object]) -> list[str]:
    more = len(listed) - _MOST_ROWS
    return [f"\nand {more:,} more, which `--json` lists."] * (more > 0)


def _what(change: Alteration) -> str:
    if change.change == "altered" and not (change.before or change.after):
        return "altered" if change.column else "code changed"
    subject = "rows altered" if change.change == "altered" and not change.column else change.change
    sides = (
        f"{word} {text[:120]}"
        for word, text in (("from", change.before), ("to", change.after))
        if text
    )
    return " ".join([subject, *sides])


def _why(one: Person) -> str:
    times = sum(view.times for view in one.views)
    looked = some(list(dict.fromkeys(view.asset for view in one.views)), 3)
    parts = (
        one.owns and f"owns {some(one.owns, 3)}",
        one.changed and f"made {count(one.commits, 'commit')} to {some(one.changed, 3)}",
        one.views and f"looked at {looked} {count(times, 'time')}",
    )
    return "; ".join(part for part in parts if isinstance(part, str))
