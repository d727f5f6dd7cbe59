"""Read a YAML document of keys and values, within a limit on what its aliases stand for."""

from functools import cache
from pathlib import Path
from typing import Any

from lineal.files.text import read_text
from lineal.model.errors import InputError

MOST_VALUES = 1_000_000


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
