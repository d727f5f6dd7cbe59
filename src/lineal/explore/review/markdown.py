"""A review as Markdown, short enough for a comment on a pull request."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lineal.files.markdown import escaped, table
from lineal.model.inquiries import Alteration, Person, Review
from lineal.model.words import count, some

_MOST_ROWS = 40
_EFFECTS = {"breaks": "breaks", "may_break": "may break", "changes": "values change"}


def markdown(review: Review) -> str:
    return "\n".join(_lines(review)) + "\n"


def headline(review: Review) -> str:
    if review.problem:
        return "The changed project cannot be read."
    effects = Counter[str](one.effect for one in review.assets)
    parts = [
        f"{verb} {count(effects[effect], 'asset')}"
        for effect, verb in zip(_EFFECTS, ("breaks", "may break", "changes values in"), strict=True)
        if effects[effect]
    ]
    if parts:
        return (
            f"This change {', '.join(parts[:-1])}{' and ' * bool(parts[1:])}{parts[-1]} downstream."
        )
    if review.changes:
        return "Nothing downstream is affected."
    return "No column is known to change." if review.notes else "No column is changed."


def _lines(review: Review) -> Iterator[str]:
    head = f"`{review.head[:10]}`" if review.head else "the working tree"
    yield f"## Lineal diff\n\n**{headline(review)}**\n"
    yield f"From `{review.base[:10]}` to {head}: {count(len(review.files), 'file')} changed."
    if review.problem:
        yield ""
        yield from (f"    {line}" for line in review.problem.splitlines())
    changes = [
        [c.asset, c.column or "", _what(c), f"{c.file or ''}{f':{c.line}' * bool(c.line)}"]
        for c in review.changes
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
        for a in review.assets
    ]
    header = ["asset", "kind", "effect", "severity", "columns", "because of", "owners"]
    yield from _section("Downstream", header, downstream)
    people = [[one.name, one.email or "", _why(one)] for one in review.people]
    yield from _section("People", ["who", "address", "why"], people)
    if review.notes:
        yield "\n### Findings\n"
        yield from (f"- {escaped(note)}" for note in review.notes[:_MOST_ROWS])
        yield from _rest(review.notes)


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
