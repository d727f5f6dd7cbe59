"""Work out what an expression stands for."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lineal.pycode.holes import HOLES, has_hole
from lineal.pycode.machine import Frame
from lineal.pycode.models import unbound
from lineal.pycode.objects import Objects
from lineal.pycode.operators import binary, compare, is_key, subscript
from lineal.pycode.strings import concatenate, formatted
from lineal.pycode.values import (
    LONGEST_LIST,
    MISSING,
    NONE,
    DefaultNumber,
    Either,
    External,
    Function,
    Guard,
    Handle,
    Names,
    Scope,
    Unknown,
    Value,
)

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


class Expressions(Objects):
    def assign(self, target: ast.expr, value: Value) -> None:
        raise NotImplementedError

    def value(self, node: ast.expr) -> Value:
        self.steps += 1
        return _READERS.get(type(node), Expressions._other)(self, node)

    def truth(self, value: Value) -> bool | tuple[Guard, Guard]:
        if type(value) is Either:
            return self._truth_of_options(value)
        if type(value) is Unknown:
            number = value.decision = value.decision or self.decision()
        elif isinstance(value, str) and has_hole(value) and not HOLES.sub("", value):
            number = self.decision(value)
        elif isinstance(value, (External, Handle, DefaultNumber)) or self.is_doubted(value):
            number = self.decision()
        else:
            return bool(value)
        if number in self.path or -number in self.path:
            return number in self.path
        return frozenset({number}), frozenset({-number})

    def _truth_of_options(self, value: Either) -> bool | tuple[Guard, Guard]:
        sides: tuple[list[Guard], list[Guard]] = [], []
        path = self.path
        for guard, option in self.options(value):
            self.path = path | guard
            truth, self.path = self.truth(option), path
            for side in (0, 1) if isinstance(truth, tuple) else (0,) if truth else (1,):
                sides[side].append(guard)
        if not all(sides):
            return bool(sides[0])
        number = self.decision()
        yes, no = (frozenset.intersection(*guards) for guards in sides)
        return yes | {number}, no | {-number}

    def branch(self, test: Value, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        truth = self.truth(test)
        if isinstance(truth, bool):
            return yes() if truth else no()
        return self.choose([(truth[0], yes), (truth[1], no)])

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
        args = node.args
        named = zip(
            reversed([*args.posonlyargs, *args.args]), reversed(args.defaults), strict=False
        )
        pairs = (*named, *zip(args.kwonlyargs, args.kw_defaults, strict=True))
        defaults = {arg.arg: self.value(default) for arg, default in pairs if default}
        return Function(node, self.frame.scope, self.frame.file, defaults)

    def _other(self, node: ast.expr) -> Value:
        inner = [self.value(one) for one in ast.iter_child_nodes(node) if isinstance(one, ast.expr)]
        return inner[0] if isinstance(node, ast.Await) else Unknown("", self.sources(inner))

    def _name(self, node: ast.Name) -> Value:
        value = self.frame.scope.find(node.id)
        if value is MISSING or type(value) is Unknown:
            found = unbound(node.id, value)
            self.risks += value is MISSING and type(found) is Unknown
            return found
        return value

    def _chain(self, node: ast.Call | ast.Attribute) -> Value:
        """In a loop, since a chain of DataFrame methods can be deeper than Python's stack."""
        links: list[ast.Call | ast.Attribute] = []
        start: ast.expr = node
        while isinstance(start, (ast.Call, ast.Attribute)):
            links.append(start)
            start = start.func if isinstance(start, ast.Call) else start.value
        value, frame = self.value(start), self.frame
        self.steps += len(links)
        for link in reversed(links):
            if isinstance(link, ast.Attribute):
                value = self.attribute(value, link.attr)
            else:
                args, kwargs = self._listed(link.args), self._keywords(link.keywords)
                frame.line = link.func.end_lineno or link.lineno
                value = self.call(value, args, kwargs)
        return value

    def _listed(self, nodes: Sequence[ast.expr]) -> list[Value]:
        found: list[Value] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items = self.items(self.value(node.value))
                found += items
                if self.is_doubted(items):
                    self.doubt(found)
            else:
                found.append(self.value(node))
        return found if len(found) <= LONGEST_LIST else self.items(Unknown())

    def _keywords(self, keywords: list[ast.keyword]) -> Names:
        found: Names = {}
        for keyword in keywords:
            if keyword.arg:
                found[keyword.arg] = self.value(keyword.value)
            else:
                self._merge(found, self.value(keyword.value))
        return found

    def _merge(self, into: Names, more: Value) -> None:
        """As `**more` does."""
        options = self.options(more)
        if any(type(one) is not dict or self.is_doubted(one) for _, one in options):
            self.doubt(into)
        known = [(guard, one) for guard, one in options if type(one) is dict]
        for key in {key: None for _, one in known for key in one}:
            self.steps += 1
            old = into.get(key, MISSING)
            into[key] = self.either((guard, one.get(key, old)) for guard, one in known)

    def _dict(self, node: ast.Dict) -> Value:
        found: Names = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self._merge(found, self.value(value))
            else:
                self.put(found, self.value(key), self.value(value))
        return found

    def put(self, names: Names, key: Value, value: Value) -> None:
        for _, option in self.options(key):
            if is_key(option):
                names[option] = value
            else:
                self.doubt(names)[option if isinstance(option, str) else Unknown()] = value

    def _tuple(self, node: ast.Tuple) -> Value:
        items = self._listed(node.elts)
        return items if self.is_doubted(items) else tuple(items)

    def _joined(self, node: ast.JoinedStr) -> Value:
        return concatenate(self, [self.value(piece) for piece in node.values])

    def _formatted(self, node: ast.FormattedValue) -> Value:
        conversion = chr(node.conversion) if node.conversion > 0 else None
        spec = self.value(node.format_spec) if node.format_spec else ""
        return formatted(self, self.value(node.value), conversion, spec)

    def _binary(self, node: ast.BinOp) -> Value:
        links = [node]
        while isinstance(links[-1].left, ast.BinOp):
            links.append(links[-1].left)
        value, *rest = map(self.value, (links[-1].left, *(link.right for link in links[::-1])))
        is_sum = all(isinstance(link.op, ast.Add) for link in links)
        if is_sum and all(isinstance(one, str) for one in (value, *rest)):
            return concatenate(self, [value, *rest])
        for link, right in zip(links[::-1], rest, strict=True):
            value = self.operate(link.op, value, right)
        return value

    def operate(self, op: ast.operator, left: Value, right: Value) -> Value:
        return self.spread((self.given(left), self.given(right)), partial(binary, self, type(op)))

    def _unary(self, node: ast.UnaryOp) -> Value:
        value = self.value(node.operand)
        if isinstance(node.op, ast.Not):
            return self.branch(value, lambda: False, lambda: True)
        if isinstance(node.op, ast.USub) and isinstance(value, (int, float)):
            return -value
        return Unknown("", self.sources(value))

    def _boolean(self, node: ast.BoolOp, start: int = 0) -> Value:
        first = self.value(node.values[start])
        if start + 1 == len(node.values):
            return first
        same, rest = (lambda: first), partial(self._boolean, node, start + 1)
        if isinstance(node.op, ast.Or):
            return self.branch(first, lambda: self._narrowed(first), rest)
        return self.branch(first, rest, same)

    def _narrowed(self, value: Value) -> Value:
        """The options that are true."""
        return self.either(one for one in self.options(value) if self.truth(one[1]) is not False)

    def _compare(self, node: ast.Compare) -> Value:
        left, answers = self.value(node.left), []
        for op, other in zip(node.ops, node.comparators, strict=True):
            right = self.value(other)
            answers.append(self.spread((left, right), partial(compare, self, type(op))))
            left = right
        if answers[1:]:
            return all(answers) if all(type(one) is bool for one in answers) else Unknown()
        return answers[0]

    def _conditional(self, node: ast.IfExp) -> Value:
        arms = partial(self.value, node.body), partial(self.value, node.orelse)
        return self.branch(self.value(node.test), *arms)

    def _subscript(self, node: ast.Subscript) -> Value:
        return self.spread(
            (self.value(node.value), self.value(node.slice)), partial(subscript, self)
        )

    def _slice(self, node: ast.Slice) -> Value:
        ends = [one and self.value(one) for one in (node.lower, node.upper, node.step)]
        return (
            slice(*ends)
            if all(one is None or isinstance(one, int) for one in ends)
            else External("")
        )

    def _named(self, node: ast.NamedExpr) -> Value:
        self.assign(node.target, value := self.value(node.value))
        return value

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Value:
        value = self.value(node.value) if node.value else None
        if (found := self.frame.yields) is None:
            found = self.frame.yields = []
        found += self.items(value) if isinstance(node, ast.YieldFrom) else [value]
        return Unknown()

    def _comprehension(self, node: _Comprehension) -> Value:
        found: Any = {} if isinstance(node, ast.DictComp) else []
        outer = self.frame
        frame = Frame(outer.file, Scope({}, outer.scope), outer.line)
        self.within(frame, partial(self._generate, node, 0, found))
        return found

    def _generate(self, node: _Comprehension, depth: int, found: Any) -> None:
        if depth == len(node.generators):
            if isinstance(node, ast.DictComp):
                self.put(found, self.value(node.key), self.value(node.value))
            else:
                found.append(self.value(node.elt))
            return
        loop = node.generators[depth]
        items = self.items(self.value(loop.iter))
        if self.is_doubted(items):
            self.doubt(found)
        for item in self.paced(items):
            self.assign(loop.target, item)
            guard: Guard = NONE
            for test in loop.ifs:
                if (truth := self.truth(self.value(test))) is False:
                    break
                guard |= NONE if truth is True else truth[0]
            else:
                path, self.path = self.path, self.path | guard
                self._generate(node, depth + 1, self.doubt(found) if guard else found)
                self.path = path


_READERS: dict[type, Callable[[Expressions, Any], Value]] = {
    ast.Constant: lambda _, node: Unknown() if isinstance(node.value, bytes) else node.value,
    ast.Name: Expressions._name,
    ast.Call: Expressions._chain,
    ast.Attribute: Expressions._chain,
    ast.List: lambda self, node: self._listed(node.elts),
    ast.Set: lambda self, node: self._listed(node.elts),
    ast.Tuple: Expressions._tuple,
    ast.Dict: Expressions._dict,
    ast.JoinedStr: Expressions._joined,
    ast.FormattedValue: Expressions._formatted,
    ast.BinOp: Expressions._binary,
    ast.UnaryOp: Expressions._unary,
    ast.BoolOp: Expressions._boolean,
    ast.Compare: Expressions._compare,
    ast.IfExp: Expressions._conditional,
    ast.Subscript: Expressions._subscript,
    ast.Slice: Expressions._slice,
    ast.NamedExpr: Expressions._named,
    ast.Lambda: Expressions.function,
    ast.Yield: Expressions._yield,
    ast.YieldFrom: Expressions._yield,
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), Expressions._comprehension
    ),
}
