"""Paths, and the project's own files of settings and SQL that code opens."""

import ast
import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Callable
from pathlib import PurePosixPath

from lineal.model.errors import InputError
from lineal.pycode import data
from lineal.pycode.holes import has_hole
from lineal.pycode.machine import Call, Machine, Model
from lineal.pycode.models.builtins import pure
from lineal.pycode.operators import subscript
from lineal.pycode.strings import joined
from lineal.pycode.trace import Spot
from lineal.pycode.values import Handle, Unknown, Value, as_path, as_text, is_known

PARTS = frozenset({"parent", "name", "stem", "suffix", "parts"})
_SETTINGS = re.compile(r"\.(sql|json|ya?ml|toml|ini|cfg|conf|txt)$", re.I)
_LONGEST = 200_000


def _contents(machine: Machine, name: Value) -> Value:
    """A relative path starts from the running file's folder, or from one above it."""
    path = as_text(name)
    if has_hole(path) or not _SETTINGS.search(path):
        return Unknown()
    folders = (posixpath.dirname(frame.file) for frame in (machine.frames[0], machine.frame))
    found = machine.programs.library.file(path, [*folders])
    try:
        text = machine.programs.library.read(found) if found else None
    except InputError:
        return Unknown()
    if found and found.lower().endswith(".sql"):
        machine.trace.uses[found, Spot(machine.frame.file, machine.frame.line)] = None
    return Unknown() if text is None or len(text) > _LONGEST else text


def _open(call: Call) -> Value:
    path = call.receiver or call.get(0, "file")
    data.check_path(call.machine, path, local=True)
    call.machine.risks += 1
    return Handle("file", {"path": path})


def _file_method(call: Call) -> Value:
    if call.name not in ("read", "readlines"):
        return Unknown()
    text = _contents(call.machine, call.receiver.state["path"])
    return text.splitlines(True) if call.name == "readlines" and isinstance(text, str) else text


def _load(parse: Callable[[str], Value]) -> Model:
    def model(call: Call) -> Value:
        given = call.get(0, "stream", "fp")
        if isinstance(given, Handle) and given.kind == "file":
            given = _contents(call.machine, given.state["path"])
        found = pure(parse)(Call(call.machine, call.name, (given,), {}))
        return _plain(found, [100_000])

    return model


def _plain(value: Value, room: list[int]) -> Value:
    """Without dates and such, and cut short where aliases make a small file huge."""
    room[0] -= 1
    if room[0] > 0 and isinstance(value, dict):
        return {key: _plain(item, room) for key, item in value.items() if room[0] > 0}
    if room[0] > 0 and isinstance(value, (list, set, tuple)):
        return [_plain(item, room) for item in value if room[0] > 0]
    return value if room[0] > 0 and is_known(value) else Unknown()


def _yaml(text: str) -> Value:
    import yaml

    try:
        # Merge keys can double a document at each line.
        return yaml.safe_load(text) if text.count("<<") < 16 else Unknown()
    except yaml.YAMLError as error:
        raise ValueError from error


def _ini(call: Call) -> Value:
    machine, sections = call.machine, call.receiver.state
    if call.name == "get":
        return subscript(machine, subscript(machine, sections, call.get(0)), call.get(1))
    text = _contents(machine, call.get(0)) if call.name == "read" else None
    try:
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(text if isinstance(text, str) else "")
        sections |= {name: dict(section) for name, section in parser.items() if section}
    except configparser.Error:
        pass
    return Unknown()


def _join(call: Call) -> Value:
    pieces: list[str] = []
    for piece in map(as_text, call.args):
        is_new = piece.startswith("/") or not pieces
        pieces = [piece] if is_new else [*pieces, "" if pieces[-1].endswith("/") else "/", piece]
    return joined(pieces)


def _of_text(function: Callable[[str], Value]) -> Model:
    return lambda call: function(as_text(call.get(0)))


def _listing(call: Call) -> Value:
    for path in call.args[:2]:
        data.check_path(call.machine, path, local=True)
    call.machine.risks += 1
    return Unknown()


def _here(call: Call) -> str:
    return posixpath.dirname(call.machine.frames[0].file) or "."


def path_method(call: Call) -> Value:
    path, name = call.receiver, call.name
    if name in ("resolve", "absolute", "expanduser"):
        return path
    if name in ("open", "read_text"):
        return _open(call) if name == "open" else _contents(call.machine, path)
    if name == "joinpath":
        return as_path(path, *call.args)
    if name in ("with_name", "with_suffix", "as_posix"):
        try:
            return getattr(path, name)(*map(as_text, call.args))
        except (TypeError, ValueError):
            pass
    return Unknown()


FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(("open", "io.open"), _open),
    **dict.fromkeys(("io.StringIO", "io.BytesIO"), lambda _: Handle("buffer")),
    "json.load": _load(json.loads),
    **dict.fromkeys(("yaml.safe_load", "yaml.load", "yaml.full_load"), _load(_yaml)),
    **dict.fromkeys(("tomllib.load", "tomllib.loads", "toml.load"), _load(tomllib.loads)),
    "ast.literal_eval": _load(ast.literal_eval),
    "configparser.ConfigParser": lambda _: Handle("ini"),
    "os.path.join": _join,
    **dict.fromkeys(("os.path.abspath", "os.path.realpath", "os.fspath"), _of_text(str)),
    **{
        f"os.path.{one.__name__}": _of_text(one)
        for one in (posixpath.dirname, posixpath.basename, posixpath.splitext, posixpath.split)
    },
    "os.path.normpath": _of_text(posixpath.normpath),
    "os.getcwd": _here,
    "pathlib.Path.cwd": lambda call: PurePosixPath(_here(call)),
    **dict.fromkeys(
        ("pathlib.Path", "pathlib.PurePath", "pathlib.PurePosixPath"),
        lambda call: as_path(*call.args),
    ),
    **dict.fromkeys(
        "os.listdir os.makedirs os.remove os.walk os.path.exists glob.glob shutil.*".split(),
        _listing,
    ),
}
HANDLES: dict[str, Model] = {"file": _file_method, "ini": _ini}
