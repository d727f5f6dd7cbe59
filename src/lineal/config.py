"""Read `lineal.toml`."""

import os
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, PrivateAttr, ValidationError

from lineal.files.text import read_text
from lineal.model.errors import InputError

FILE = "lineal.toml"

_VARIABLE = re.compile(r"\$\{(\w+)\}")

Texts = Annotated[list[str], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class WarehouseSection(_Section):
    url: str
    python: str | None = None


class SourceSection(_Section):
    path: str
    type: str | None = None
    dialect: str | None = None
    target: str | None = None
    profiles_dir: str | None = None
    vars: str | None = None
    dbt: str | None = None


class AssetSection(_Section):
    kind: str = ""
    owner: Texts = []
    tags: Texts = []
    description: str = ""
    needs: Texts = []
    checks: Texts = []
    history: bool | None = None
    allow_empty: bool = False
    restore: str | None = None
    run: str | None = None
    call: str | None = None
    manual: str | None = None
    verify: str | None = None


class Config(_Section):
    """`${NAME}` stays as written until a value is used, so that no secret is stored with it."""

    warehouse: WarehouseSection | None = None
    sources: list[SourceSection] = []
    assets: dict[str, AssetSection] = {}

    _text: str = PrivateAttr("")

    @property
    def text(self) -> str:
        return self._text


def load_config(root: Path) -> Config:
    path = root / FILE
    if not path.exists():
        return Config()
    text = read_text(path)
    try:
        config = Config.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "Text goes in quotes; write a Windows path in 'single quotes'."
        raise InputError(f"{FILE} is not valid TOML: {error}.", hint) from error
    except ValidationError as error:
        errors = error.errors()
        unknown = [detail for detail in errors if detail["type"] == "extra_forbidden"]
        raise _explain((unknown or errors)[0], text) from None
    config._text = text
    return config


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
    if detail["type"] != "extra_forbidden":
        return InputError(f"{where}: `{path[-1]}` is wrong. {detail['msg']}.")
    sections: dict[str, type[_Section]] = {
        "warehouse": WarehouseSection,
        "sources": SourceSection,
        "assets": AssetSection,
    }
    keys = list((sections[path[0]] if len(path) > 1 else Config).model_fields)
    if close := get_close_matches(path[-1].lower(), keys, n=1):
        hint = f"Did you mean `{close[0]}`?"
    elif path[0] == "assets" and isinstance(detail["input"], dict):
        hint = f'Put a dotted name in quotes: [assets."{".".join(path[1:])}"]'
    else:
        hint = f"The keys here are: {', '.join(keys)}."
    return InputError(f"{where}: there is no key `{path[-1]}`.", hint)
