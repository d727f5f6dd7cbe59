"""The columns of what changes the shape of rows: table functions, PIVOT and UNPIVOT."""

from collections.abc import Sequence
from itertools import cycle

from lineal.sql.columns.flows import (
    CONSTANT,
    Flow,
    Relation,
    Rest,
    deciding,
    derived,
    either,
)
from lineal.sql.columns.joins import beside, without
from lineal.sql.outline.parts import NO_EXCERPT, Call, Excerpt, Unpivot
from lineal.sql.structs import is_struct

_DEFAULT_NAMES = {"explode": "col", "explode_outer": "col", "unpack": "unnest"}


def called(call: Call, arguments: list[Flow], names: Sequence[str]) -> Relation:
    """`names` are the user's for its columns. Its arguments also decide how many rows it gives."""
    whole = either(argument for argument in arguments if argument is not CONSTANT)
    relation = _columns(call, arguments, whole, names)
    if call.counter:
        relation = beside([relation, Relation([call.counter], [Flow(whole.inputs)])])
    listed = [*names, *relation.names[len(names) :]]
    flows = [*relation.flows, *[Flow(whole.inputs)] * (len(listed) - len(relation.flows))]
    return Relation(listed, flows, Flow(deciding([whole])), () if names else relation.rests)


def _columns(call: Call, arguments: list[Flow], whole: Flow, names: Sequence[str]) -> Relation:
    function, fields = call.function, whole.fields
    type = arguments[0].type or "" if arguments else ""
    if not call.open:
        return Relation(call.columns, [Flow(whole.inputs)] * len(call.columns))
    if function == "stack" and names:
        return Relation(names, [either(arguments[1 + n :: len(names)]) for n in range(len(names))])
    if (
        function == "unnest"
        and len(arguments) > 1
        and len(names) <= len(arguments) + bool(call.counter)
    ):
        return Relation(["unnest"] * len(arguments), arguments)
    if function.startswith("posexplode"):
        return Relation(["pos", "col"], [Flow(whole.inputs), whole])
    spreads = (
        function.startswith("inline")
        or (function == "unpack" and (is_struct(type) or len(arguments) > 1))
        or (function == "unnest" and (call.spreads or len(names) > 1 + bool(call.counter)))
    )
    if fields is not None and spreads:
        return fields
    if function.startswith("explode") and type.upper().startswith("MAP"):
        return Relation(["key", "value"], [whole, whole])
    is_one = function == "unnest" or (function in _DEFAULT_NAMES and len(arguments) == 1)
    if not is_one:
        return Relation(names, [whole] * len(names), rests=[Rest(None, whole)])
    name = call.columns[0] if call.columns else _DEFAULT_NAMES.get(function) or function
    # Elements of an unknown type may be structs.
    has_more = call.spreads and type[:5].upper() != "ARRAY" and whole is not CONSTANT
    width = max(1, len(names) - bool(call.counter))
    return Relation([name] * width, [whole] * width, rests=[Rest(None, whole)] * has_more)


def pivoted(
    groups: Relation, keys: Flow, values: list[Flow], names: list[str] | None, at: Excerpt
) -> Relation:
    cells = [Flow([(value, True, NO_EXCERPT), (keys, False, NO_EXCERPT)]) for value in values]
    if names is None:
        new = Relation([], [], rests=[Rest(None, either(cells), excerpt=at)])
    else:
        new = Relation(names, [cell for _, cell in zip(names, cycle(cells))])
    return beside([groups, new], Flow(deciding([groups.as_value], at)))


def unpivoted(input: Relation, unpivot: Unpivot, groups: list[Relation], at: Excerpt) -> Relation:
    """`groups` hold the columns that are turned into rows. Their names are not their values."""
    width = len(unpivot.values)
    columns = [
        [g.flows if width == 1 else g.flows[n : n + 1] for g in groups] for n in range(width)
    ]
    flows = [derived([(flow, True, at) for part in column for flow in part]) for column in columns]
    every = beside(groups)
    if every.rests:
        doubt = every.doubt("UNPIVOT takes every column", at[1], every.everything)
        flows = [either((flow, doubt)) for flow in flows]
    kept = without(input, frozenset(map(str.lower, every.names)))
    labels = Relation(unpivot.labels, [CONSTANT] * len(unpivot.labels))
    values = Relation(unpivot.values, flows)
    new = [values, labels] if unpivot.values_first else [labels, values]
    return beside([kept, *new], CONSTANT if unpivot.keeps_nulls else Flow(deciding(flows)))
