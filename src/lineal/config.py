"""Read `lineal.toml`."""

import os
import re
import tomllib
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar

from lineal.files.text import read_text
from lineal.model.documents import load
from lineal.model.errors import InputError

FILE = "lineal.toml"

_UNKNOWN_KEY = "unexpected_keyword_argument"
_VARIABLE = re.compile(r"\$\{(\w+)\}")

# Keys that take a list, or one text in its place.
_LISTS = ("owner", "tags", "needs", "checks")


class _Section:
    """Plain classes, so that a workspace with no file does not wait for Pydantic to load."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}


@dataclass(frozen=True)
class WarehouseSection(_Section):
    url: str
    python: str | None = None


@dataclass(frozen=True)
class SourceSection(_Section):
    path: str
    type: str | None = None
    dialect: str | None = None
    target: str | None = None
    profiles_dir: str | None = None
    vars: str | None = None
    dbt: str | None = None


@dataclass(frozen=True)
class AssetSection(_Section):
    kind: str = ""
    owner: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    description: str = ""
    needs: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    history: bool | None = None
    allow_empty: bool = False
    restore: str | None = None
    run: str | None = None
    call: str | None = None
    manual: str | None = None
    verify: str | None = None


@dataclass(frozen=True)
class _Document(_Section):
    """`${NAME}` stays as written until a value is used, so that no secret is stored with it."""

    warehouse: WarehouseSection | None = None
    sources: tuple[SourceSection, ...] = ()
    assets: dict[str, AssetSection] = field(default_factory=dict)


@dataclass(frozen=True)
class Config(_Document):
    text: str = ""


def load_config(root: Path) -> Config:
    path = root / FILE
    if not path.exists():
        return Config()
    from pydantic import ValidationError

    text = read_text(path)
    try:
        document = load(_Document, _with_lists(tomllib.loads(text)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "Text goes in quotes; write a Windows path in 'single quotes'."
        raise InputError(f"{FILE} is not valid TOML: {error}.", hint) from error
    except ValidationError as error:
        errors = error.errors()
        unknown = [detail for detail in errors if detail["type"] == _UNKNOWN_KEY]
        raise _explain((unknown or errors)[0], text) from None
    return Config(document.warehouse, document.sources, document.assets, text)


def _with_lists(document: dict[str, Any]) -> dict[str, Any]:
    assets = document.get("assets")
    for section in assets.values() if isinstance(assets, dict) else ():
        for key in _LISTS if isinstance(section, dict) else ():
            if isinstance(section.get(key), str):
                section[key] = [section[key]]
    return document


def expand(text: str) -> str:
    """Replace each `${NAME}` by its value in the environment."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            message = f"{FILE} uses ${{{found[1]}}}, which is not set."
            raise InputError(message, f"Set {found[1]} in the environment.")
        return os.environ[found[1]]

    return _VARIABLE.sub(value, text)


def _explain(detail: Any, text: str) -> InputError:
    path = [str(key) for key in detail["loc"] if isinstance(key, str)]
    position = 0
    for key in path:
        found = re.compile(rf"^[^#\n]*?(?<!\w){re.escape(key)}(?!\w)", re.M).search(text, position)
        position = found.start() if found else position
    line = text.count("\n", 0, position) + 1
    where = f"{FILE}, line {line}"
    if detail["type"] == "missing":
        return InputError(f"{where}: {path[0]} has no `{path[-1]}`.", "Add it.")
    if detail["type"] != _UNKNOWN_KEY:
        return InputError(f"{where}: `{path[-1]}` is wrong. {detail['msg']}.")
    sections: dict[str, type] = {
        "warehouse": WarehouseSection,
        "sources": SourceSection,
        "assets": AssetSection,
    }
    keys = [one.name for one in fields(sections[path[0]] if len(path) > 1 else _Document)]
    if close := get_close_matches(path[-1].lower(), keys, n=1):
        hint = f"Did you mean `{close[0]}`?"
    elif path[0] == "assets" and isinstance(detail["input"], dict):
        hint = f'Put a dotted name in quotes: [assets."{".".join(path[1:])}"]'
    else:
        hint = f"The keys here are: {', '.join(keys)}."
    return InputError(f"{where}: there is no key `{path[-1]}`.", hint)
