"""Transforms that bring two streams together."""

from dataclasses import replace

from lineal.sources.hop.rows import Row, union
from lineal.sources.hop.rules import adds, described, makes, rule, shapes
from lineal.sources.hop.transforms.fields import conditions, renamed
from lineal.sources.hop.visit import Visit


def _stream(visit: Visit, paths: str) -> Row:
    name = visit.text(paths)
    if name and name not in visit.inputs:
        visit.tell("dangling", f"takes rows from {name}, but no enabled hop comes from there.")
    return visit.inputs.get(name) or Row()


def _side_by_side(visit: Visit, first: list[str]) -> None:
    names = dict.fromkeys([*(name for name in first if name in visit.inputs), *visit.inputs])
    visit.row.fields = {}
    for one in (one for name in names for one in visit.inputs[name].fields.values()):
        visit.row.add_beside(one)


def _merge_join(visit: Visit) -> None:
    for side in "12":
        row = _stream(visit, f"transform{side} step{side}")
        visit.shape([visit.field(key, row) for key in visit.texts(f"keys_{side}/key")], "join")
    _side_by_side(visit, visit.texts("transform1 step1 transform2 step2"))


def _multiway_join(visit: Visit) -> None:
    numbered = " ".join(f"transform{n} step{n}" for n in range(len(visit.inputs)))
    names = visit.texts(f"{numbered} transforms/transform")
    for name, keys in zip(names, visit.texts("keys/key"), strict=False):
        row = visit.inputs.get(name) or Row()
        visit.shape([visit.field(key.strip(), row) for key in keys.split(",")], "join")
    _side_by_side(visit, names)


def _cross_join(visit: Visit) -> None:
    _side_by_side(visit, visit.texts("main"))
    conditions(visit)


def _looked_up(visit: Visit) -> Row:
    """Leaves the box with the fields of its main stream, and those that it fetches."""
    other = _stream(visit, "from")
    main = union(row for row in visit.inputs.values() if row is not other)
    visit.row.fields, visit.row.open = main.fields, main.open
    for item in visit.each("lookup/value"):
        one = visit.field(visit.text("name", item), other)
        visit.row.add_beside(renamed(visit, replace(one, text=None), visit.text("rename", item)))
    return other


def _stream_lookup(visit: Visit) -> None:
    other = _looked_up(visit)
    theirs = [visit.field(name, other) for name in visit.texts("lookup/key/field")]
    visit.shape([*visit.fields("lookup/key/name"), *theirs], "look up")


def _fuzzy_match(visit: Visit) -> None:
    theirs = [visit.field(visit.text("lookupfield"), _looked_up(visit))]
    visit.shape([*visit.fields("mainstreamfield"), *theirs], "match")
    name = visit.text("outputmatchfield")
    visit.make(name, theirs, described("closest", theirs, name))


RULES = {
    "MergeJoin": rule("joins two streams", _merge_join),
    "MultiwayMergeJoin": rule("joins streams", _multiway_join),
    "JoinRows": rule("joins every row to every other", _cross_join),
    "StreamLookup": rule("looks up values in a stream", _stream_lookup),
    "FuzzyMatch": rule("finds the closest value", _fuzzy_match, adds("outputvaluefield")),
    "MergeRows": rule(
        "compares two streams",
        shapes("keys/key", "join"),
        makes("flag_field", "values/value", "difference in"),
        makes("diff-field", "values/value", "difference in"),
        makes("renameTo", "sourceField", each="passthrough-fields/passthrough-field"),
    ),
}
