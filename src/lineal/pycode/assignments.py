"""Give names, attributes and items their values."""

import ast
from functools import partial

from lineal.pycode.expressions import Expressions
from lineal.pycode.operators import is_key
from lineal.pycode.values import (
    NONE,
    Class,
    External,
    Function,
    Instance,
    Module,
    Unknown,
    Value,
)


class Assignments(Expressions):
    def bind(self, name: str, value: Value) -> None:
        if type(value) is Unknown and not value.label:
            value.label = name
        scope = self.frame.scope
        self.store(scope.outer.get(name, scope.names), name, value)

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, value)
        elif isinstance(target, (ast.Tuple, ast.List)):
            self.spread((value,), partial(self._unpack, target.elts))
        elif isinstance(target, ast.Attribute):
            self.spread((self.value(target.value),), lambda one: self._set(one, target.attr, value))
        elif isinstance(target, ast.Subscript):
            holder, key = self.value(target.value), self.value(target.slice)
            self.spread((holder, key), lambda one, key: self._set(one, key, value))
            root = target.value
            while isinstance(root, (ast.Attribute, ast.Subscript)):
                root = root.value
            if isinstance(root, ast.Name) and type(frame := self.value(root)) is Unknown:
                self._set(frame, key, value)  # As in `frame.loc[rows, "a"] = other["a"]`.

    def _unpack(self, targets: list[ast.expr], value: Value) -> None:
        items = self.items(value)
        star = next((n for n, one in enumerate(targets) if isinstance(one, ast.Starred)), None)
        if star is not None and len(items) >= len(targets) - 1:
            end = len(items) - (len(targets) - star - 1)
            items = [*items[:star], items[star:end], *items[end:]]
        if len(items) != len(targets) or type(value) is Unknown:
            items = [Unknown("", self.sources(value)) for _ in targets]
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item)

    def _set(self, holder: Value, key: Value, value: Value) -> None:
        own = holder.of.find(key) if type(holder) is Instance and type(key) is str else None
        if type(own) is Function and own.mode == "property" and own.setter:
            self.call(own.setter, (holder, value))
        elif isinstance(holder, (Instance, Class, Module, dict)):
            names = holder if isinstance(holder, dict) else holder.names
            if is_key(key):
                self.store(names, key, value)
            else:
                self.put(names, key, value)
        elif type(holder) is list and type(key) is int and -len(holder) <= key < len(holder):
            is_sure = self.journal is None
            holder[key] = value if is_sure else self.either([(NONE, holder[key]), (NONE, value)])
        elif type(holder) is Unknown:
            holder.sources, holder.relation = holder.sources | self.sources((key, value)), ()
        elif holder == External("os.environ") and is_key(key):
            self.store(self.shared, ("environment", key), value)
        elif type(holder) is External and holder.name.endswith("DataFrame") and is_key(key):
            self.store(self.shared, ("method", key), value)

    def _assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        if node.value is not None:
            value = self.value(node.value)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.assign(target, value)

    def _augment(self, node: ast.AugAssign) -> None:
        old, more = self.value(node.target), self.value(node.value)
        if type(old) is list and isinstance(node.op, ast.Add):
            self.call(self.attribute(old, "extend"), (more,))
        else:
            self.assign(node.target, self.operate(node.op, old, more))

    def _scope(self, node: ast.Global | ast.Nonlocal) -> None:
        scope = self.frame.scope
        for name in node.names:
            holder = scope.parent or scope
            while holder.parent and (isinstance(node, ast.Global) or name not in holder.names):
                holder = holder.parent
            scope.outer[name] = holder.names

    def _delete(self, node: ast.Delete) -> None:
        for target in (one for one in node.targets if isinstance(one, ast.Subscript)):
            holder, key = self.value(target.value), self.value(target.slice)
            if isinstance(holder, (list, dict)):
                self.call(self.attribute(holder, "pop"), (key,))
