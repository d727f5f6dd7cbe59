"""Say what the engine's errors mean, and what to type instead."""

import re
from difflib import get_close_matches

from lineal.explore.cypher.guard import WRITES, refusal
from lineal.explore.cypher.spelling import Spelled
from lineal.explore.cypher.tokens import Token, point_at, tokenize
from lineal.model.errors import InputError
from lineal.model.labels import TABLES

_SHORTEST = (
    "A plain * lists every path, and there can be billions. To reach each asset once, write "
    "-[:FEEDS* SHORTEST]->."
)
_SCHEMA = "`lineal query --schema` lists the labels, relationships and properties."
_NARROWER = "Match fewer nodes, or add a LIMIT."
# What Neo4j would take, as a pattern over the query with its strings emptied, and the way here.
_HABITS = {
    r"shortestPaths?\s*\(": "For shortestPath(...), write p = (a)-[:FEEDS* SHORTEST]->(b), or "
    "* ALL SHORTEST.",
    r"\[\s*\w+\s+IN\s": "For [x IN list WHERE test | value], write list_filter(list, x -> test) "
    "or list_transform(list, x -> value). A path's names are properties(nodes(p), 'name').",
    r"\b(exists\s*\(|(exists|count)\s*\{\s*\()": "Write EXISTS { MATCH (a)-->() }, "
    "COUNT { MATCH (a)-->() } or a.name IS NOT NULL.",
    r"\b(WHERE|AND|OR|NOT)\s+\w+:\w": "A node has one label: test it with label(n) = 'Asset'.",
    r"\w\s*\{\s*\.": "For a {.name}, write {name: a.name}.",
    r"\bdatetime\s*\(": "Use timestamp('2026-01-31') or current_timestamp() - interval('1 day').",
    r"(->|-\]-|\]-)\s*(\+|\{\s*\d)": "For a path of any length, write -[:FEEDS* SHORTEST]->.",
    r"\bREMOVE\s+\w+[.:]|\bFOREACH\s*\(": WRITES,
    r"[\w)]\s*\[\s*0\s*\]": "Lists count from 1.",
    r"\]\.\w": "For list[1].name, write (list[1]).name.",
}
# What the engine says when the fault is not in a name, so that the schema would not help.
_FAULTS = {
    r"Function SIZE .*\nActual: +\(RECURSIVE_REL": "For a path's hops, write length(p).",
    r"Function SUBSTRING ": "Write substring(text, start, length), counting from 1.",
    r"did not receive correct arguments|Cannot match a built-in function": "Give it one of those "
    "lists of types. toString, toInteger and toFloat convert a value.",
    r"Cast failed|Error occurred during parsing": "Check that value, or leave it out with WHERE.",
    r"index=.* is out of range": "Lists count from 1. Test size(list) first.",
    r"ORDER BY must be followed": "Add a LIMIT, or SKIP 0 to keep every row.",
    r"Order by .* is not supported": "Order by a number, a text or a time, such as a.name.",
    r"Variable .* is not in scope": "Check its spelling, and that each WITH passes it on.",
    r"must be aliased": "Name it: WITH a.name AS name.",
    r"[dD]ivide by zero|Modulo by zero|Overflow": "Leave those rows out, or use toFloat.",
}
_BAD_ESCAPE = re.compile(r"\\(?![\\'\"bfnrtxu])", re.I)


def explain(error: str, cypher: str, spelled: Spelled, seconds: float, memory: int) -> InputError:
    advice = _SHORTEST if spelled.lists_paths else _NARROWER
    if error.startswith("Interrupted"):
        message = f"The query was stopped at its time limit of {seconds:g} s."
        return InputError(message, f"{advice} --timeout SECONDS allows more.")
    if re.search("bad_alloc|buffer pool is full|^MemoryError|Could not allocate", error):
        message = f"The query was stopped at its memory limit of {memory / 2**30:g} GiB."
        return InputError(message, advice)
    if "in a read-only database" in error:
        return refusal(WRITES)
    text = re.sub(r"^\w+ [eE]xception: ", "", error).strip()
    if place := re.search(r'\(line: (\d+), offset: (\d+)\)\n"', text):
        lines = spelled.text.split("\n")[: int(place[1]) - 1]
        position = spelled.origin(sum(len(line) + 1 for line in lines) + int(place[2]))
        return _unparsed(text[: place.start()].strip(), cypher, position)
    if missing := re.match(r"Table (.*) does not exist", text):
        return InputError(
            f"There is no label or relationship type {missing[1]}.", _labels(missing[1])
        )
    if missing := re.match(r"Cannot find property (.*) for (.*)\.", text):
        message = f"{missing[2] or 'That pattern'} has no property {missing[1]}."
        return InputError(message, _properties(cypher, missing[2]))
    if re.match(r"function \w+ does not exist", text):
        hint = "`CALL show_functions() RETURN DISTINCT name` lists them."
        return InputError(f"The {text}", _habit(cypher) or hint)
    hint = next((way for fault, way in _FAULTS.items() if re.search(fault, text)), "")
    return InputError(f"The query cannot run: {text}", _habit(cypher) or hint or _SCHEMA)


def stopped(how: str, tokens: list[Token]) -> InputError:
    """The engine's process ended without an answer."""
    hint = "Nothing was changed. Try the query in another form, or on fewer nodes."
    if any(token.key in ("TIMESTAMP", "DATE") for token in tokens):
        hint += " A date must be within the years 1 to 9999."
    return InputError(f"The Cypher engine gave no answer to this query: {how}", hint)


def _unparsed(reason: str, cypher: str, position: int) -> InputError:
    tokens = tokenize(cypher)
    at_end = position >= max(token.end for token in tokens if token.key != ";")
    line = cypher.count("\n", 0, position) + 1
    what = "ends too soon" if at_end else f"is not valid Cypher at line {line}"
    # The rest of its reasons name the rules of its grammar.
    is_plain = not re.match("Invalid input|mismatched|extraneous|missing|no viable", reason)
    hint = _habit(cypher) or (reason if is_plain else "")
    strings = (token.text.replace("\\\\", "") for token in tokens if token.kind == "string")
    if any(map(_BAD_ESCAPE.search, strings)):
        hint = "In a string, write a backslash twice."
    elif not any(token.key == "RETURN" for token in tokens):
        hint = hint or "A query ends with RETURN, as in: MATCH (a:Asset) RETURN a.name"
    hint = hint or "Check the syntax there. A name that is a keyword goes in `backticks`."
    return InputError(f"The query {what}.\n{point_at(cypher, position)}", hint)


def _habit(cypher: str) -> str:
    bare = " ".join("''" if one.kind == "string" else one.text for one in tokenize(cypher))
    bare = re.sub(r" ?([:>.\]-]) ?", r"\1", bare)
    return next((way for habit, way in _HABITS.items() if re.search(habit, bare, re.I)), "")


def _labels(typed: str) -> str:
    if close := get_close_matches(typed.upper(), [name.upper() for name in TABLES], 1, 0.75):
        return f"Did you mean {next(name for name in TABLES if name.upper() == close[0])}?"
    labels = ", ".join(name for name, table in TABLES.items() if not table.ends)
    types = ", ".join(name for name, table in TABLES.items() if table.ends)
    return (
        f"The labels are {labels}. A table, a job or a dashboard is an Asset with that kind.\n"
        f"The relationship types are {types}."
    )


def _properties(cypher: str, variable: str) -> str:
    labelled = re.search(rf"[(\[]\s*{re.escape(variable)}\s*:\s*`?(\w+)", cypher)
    for name, table in TABLES.items():
        if labelled and name.lower() == labelled[1].lower():
            return f"{name} has: {', '.join(table.properties)}."
    return _SCHEMA
