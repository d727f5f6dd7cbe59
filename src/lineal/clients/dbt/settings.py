"""Read dbt's YAML files, and render the Jinja in single values as dbt does."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lineal.files.text import read_text
from lineal.model.errors import InputError

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_VALUES = 1_000_000


@cache
def _jinja() -> "Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    jinja = SandboxedEnvironment(undefined=StrictUndefined)
    for name in ("as_text", "as_number", "as_bool", "as_native"):
        jinja.filters[name] = lambda value: value
    return jinja


@cache
def _loader() -> Any:
    """libyaml's parser is quicker, but its composer would overflow the stack on deep nesting."""
    import yaml
    from yaml.composer import Composer

    if not yaml.__with_libyaml__:
        return yaml.SafeLoader

    class Loader(Composer, yaml.CSafeLoader):
        def __init__(self, text: str) -> None:
            yaml.CSafeLoader.__init__(self, text)
            Composer.__init__(self)

    return Loader


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, where: str) -> dict[str, Any]:
    import yaml

    try:
        loader = _loader()(text)
        node = loader.get_single_node()
        if "&" in text and _size(node, {}) > MOST_VALUES:
            raise InputError(f"{where} holds more than the limit of {MOST_VALUES:,} values.")
        document = node and loader.construct_document(node)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # The parser's own message quotes the line, which in a profile may hold a password.
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{where}{line} is not valid YAML: {problem or 'bad text'}.") from None
    if not isinstance(document, dict | None):
        raise InputError(f"{where} should hold keys and values.")
    return document or {}


def _size(node: Any, known: dict[int, int]) -> int:
    """An alias counts as all that it stands for."""
    if id(node) not in known:
        inner = getattr(node, "value", node)
        parts = inner if isinstance(inner, list | tuple) else ()
        known[id(node)] = 1 + sum(_size(part, known) for part in parts)
    return known[id(node)]


def render(value: object, where: Path, variables: Mapping[str, Any]) -> str:
    text = str(value)
    if "{" not in text:
        return text

    def look_up(values: Mapping[str, Any], hint: str) -> Any:
        def get(name: str = "", default: object = None, var: str = "") -> object:
            name = name or var
            if name not in values and default is None:
                raise InputError(f"{where} needs {name}, which is not set.", hint.format(name))
            return values.get(name, default)

        return get

    try:
        return (
            _jinja()
            .from_string(text)
            .render(
                env_var=look_up(os.environ, "Set {} in the environment, as you do for dbt."),
                var=look_up(variables, "Give {} with --vars, as you do for dbt."),
            )
        )
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot render a value in {where}: {error}.") from error


def dbt_variable(name: str) -> str | None:
    """One of dbt's own settings from the environment. Since 1.11 each has two spellings."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")
