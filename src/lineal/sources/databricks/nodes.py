"""JSON and YAML as trees in which every value knows its file and line."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lineal.model.assets import Origin
from lineal.model.errors import InputError

MOST_VALUES = 1_000_000
DEEPEST = 64

_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]\n]|[^\s,:{}\[\]"]+')
_YAML_NULLS = ("", "~", "null", "Null", "NULL")


class DefinitionError(InputError):
    def __init__(self, origin: Origin, problem: str) -> None:
        super().__init__(problem)
        self.origin = origin


@dataclass(frozen=True, slots=True)
class Node:
    """Every scalar is text, as written. What is absent, or of another shape, reads as empty."""

    value: "dict[str, Node] | list[Node] | str | None"
    origin: Origin

    def __getitem__(self, key: str) -> "Node":
        found = self.fields.get(key)
        return Node(None, self.origin) if found is None else found

    def __contains__(self, key: str) -> bool:
        return self[key].value is not None

    def __iter__(self) -> "Iterator[Node]":
        return iter(self.value if isinstance(self.value, list) else ())

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def fields(self) -> "dict[str, Node]":
        return self.value if isinstance(self.value, dict) else {}

    @property
    def texts(self) -> dict[str, str]:
        return {key: one.text for key, one in self.fields.items()}

    def plus(self, fields: "Mapping[str, Node]") -> "Node":
        return Node({**self.fields, **fields}, self.origin)

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: one.plain() for key, one in self.value.items()}
        return [one.plain() for one in self] if isinstance(self.value, list) else self.value

    def under(self, key: str) -> "Iterator[Node]":
        """The values of this key, at any depth."""
        if key in self:
            yield self[key]
        for one in (*self, *self.fields.values()):
            if not isinstance(one.value, str):
                yield from one.under(key)


def node_of(value: Any, origin: Origin, depth: int = 0) -> Node:
    """Of what JSON has already been decoded into."""
    _check(depth, 0, origin)
    if isinstance(value, dict):
        return Node({key: node_of(one, origin, depth + 1) for key, one in value.items()}, origin)
    if isinstance(value, list):
        return Node([node_of(one, origin, depth + 1) for one in value], origin)
    return Node(value if value is None or isinstance(value, str) else json.dumps(value), origin)


def embedded(node: Node) -> Node:
    """A document that may be given as it is, or as JSON in a string."""
    if not node.text:
        return node
    try:
        return node_of(json.loads(node.text, parse_int=str), node.origin)
    except (ValueError, RecursionError):
        raise DefinitionError(node.origin, "The text here is not valid JSON.") from None


def parse_json(text: str, file: str) -> Node:
    try:
        json.loads(text, parse_int=str, strict=False)
    except json.JSONDecodeError as error:
        problem = f"This is not valid JSON: {error.msg}."
        raise DefinitionError(Origin(file, error.lineno), problem) from None
    except RecursionError:
        _check(DEEPEST + 1, 0, Origin(file, 1))
    tree, origin, line = _Tree(), Origin(file, 1), 1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token in ("{", "["):
            tree.open(Node({} if token == "{" else [], origin))
        elif token in ("}", "]"):
            tree.close()
        elif token[0] == '"':
            value = json.loads(token, strict=False) if "\\" in token else token[1:-1]
            tree.add(Node(_whole(value), origin))
        elif token != "\n":
            tree.add(Node(None if token == "null" else token, origin))
        if "\n" in token:
            origin = Origin(file, line := line + token.count("\n"))
    return tree.root or Node(None, origin)


def parse_yaml(text: str, file: str) -> Node:
    """Of its first document. An alias counts towards the limits as all that it stands for."""
    import yaml

    tree, anchors = _Tree(), dict[str, tuple[Node, int, int]]()
    opened: list[tuple[str | None, int]] = []
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            origin = Origin(file, event.start_mark.line + 1 if event.start_mark else None)
            if isinstance(event, yaml.ScalarEvent):
                is_null = not event.style and event.value in _YAML_NULLS
                tree.add(node := Node(None if is_null else _whole(event.value), origin))
                if event.anchor:
                    anchors[event.anchor] = node, 1, 0
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, tree.size))
                tree.open(Node({} if isinstance(event, yaml.MappingStartEvent) else [], origin))
            elif isinstance(event, yaml.CollectionEndEvent):
                (anchor, before), node = opened.pop(), tree.close()
                if anchor:
                    anchors[anchor] = node, tree.size - before, height(node)
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise DefinitionError(origin, f"No anchor is called {event.anchor}.")
                node, size, levels = anchors[event.anchor]
                _check(len(opened) + levels, tree.size + size, origin)
                tree.add(node, size)
            elif isinstance(event, yaml.DocumentEndEvent):
                break
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it holds a control character"
        origin = Origin(file, mark.line + 1 if mark else 1)
        raise DefinitionError(origin, f"This is not valid YAML: {problem}.") from None
    return tree.root or Node(None, Origin(file, 1))


def height(node: Node) -> int:
    return max((1 + height(one) for one in (*node, *node.fields.values())), default=0)


def _whole(text: str) -> str:
    """Half of a surrogate pair could not be stored."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _check(depth: int, size: int, origin: Origin) -> None:
    if depth > DEEPEST:
        raise DefinitionError(origin, f"It is nested deeper than the limit of {DEEPEST} levels.")
    if size > MOST_VALUES:
        raise DefinitionError(origin, f"It holds more than the limit of {MOST_VALUES:,} values.")


class _Tree:
    """Builds nodes from a stream of them, without recursion."""

    def __init__(self) -> None:
        self.root: Node | None = None
        self.size = 0
        self._open: list[Node] = []
        # For each open mapping, the key that waits for its value.
        self._keys: list[Node | None] = []

    def open(self, node: Node) -> None:
        key = self._keys[-1] if self._keys else None
        # A block starts at its key, which is where a person would look.
        self._open.append(node if key is None else Node(node.value, key.origin))
        self._keys.append(None)
        _check(len(self._open), self.size, node.origin)

    def close(self) -> Node:
        self._keys.pop()
        self.add(node := self._open.pop())
        return node

    def add(self, node: Node, size: int = 1) -> None:
        self.size += size
        _check(0, self.size, node.origin)
        if not self._open:
            self.root = node
        elif isinstance(parent := self._open[-1].value, list):
            parent.append(node)
        elif (key := self._keys[-1]) is None:
            self._keys[-1] = node
        elif isinstance(parent, dict):
            self._keys[-1] = None
            if key.text != "<<":
                parent[key.text] = node
                return
            for merged in (node, *node):
                parent.update({k: v for k, v in merged.fields.items() if k not in parent})
