"""Note reads and writes, and give names what USE and temporary views make of them."""

import re
from collections.abc import Callable
from functools import partial
from typing import Literal

from lineal.model.names import Name, fold, join_name, split_name
from lineal.pycode.failures import path_failure, table_failure
from lineal.pycode.holes import has_hole, only_holes, shown, without_keys
from lineal.pycode.machine import Machine
from lineal.pycode.trace import Access, Flow, Place, Statement
from lineal.pycode.values import NONE, Either, Sources, Unknown, Value, as_text
from lineal.sql.outline.parts import Put, Select, Source, Star, Table
from lineal.sql.steps import Step

Verb = Literal["read", "write", "use"]
_FORMATS = frozenset("delta parquet csv json orc avro text binaryfile iceberg xml".split())
_PART = r"(?:`[^`]+`|\"[^\"]+\"|\[[^\]]+\]|[^\s.`'\"()\[\]{},;/=*]+)"
_NAME = re.compile(rf"{_PART}(?:\.{_PART}){{0,3}}")
_VERSION = re.compile(r"@(?:v\d+|\d{17})$")
_DONE = {"read": "that is read", "write": "that is written", "use": "that is meant"}
_LONGEST = 2000
# A string's escapes can make these, and no store holds them.
_NO_TEXT = re.compile(r"[\0\ud800-\udfff]")


def settled(machine: Machine, run: Callable[[], Value]) -> Value:
    """Call `run` once for each thing that the session's settings can be."""
    session = machine.session
    keys = [key for key, value in session.items() if type(value) is Either and key[0] != "view"]

    def given(*values: Value) -> Value:
        for key, value in zip(keys, values, strict=True):
            machine.store(session, key, value)
        return run()

    return machine.spread([session[key] for key in keys], given) if keys else run()


def parts_of(name: Value) -> Name:
    """A text that is no name is kept as one part, which `table` refuses."""
    text = _VERSION.sub("", as_text(name).strip())
    return (
        split_name(re.sub(r"\[([^\]]+)\]", r"`\1`", text)) if _NAME.fullmatch(text) else ("", text)
    )


def use(machine: Machine, name: Name, *, is_catalog: bool = False) -> None:
    if has_hole(text := join_name(name)) or not all(name):
        what = "catalog" if is_catalog else "schema"
        machine.report("unresolved", f"Cannot work out the {what} that is used: {shown(text)}.")
        name = tuple(part or as_text(Unknown()) for part in name)
    if is_catalog or name[1:]:
        machine.store(machine.session, ("default", "catalog"), name[0])
        machine.fail(table_failure((name[0], "*", "*")))
    machine.store(machine.session, ("default", "schema"), "" if is_catalog else name[-1])


def qualified(machine: Machine, name: Name) -> Name:
    catalog, schema = (as_text(machine.session["default", key]) for key in ("catalog", "schema"))
    if len(name) == 1 and (schema or catalog):
        name = schema or "default", *name
    return (catalog, *name) if catalog and len(name) == 2 else name


def table(machine: Machine, name: Name, verb: Verb, system: str = "") -> Place | None:
    """`system` is the database that it is in, if not Spark's. The session must be settled."""
    if len(name) == 2 and name[0].lower() in _FORMATS and ("/" in name[1] or has_hole(name[1])):
        return path(machine, name[1], verb)
    is_own = len(name) == 2 and name[0].lower() == "live"
    whole = name if system else qualified(machine, name[is_own:])
    if not (system or is_own) and all(whole):
        machine.fail(table_failure(whole), join_name(whole))
    # Which catalog USE chose is not known, and has been reported.
    whole = whole[1:] if len(name) < len(whole) == 3 and has_hole(whole[0]) else whole
    text = join_name(whole) if all(name) else ".".join(name).lstrip(".")
    is_name = all(whole) and len(text) <= _LONGEST and not _NO_TEXT.search(text)
    if has_hole(text) or not is_name or without_keys(text) != text:
        return missed(machine, verb, "table", text)
    return Place("table", whole, system)


def path(machine: Machine, value: Value, verb: Verb, *, local: bool = False) -> Place | None:
    text = without_keys(as_text(value).strip())
    check_path(machine, text, local=local)
    if has_hole(text) or value is None or not 0 < len(text) < _LONGEST or not text.isprintable():
        return missed(machine, verb, "path", text)
    return Place("file" if local else "path", (text,))


def check_path(machine: Machine, value: Value, *, local: bool = False) -> None:
    """Note its failure, if it has one, and no read or write."""
    text = as_text(value)
    machine.fail(path_failure(text, local=local), text)


def missed(machine: Machine, verb: Verb, what: str, text: str) -> Place | None:
    if verb != "use":
        machine.trace.misses.add((verb, machine.site()))
        text = only_holes(text) if re.search(r"['\"(]|\s.*\s", text, re.S) else text
        said = f": {shown(text)}" if text else ""
        machine.report("unresolved", f"Cannot work out the {what} {_DONE[verb]}{said}.")
    return None


def note(machine: Machine, verb: Verb, place: Place | None, makes: str = "") -> None:
    machine.risks += 1
    if place is not None:
        machine.trace.accesses[Access(verb, place, machine.site(), makes)] = None


def read(machine: Machine, place: Place | None) -> Unknown:
    note(machine, "read", place)
    if place is None:
        return Unknown()
    is_plain = place.kind == "table" and not place.system
    return Unknown("", frozenset({place}), place.parts if is_plain else ())


def view_key(name: Name) -> tuple[str, str] | None:
    if len(name) == 1 or fold(name[:-1]) == ("global_temp",):
        return "view", ".".join(fold(name))
    return None


def view(machine: Machine, name: Name) -> Unknown | None:
    key = view_key(name)
    found = key and (machine.shared if name[1:] else machine.session).get(key)
    if found is None:
        return None
    return Unknown("", machine.sources(found), found.relation if type(found) is Unknown else ())


def set_view(machine: Machine, name: Name, frame: Value) -> None:
    if key := view_key(name):
        machine.store(machine.shared if name[1:] else machine.session, key, frame)


def read_table(machine: Machine, name: Name, system: str = "") -> Unknown:
    found = None if system else view(machine, name)
    return found or read(machine, table(machine, name, "read", system))


def write(
    machine: Machine,
    place: Place | None,
    sources: Sources,
    makes: str = "",
    step: int | None = None,
) -> None:
    note(machine, "write", place, makes)
    feed(machine, sources, place, step)


def feed(machine: Machine, sources: Sources, place: Place | None, step: int | None = None) -> None:
    if place is not None and sources:
        site = machine.site()
        machine.steps += len(sources)
        machine.trace.flows |= {Flow(source, place, site, step): None for source in sorted(sources)}


def target(machine: Machine, name: Name, system: str = "") -> Place | None:
    """To change a temporary view of one table is to change the table."""
    found = None if system else view(machine, name)
    if found is None:
        return table(machine, name, "write", system)
    return next(iter(found.sources)) if len(found.sources) == 1 else None


def save_table(machine: Machine, name: Value, frame: Value, location: Value = None) -> Value:
    return settled(machine, partial(_save_table, machine, parts_of(name), frame, location))


def _save_table(machine: Machine, name: Name, frame: Value, location: Value) -> None:
    place, step = table(machine, name, "write"), None
    if place and place.kind == "table" and type(frame) is Unknown and (inner := frame.relation):
        everything = Put(Select([Source(Table(inner))], [Star(("", 0))]))
        made = Step("create", place.parts, 0, {inner: inner}, puts=[everything], conditional=True)
        step = add_step(machine, made)
    write(machine, place, machine.sources(frame), "table", step)
    if location is not None:
        keep_at(machine, place, location)


def keep_at(machine: Machine, place: Place | None, location: Value) -> None:
    """Whoever reads the path reads the table's rows."""
    feed(machine, frozenset({place}) if place else NONE, path(machine, location, "use"))


def add_step(machine: Machine, step: Step, *, in_place: bool = False) -> int:
    machine.trace.statements.append(Statement(step, machine.site(), in_place))
    return len(machine.trace.statements) - 1
