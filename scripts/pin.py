"""Add what is new to the list of what programs may rely on: .venv/bin/python scripts/pin.py

A line is one promise. No line is ever taken out, and what is added to the product changes none.
"""

import inspect
import json
import re
from dataclasses import fields
from pathlib import Path

import surface

import lineal
from lineal.config import SECTIONS

PINS = Path(__file__).parents[1] / "tests" / "releases" / "promises.txt"


def of_commands():
    for words, command in surface.commands():
        required = (one.metavar for one in command.params if one.required)
        yield f"command {words} needs ({' '.join(required)})"
        arguments = (one for one in command.params if one.param_type_name == "argument")
        for place, one in enumerate(arguments, 1):
            yield f"command {words} argument {place} {one.type.name}{' ...' * (one.nargs == -1)}"
        for one in (one for one in command.params if one.param_type_name == "option"):
            takes = "flag" if one.is_flag else one.type.name + " ..." * one.multiple
            yield from (f"command {words} {flag} {takes} = {one.default}" for flag in one.opts)
            yield from (
                f"command {words} {one.opts[0]} {c}" for c in getattr(one.type, "choices", ())
            )


def of_function(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = (p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_POSITIONAL)
    yield f"python {name} needs ({' '.join(required)})"
    for place, one in enumerate(parameters, 1):
        how = "by name" if one.kind is one.KEYWORD_ONLY else f"at {place}"
        star, default = "*" * (one.kind is one.VAR_POSITIONAL), one.default
        yield f"python {name}({star}{one.name}) {how}" + f" = {default!r}" * (
            default is not one.empty
        )


def of_python():
    for name in lineal.__all__:
        yield f"python lineal.{name}"
    for error in (lineal.LinealError, lineal.InputError, lineal.RefusedError):
        assert issubclass(error, lineal.LinealError)
        yield f"python {error.__name__} exits with {error.exit_status}"
    yield from of_function("Workspace", lineal.Workspace.__init__)
    for name, method in surface.methods().items():
        yield from of_function(f"Workspace.{name}", method)
        yield f"python Workspace.{name} -> {surface.spelled(method.__annotations__['return'])}"
    added = surface.extensions()
    for name, one in added.items():
        yield f"python lineal.extend.{name}"
        if inspect.isfunction(one):
            yield from of_function(name, one)
        elif name not in ("Context", "Source", "SourceSpec"):
            # Sources make these. Only the fields that they must give keep their places.
            yield next(of_function(name, one))
    for name, kind in (surface.results() | added).items():
        for member, of in surface.members(kind).items() if isinstance(kind, type) else ():
            if inspect.isfunction(of):
                yield from of_function(f"{name}.{member}", of)
            else:
                yield f"python {name}.{member}"


def of_routes():
    whole, schemas = surface.openapi(), set()
    for path, verbs in whole["paths"].items():
        for verb, one in verbs.items() if not path.startswith("/api/console") else ():
            route, given = f"route {verb.upper()} {path}", one.get("parameters", ())
            required = (p["name"] for p in given if p["required"])
            yield f"{route} is {one['operationId']}, for {one['x-role']}"
            yield f"{route} needs ({' '.join(required)})"
            yield from (f"{route} {p['in']} {p['name']}" for p in given)
            answers = {status: a for status, a in one["responses"].items() if status[0] == "2"}
            for label, part in (("takes", one.get("requestBody")), *answers.items()):
                schemas |= (named := _named(part))
                yield from (f"{route} {label} {name}" for name in named)
    todo = [*schemas, "Failure"]
    for name in todo:
        schema = whole["components"]["schemas"][name]
        if name.endswith("Order"):
            yield f"json {name} needs ({' '.join(schema.get('required', ()))})"
        yield from (f"json {name}.{field}" for field in schema["properties"])
        todo += _named(schema) - set(todo)


def _named(part):
    return set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(part)))


def of_configuration():
    for section, kind in SECTIONS.items():
        yield from (f"toml [{section}] {key.name}" for key in fields(kind))


def promises():
    return {*of_commands(), *of_python(), *of_routes(), *of_configuration()}


def pinned():
    return set(PINS.read_text().splitlines())


if __name__ == "__main__":
    lines = sorted(promises() | pinned())
    PINS.write_text("".join(f"{line}\n" for line in lines))
