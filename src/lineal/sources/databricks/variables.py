"""Substitute a bundle's `${...}` references. One that has no value here stays as it is written."""

import re
from collections.abc import Callable

from lineal.model.assets import Origin
from lineal.sources.databricks.nodes import DEEPEST, MOST_VALUES, DefinitionError, Node

_REFERENCE = re.compile(r"\$\{([a-zA-Z_][\w-]*(?:\.[\w-]+|\[\d{1,9}\])*)\}")
_LONGEST = 1 << 20
_MOST_TEXT = 64 << 20


class Substitution:
    """`tree` is the whole configuration, with the value of each variable under `var`."""

    def __init__(self, tree: Node, report: Callable[[str, Origin], None]) -> None:
        self._tree, self._report = tree, report
        # With how many values each holds.
        self._done: dict[str, tuple[Node | None, int]] = {}
        self._active: list[str] = []
        self._size = self._text = 0

    def apply(self, node: Node) -> Node:
        self._active.clear()
        return self._apply(node, 0)

    def _apply(self, node: Node, depth: int) -> Node:
        self._size += 1
        if self._size > MOST_VALUES or depth > 2 * DEEPEST or self._text > _MOST_TEXT:
            raise DefinitionError(node.origin, "Its variables grow past the limit for a bundle.")
        if isinstance(node.value, dict):
            fields = {key: self._apply(one, depth + 1) for key, one in node.value.items()}
            return Node(fields, node.origin)
        if isinstance(node.value, list):
            return Node([self._apply(one, depth + 1) for one in node], node.origin)
        if "${" not in node.text:
            return node
        if whole := _REFERENCE.fullmatch(node.text):
            found = self._value(whole[1], node.origin, depth)
            return node if found is None else Node(found.value, node.origin)
        length = len(node.text)

        def text(reference: re.Match[str]) -> str:
            nonlocal length
            found = self._value(reference[1], node.origin, depth)
            value = found.value if found is not None else None
            length += len(value or "")
            if length > _LONGEST:
                raise DefinitionError(node.origin, "A value grows past the limit of 1 MB.")
            return value if isinstance(value, str) else reference[0]

        result = _REFERENCE.sub(text, node.text)
        self._text += len(result)
        return Node(result, node.origin)

    def _value(self, path: str, origin: Origin, depth: int) -> Node | None:
        path = re.sub(r"^variables\.([\w-]+)\.value", r"var.\1", path)
        if path in self._active:
            chain = " -> ".join((*self._active[self._active.index(path) :], path))
            self._report(f"These refer to each other, and so have no value: {chain}.", origin)
            return None
        if path in self._done:
            self._size += self._done[path][1]
        else:
            self._active.append(path)
            before = self._size
            self._done[path] = self._look_up(path, origin, depth + 1), self._size - before
            self._active.pop()
        return self._done[path][0]

    def _look_up(self, path: str, origin: Origin, depth: int) -> Node | None:
        node, keys = self._tree, re.findall(r"[\w-]+", path)
        for key in keys:
            if _REFERENCE.fullmatch(node.text):
                node = self._apply(node, depth)
            items = list(node)
            node = items[int(key)] if key.isdecimal() and int(key[:9]) < len(items) else node[key]
        if node.value is not None:
            return node if node.text == f"${{{path}}}" else self._apply(node, depth)
        if keys[0] == "var" and keys[1:]:
            hint = f"Give it a default, or set BUNDLE_VAR_{keys[1]}."
            self._report(f"The variable {path.removeprefix('var.')} has no value. {hint}", origin)
        return None
