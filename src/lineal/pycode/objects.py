"""Attributes, calls and iteration: of the code's own functions and classes, and of all else."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from lineal.pycode.holes import has_hole
from lineal.pycode.machine import Frame, Machine
from lineal.pycode.models import foreign_attribute, foreign_call
from lineal.pycode.values import (
    MISSING,
    NONE,
    Class,
    Either,
    External,
    Function,
    Handle,
    Instance,
    Module,
    Names,
    Partial,
    Scope,
    Unknown,
    Value,
    as_text,
    is_known,
)

MOST_ITEMS = 1000
_DEEPEST = 40
_DEEPEST_RECURSION = 16
_SUPER = External("super")


def _variant(function: Function, args: Sequence[Value]) -> Function:
    for other in function.variants if args else ():
        wanted = next((arg.annotation for arg in other.node.args.args), None)
        if isinstance(wanted, ast.Name) and wanted.id == type(args[0]).__name__:
            return other
    return function


class Objects(Machine):
    def body(self, function: Function) -> Value:
        raise NotImplementedError

    def submodule(self, parent: Module | External, name: str) -> Value:
        raise NotImplementedError

    def attribute(self, value: Value, name: str) -> Value:
        kind, found = type(value), MISSING
        if kind is Either:
            return self.spread((value,), lambda one: self.attribute(one, name))
        if kind is Instance:
            found = value.names.get(name, MISSING)
            found = self._bound(value.of.find(name), value) if found is MISSING else found
            found = {"__dict__": value.names, "__class__": value.of}.get(name, found)
            if found is MISSING and (fallback := value.of.find("__getattr__")) is not MISSING:
                found = self.call(fallback, (value, name))
        elif kind is Class:
            found = value.name if name == "__name__" else self._bound(value.find(name), value)
        elif kind is Module:
            found = value.names.get(name, MISSING)
        elif kind is Function and name == "__name__":
            found = getattr(value.node, "name", "")
        elif kind is Handle and value.kind == "super":
            own = value.state["self"]
            of = own.of if isinstance(own, Instance) else own
            found = self._bound(of.find(name, value.state["class"]), own)
            value = own
        if found is MISSING and (kind is Module or kind is External):
            found = self.submodule(value, name)
        if found is MISSING or type(found) is Unknown:
            return foreign_attribute(self, value, name, found)
        return found

    def _bound(self, found: Value, to: Instance | Class) -> Value:
        if type(found) is not Function or found.mode == "staticmethod":
            return found
        if found.mode == "classmethod":
            return Partial(found, (to.of if isinstance(to, Instance) else to,))
        if isinstance(to, Class):
            return found
        return self.call(found, (to,)) if found.mode == "property" else Partial(found, (to,))

    def call(self, function: Value, args: Sequence[Value], kwargs: Names | None = None) -> Value:
        kind, kwargs = type(function), {} if kwargs is None else kwargs
        if kind is Function:
            return self._call(_variant(function, args), args, kwargs)
        if kind is Partial:
            named = function.kwargs | kwargs
            named = self.doubt(named) if self.is_doubted(kwargs) else named
            return self.call(function.function, (*function.args, *args), named)
        if kind is Either:
            return self.spread((function,), lambda one: self.call(one, args, kwargs))
        if kind is Class:
            return self._make(function, args, kwargs)
        if kind is Instance and (method := function.of.find("__call__")) is not MISSING:
            return self.call(method, (function, *args), kwargs)
        if kind is External and function == _SUPER:
            return self._super()
        return foreign_call(self, function, args, kwargs)

    def _call(self, function: Function, args: Sequence[Value], kwargs: Names) -> Value:
        again = sum(1 for one in self.frames if one.function and one.function.node is function.node)
        # In an arm, how deep it goes is up to the data.
        most = 1 if self.is_hurried else 3 if self.journal is not None else _DEEPEST_RECURSION
        if again >= most or len(self.frames) > _DEEPEST:
            name = getattr(function.node, "name", "A lambda")
            how = "calls itself" if again else "is called at too great a depth"
            self.report("unresolved", f"{name} {how}, and was not followed to the end.")
            if again > most or len(self.frames) > _DEEPEST or self.is_hurried:
                return Unknown(name, self.sources((*args, kwargs)))
            # Once more, for whatever it would have been given further on.
            args, kwargs = [*map(self._vague, args)], {k: self._vague(v) for k, v in kwargs.items()}
        scope = Scope(self._parameters(function, args, kwargs), function.scope)
        frame = Frame(function.file, scope, function.node.lineno, function=function)
        result = self.within(frame, partial(self.body, function))
        if frame.yields is None:
            return result
        return (
            frame.yields[0] if function.mode == "contextmanager" and frame.yields else frame.yields
        )

    def _vague(self, value: Value) -> Value:
        return Unknown("", self.sources(value)) if isinstance(value, (int, list, dict)) else value

    def _parameters(self, function: Function, args: Sequence[Value], kwargs: Names) -> Names:
        spec = function.node.args
        listed = [arg.arg for arg in (*spec.posonlyargs, *spec.args)]
        names, rest = dict(zip(listed, args, strict=False)), dict(kwargs)
        is_open = self.is_doubted(args) or self.is_doubted(kwargs)
        for name in (*listed[len(args) :], *(arg.arg for arg in spec.kwonlyargs)):
            default = MISSING if is_open else function.defaults.get(name, MISSING)
            value = rest.pop(name, default)
            names[name] = Unknown(name) if value is MISSING else value
        if spec.vararg:
            more = args[len(listed) :]
            names[spec.vararg.arg] = self.doubt([*more]) if self.is_doubted(args) else tuple(more)
        if spec.kwarg:
            names[spec.kwarg.arg] = self.doubt(rest) if self.is_doubted(kwargs) else rest
        return names

    def _make(self, of: Class, args: Sequence[Value], kwargs: Names) -> Value:
        if of.is_enum:
            members = self.items(of)
            same = (one for one in members if args and one.names["value"] == args[0])
            return next(same, None) or self.one_of(members, args[0] if args else of, members)
        made = Instance(of)
        if (start := of.find("__init__")) is not MISSING:
            self.call(Partial(start, (made,)), args, kwargs)
            return made
        fields = [*dict.fromkeys(name for one in (*of.bases[::-1], of) for name in one.fields)]
        made.names = dict(zip(fields, args, strict=False)) | kwargs
        for name in (name for name in fields if name not in made.names):
            default = of.find(name)
            if self.is_doubted(kwargs):
                made.names[name] = Unknown(name)
            elif type(default) is Handle and default.kind == "factory":
                made.names[name] = self.call(default.state["function"], ())
        if (finish := of.find("__post_init__")) is not MISSING:
            self.call(finish, (made,))
        return made

    def _super(self) -> Value:
        function = self.frame.function
        if function is None or function.owner is None or not function.node.args.args:
            return Unknown()
        own = self.frame.scope.find(function.node.args.args[0].arg)
        is_object = isinstance(own, (Instance, Class))
        return Handle("super", {"self": own, "class": function.owner}) if is_object else Unknown()

    def make_class(self, node: ast.ClassDef, bases: list[Value], names: Names) -> Class:
        own = [one for one in bases if isinstance(one, Class)]
        foreign = {one.name.rpartition(".")[2] for one in bases if isinstance(one, External)}
        ancestors = [ancestor for one in own for ancestor in (one, *one.bases)]
        made = Class(node.name, names, [*dict.fromkeys(ancestors[::-1])][::-1])
        made.foreign = NONE.union(foreign, *(one.foreign for one in own))
        for parent in own:
            parent.children.append(made)
        annotated = (one.target for one in node.body if isinstance(one, ast.AnnAssign))
        made.fields = [target.id for target in annotated if isinstance(target, ast.Name)]
        for name, value in names.items():
            if type(value) is Function:
                # A method does not see the names of its class.
                scope = self.frame.scope if value.scope.names is names else value.scope
                names[name] = replace(value, owner=made, scope=scope)
            elif made.is_enum and not name.startswith("_"):
                if type(value) is Handle and value.kind == "auto":
                    value = name.lower() if "StrEnum" in made.foreign else Unknown(name)
                names[name] = Instance(made, {"name": name, "value": value})
        return made

    def items(self, value: Value) -> list[Value]:
        kind = type(value)
        if kind is Either:
            lists = [self.items(option) for _, option in self.options(value)]
            if len(lists) == 1:
                return lists[0]
            return self.doubt([*{id(item): item for items in lists for item in items}.values()])
        if kind is Class and value.is_enum:
            return [one for one in value.names.values() if type(one) is Instance]
        if kind is Instance and value.of.find("__iter__") is not MISSING:
            return self.items(self.call(self.attribute(value, "__iter__"), ()))
        if kind is Instance and value.of.fields:
            return [self.attribute(value, name) for name in value.of.fields]
        if kind is Handle and value.kind == "file":
            return self.items(self.call(self.attribute(value, "readlines"), ()))
        if kind in (list, tuple, dict, range) or (isinstance(value, str) and not has_hole(value)):
            if kind is not range or not value[10 * MOST_ITEMS :]:
                self.steps += len(value) // 8
                return self.doubt([*value]) if self.is_doubted(value) else [*value]
            self._too_long()
        return self.doubt([Unknown("", self.sources(value))])

    def paced(self, items: list[Value]) -> Iterator[Value]:
        is_long = len(items) > MOST_ITEMS and (type(items[0]) is int or len(items) > 5 * MOST_ITEMS)
        for place, item in enumerate(items):
            if is_long or (place and self.is_hurried):
                self._too_long()
                yield Unknown("", self.sources(items[place : place + MOST_ITEMS]))
                return
            yield item

    def _too_long(self) -> None:
        self.report("unresolved", "A loop is too long to follow, so it was read only in part.")

    def text(self, value: Value) -> Value:
        if type(value) is Either:
            return self.spread((self.given(value),), self.text)
        if type(value) is Instance and value.of.find("__str__") is not MISSING:
            return self.spread((self.call(self.attribute(value, "__str__"), ()),), as_text)
        if isinstance(value, (list, tuple, dict)) and (
            self.is_doubted(value) or not is_known(value)
        ):
            # Most often a list for SQL's IN.
            return f"({as_text(Unknown())})" if type(value) is tuple else as_text(Unknown())
        return as_text(value)
