"""Read the commands, the Python API and the routes from the code that defines them."""

import inspect
import re
import tempfile
import typing
from contextlib import closing
from dataclasses import fields, is_dataclass
from datetime import datetime
from importlib import import_module
from pathlib import Path

import typer.main

import lineal
from lineal import extend
from lineal.cli.app import app
from lineal.plans.standing import Standing

# Of these types only so much is public. The rest is for Lineal itself.
_PARTS = {
    "Asset": "ref name kind origin defined aliases owners tags columns partial description url "
    "column_tags id",
    "Backup": "snapshot location sha256 taken rows",
    "Check": "asset name action origin sql severity",
    "Statement": "sql origin",
    "Context": "root path say progress",
    "Edge": "source target kind via origin traced basis provenance observed_via",
    "Finding": "code message asset origin",
    "Fragment": "assets edges column_edges findings summary digest",
    "Plan": "id kind steps kept warnings left_out also_missing about databases",
    "Recipe": "asset action origin statements",
    "Ref": "namespace parts exact name id",
    "Standing": "record steps kept pending stopped evidence warnings campaign drill",
    "Step": "id asset action role wave parents needs owners statements command backups limits "
    "finding note fault",
    "StepResult": "id asset role status attempts message checks rows set_aside seconds log "
    "name done",
}


def commands(command=None, words=("lineal",)):
    """Each command line's first words, with its command."""
    command = command or typer.main.get_command(app)
    yield " ".join(words), command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*words, name))


def methods():
    """Those of a workspace, as its parts group them."""
    found = {}
    for part in lineal.Workspace.__mro__:
        for name, member in vars(part).items():
            if name[0] != "_" and inspect.isfunction(member):
                found.setdefault(name, member)
    return found


def members(kind):
    """The fields, properties and methods of a type, by name."""
    own = {one.name: one.type for one in fields(kind)} if is_dataclass(kind) else {}
    own = own or dict(getattr(kind, "__annotations__", {}))
    for name, member in vars(kind).items():
        if isinstance(member, property):
            own[name] = member.fget.__annotations__["return"]
        elif inspect.isfunction(member) and kind in (extend.Source, extend.Context):
            own[name] = member
    public = _PARTS.get(kind.__name__, "").split() or (name for name in own if name[0] != "_")
    return {name: own[name] for name in public}


def spelled(annotation):
    """As the source has it, less modules and quotes around forward references."""
    if isinstance(annotation, str):
        return annotation
    text = annotation.__name__ if type(annotation) is type else str(annotation)
    text = re.sub(r"ForwardRef\('(.*?)'\)", r"\1", text)
    text = re.sub(r"typing\.Optional\[(.*)\]$", r"\1 | None", text)
    return re.sub(r"\b(?:[a-z_]\w*\.)+(?=\w)", "", text)


def results():
    """Every type that a workspace hands out, or that one of those holds, by name."""
    modules = (path.stem for path in Path(lineal.__file__).with_name("model").glob("[!_]*.py"))
    known = {"datetime": datetime, "Standing": Standing}
    for module in sorted(modules):
        known |= vars(import_module(f"lineal.model.{module}"))
    todo = [
        hint
        for method in methods().values()
        for hint in typing.get_type_hints(method, {**known, **method.__globals__}).values()
    ]
    found = {}
    while todo:
        todo += hint if isinstance(hint := todo.pop(), list) else typing.get_args(hint)
        if isinstance(hint, type) and hint.__module__.startswith("lineal."):
            if hint.__name__ not in found:
                hints = typing.get_type_hints(hint) | _of_properties(hint)
                todo += (hints[name] for name in members(hint))
            assert found.setdefault(hint.__name__, hint) is hint, f"two are called {hint.__name__}"
    return dict(sorted(found.items()))


def extensions():
    return {name: getattr(extend, name) for name in extend.__all__}


def _of_properties(kind):
    properties = (pair for pair in vars(kind).items() if isinstance(pair[1], property))
    return {name: typing.get_type_hints(one.fget)["return"] for name, one in properties}


def openapi():
    from lineal.server.app import create_app
    from lineal.server.services import Services

    with tempfile.TemporaryDirectory() as folder, closing(Services(Path(folder))) as services:
        return create_app(services).openapi()
