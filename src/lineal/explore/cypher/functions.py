"""Respell the calls to which the engine would give another answer than Neo4j, or a wrong one."""

from lineal.explore.cypher.landmarks import arguments, relationships, sizes_a_pattern, variable
from lineal.explore.cypher.tokens import Token, joined, keys
from lineal.model.errors import InputError

_FLOATS = "DOUBLE|FLOAT|DECIMAL[(0-9, )]*"
# By name and number of arguments.
_FORMS = {
    # Two lambdas over one list spoil each other's results, so `coalesce` makes each a copy.
    ("LIST_TRANSFORM", 2): "list_transform(coalesce({0}), {1})",
    ("LIST_REDUCE", 2): "list_reduce(coalesce({0}), {1})",
    # For an empty list, the engine also leaves what it gave for some earlier row.
    ("LIST_FILTER", 2): "CASE WHEN size({0}) = 0 THEN {0} ELSE list_filter(coalesce({0}), {1}) END",
    ("ROUND", 1): "floor(({0}) + 0.5)",
    # The engine rounds to the nearest. It works out a constant even in a branch that is not taken.
    ("TOINTEGER", 1): "CASE WHEN typeof({0}) =~ '{float}' THEN to_int64("
    "CASE WHEN NOT typeof({0}) =~ '{float}' THEN 0.0 WHEN to_double({0}) < 0 "
    "THEN ceil(to_double({0})) ELSE floor(to_double({0})) END) ELSE to_int64({0}) END",
    # The engine writes 1.500000 and True. The type goes in front, to tell those from text.
    (
        "TOSTRING",
        1,
    ): "CASE WHEN ({0}) IS NOT NULL THEN regexp_replace(regexp_replace(regexp_replace("
    "typeof({0}) + '\x01' + to_string({0}), '^BOOL\x01T', '\x01t'), '^BOOL\x01F', '\x01f'), "
    "'^(?:{float})\x01(-?[0-9]+[.][0-9]+?)0*$|^[^\x01]*\x01', '\\\\1') END",
    # The engine drops empty parts, so each part has a mark in front until it is split off.
    ("SPLIT", 2): "CASE WHEN ({1}) = '' THEN regexp_extract_all({0}, '(?s).') "
    "WHEN ({0}) IS NOT NULL AND ({1}) <> '' THEN list_transform("
    "string_split('\x01' + replace({0}, {1}, ({1}) + '\x01'), {1}), "
    "`a part` -> regexp_replace(`a part`, '^.', '')) END",
}
_QUANTIFIERS = frozenset({"ALL", "ANY", "NONE", "SINGLE"})
# A form repeats its arguments, so calls within calls multiply.
_MOST_GROWTH = 200_000


def respell_calls(tokens: list[Token], words: list[str]) -> None:
    paths = {one.name for one in relationships(tokens) if one.has_star}
    longest = 8 * sum(map(len, words)) + _MOST_GROWTH
    # From the end, so that the calls in an argument are done before it is copied.
    for at in reversed(range(len(tokens))):
        name = tokens[at].key
        if not name.isidentifier() or not (given := arguments(tokens, at)):
            continue
        end = given[-1].stop
        if sizes_a_pattern(tokens, at):
            words[at], words[at + 1], words[end] = "COUNT", " { MATCH ", " }"
        elif name in _QUANTIFIERS and keys(tokens, at + 3, 1) == ("IN",):
            _copy_the_list(tokens, words, range(at + 3, end))
        elif name == "SIZE" and end == at + 3 and variable(tokens[at + 2]) in paths:
            words[at] = "length"
        # A bare null has no type to ask for.
        elif (form := _FORMS.get((name, len(given)))) and keys(tokens, at + 2, 1) != ("NULL",):
            call = form.format(*(joined(tokens, words, one) for one in given), float=_FLOATS)
            if len(call) > longest:
                message = f"The calls inside {tokens[at].text}(...) are nested too deeply."
                raise InputError(message, "Name the inner ones first, with WITH ... AS.")
            words[at : end + 1] = [f"({call})", *[""] * (end - at)]


def _copy_the_list(tokens: list[Token], words: list[str], places: range) -> None:
    """In `IN list WHERE test`, which is a lambda too."""
    for at in places:
        if tokens[at].key == "WHERE" and tokens[at].depth == tokens[places.start].depth:
            words[places.start], words[at] = "IN coalesce(", ") WHERE"
            return


def counts_a_pattern(tokens: list[Token]) -> bool:
    """If so the optimizer must be off, since it can drop the rows whose count is 0."""
    return any(
        keys(tokens, at, 2) == ("COUNT", "{") or sizes_a_pattern(tokens, at)
        for at in range(len(tokens))
    )
