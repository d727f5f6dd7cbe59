"""Follow statements in order, through both arms of what cannot be decided."""

import ast
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from typing import Any

from lineal.pycode.assignments import Assignments
from lineal.pycode.branches import Arm
from lineal.pycode.machine import MOST_STEPS, ExhaustedError, Frame
from lineal.pycode.models import decorate
from lineal.pycode.objects import MOST_ITEMS
from lineal.pycode.operators import compare
from lineal.pycode.values import (
    EXIT,
    MISSING,
    NONE,
    Default,
    Function,
    Instance,
    Names,
    Scope,
    Unknown,
    Value,
)


class End(Enum):
    """How a block is left. Of several ways, the first listed is the one that is followed."""

    NEXT, CONTINUE, BREAK, RETURN, RAISE = range(5)


class Statements(Assignments):
    def imported(self, node: ast.Import | ast.ImportFrom) -> None:
        raise NotImplementedError

    def block(self, body: Sequence[ast.stmt]) -> End:
        for node in body:
            self.steps += 1
            if self.steps > 2 * MOST_STEPS:
                raise ExhaustedError
            self.frame.line = node.lineno
            reader = _READERS.get(type(node))
            if reader and (end := reader(self, node)) and end is not End.NEXT:
                return end
        return End.NEXT

    def body(self, function: Function) -> Value:
        if isinstance(function.node, ast.Lambda):
            return self.value(function.node.body)
        start, returns = self.path, self.frame.returns
        end = self.block(function.node.body)
        if end is End.NEXT:
            returns.append((self.path, None))
        result = self.either((guard - start, value) for guard, value in returns)
        return Unknown() if result is MISSING else result

    def _expression(self, node: ast.Expr) -> End:
        return End.RAISE if self.value(node.value) is EXIT else End.NEXT

    def _return(self, node: ast.Return) -> End:
        value = self.value(node.value) if node.value else None
        self.frame.returns.append((self.path, value))
        return End.RETURN

    def _raise(self, _node: ast.Raise) -> End:
        self.risks += 1
        return End.RAISE

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self.bind(node.name, self._decorated(self.function(node), node.decorator_list))

    def _class(self, node: ast.ClassDef) -> None:
        bases, scope = [self.value(base) for base in node.bases], Scope({}, self.frame.scope)
        self.within(Frame(self.frame.file, scope), partial(self.block, node.body))
        made = self.make_class(node, bases, scope.names)
        self.bind(node.name, self._decorated(made, node.decorator_list))

    def _decorated(self, value: Value, decorators: list[ast.expr]) -> Value:
        for node in reversed(decorators):
            value = decorate(self, self.value(node), value)
        return value

    def _arms(self, arms: Sequence[Arm[End]]) -> End:
        own = self.frame.scope.names

        def keeps(end: End, names: Names) -> bool:
            return end is not End.RAISE and not (end is End.RETURN and names is own)

        ends = self.fork(arms, keeps)
        going = [guard for (guard, _), end in zip(arms, ends, strict=True) if end is End.NEXT]
        if going:
            self.path |= frozenset.intersection(*going)
        return min(ends, key=lambda end: end.value)

    def _if(self, node: ast.If) -> End:
        truth = self.truth(self.value(node.test))
        if isinstance(truth, bool):
            end = self.block(node.body if truth else node.orelse)
            # A check of its parameters fails on their defaults, but not where it is really run.
            return End.NEXT if end is End.RAISE and not node.orelse else end
        yes = partial(self._knowing, node.test, node.body)
        return self._arms([(truth[0], yes), (truth[1], partial(self.block, node.orelse))])

    def _knowing(self, test: ast.expr, body: list[ast.stmt]) -> End:
        """Under `if env == "prod"`, that is what `env` holds."""
        match test:
            case ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(str(known))]):
                if isinstance(old := self.frame.scope.find(name), (Default, Unknown)):
                    self.bind(name, known)
                    end = self.block(body)
                    if self.frame.scope.find(name) is known:
                        self.bind(name, old)
                    return end
        return self.block(body)

    def _match(self, node: ast.Match) -> End:
        subject = self.value(node.subject)

        def from_case(place: int) -> End:
            if place == len(node.cases):
                return End.NEXT
            case = node.cases[place]
            fits = self._fits(case.pattern, subject)
            truth = self.truth(Unknown() if case.guard and fits is not False else fits)
            yes, no = partial(self.block, case.body), partial(from_case, place + 1)
            if isinstance(truth, bool):
                return yes() if truth else no()
            return self._arms([(truth[0], yes), (truth[1], no)])

        return from_case(0)

    def _fits(self, pattern: ast.pattern, subject: Value) -> Value:
        if isinstance(pattern, ast.MatchValue):
            return self.spread((subject, self.value(pattern.value)), partial(compare, self, ast.Eq))
        if isinstance(pattern, ast.MatchAs) and pattern.pattern is None:
            self.bind(pattern.name or "_", subject)
            return True
        if isinstance(pattern, ast.MatchOr):
            answers = [self._fits(one, subject) for one in pattern.patterns]
            return any(answers) if all(type(one) is bool for one in answers) else Unknown()
        return Unknown()

    def _maybe(self, run: Callable[[], End]) -> End:
        number, path = self.decision(), self.path
        self._arms([(frozenset({number}), run), (frozenset({-number}), lambda: End.NEXT)])
        self.path = path
        return End.NEXT

    def _for(self, node: ast.For | ast.AsyncFor) -> End:
        self.frame.loops += 1
        listed = self.value(node.iter)
        ends = self._arms_of(listed, partial(self._loop, node))
        self.frame.loops -= 1
        return ends

    def _arms_of(self, value: Value, run: Callable[[Value], End]) -> End:
        options = self.options(value)
        if len(options) == 1:
            return run(options[0][1])
        return self._arms([(guard, partial(run, option)) for guard, option in options])

    def _loop(self, node: ast.For | ast.AsyncFor, listed: Value) -> End:
        items, path = self.items(listed), self.path

        def turn(item: Value) -> End:
            self.assign(node.target, item)
            return self.block(node.body)

        # The items at which it may have been left.
        last: list[Value] = []
        for item in self.paced(items):
            if type(item) is Unknown and (self.is_doubted(items) or item not in items):
                self._forget_counters(node)
                end = self._maybe(partial(turn, item))
            else:
                end = turn(item)
                last += [item] * (self.path != path)
            self.path, self.frame.line = path, node.lineno
            if end in (End.BREAK, End.RETURN):
                return End.NEXT if end is End.BREAK else end
        if last and any(isinstance(one, ast.Break) for one in ast.walk(node)):
            self.assign(node.target, self.either((NONE, one) for one in (*last, item)))
        return self.block(node.orelse)

    def _while(self, node: ast.While) -> End:
        path = self.path
        for turn in range(MOST_ITEMS + 1):
            truth = self.truth(self.value(node.test))
            if truth is False:
                return self.block(node.orelse)
            if truth is not True:
                break
            if turn == MOST_ITEMS or (turn and self.is_hurried):
                self.frame.line = node.lineno
                self._too_long()
                break
            risks, end = self.risks, self.block(node.body)
            if end in (End.BREAK, End.RETURN):
                return End.NEXT if end is End.BREAK else end
            # Only something inside can end it, and that is not known.
            is_open = self.path != path or risks != self.risks
            if is_open and isinstance(node.test, ast.Constant) and _can_end(node):
                break
            self.path = path
        self.path = path
        self._forget_counters(node)
        return self._maybe(partial(self.block, node.body))

    def _forget_counters(self, loop: ast.stmt) -> None:
        """The loop is read once, for any of its turns."""
        for node in ast.walk(loop):
            match node:
                case ast.AugAssign(ast.Name(name)) | ast.Assign([ast.Name(name)], ast.BinOp()):
                    value = self.frame.scope.find(name)
                    options = [option for _, option in self.options(value)]
                    if all(isinstance(option, (int, float)) for option in options):
                        self.bind(name, Unknown())

    def _try(self, node: ast.Try | ast.TryStar) -> End:
        risks, numbers = self.risks, [self.decision() for _ in range(len(node.handlers) + 1)]
        guards = [frozenset(n if n == own else -n for n in numbers) for own in numbers]

        # What the body defines, a handler may use.
        fresh: list[tuple[Names, Any, Value]] = []

        def tried() -> End:
            end = self.block(node.body)
            for (_, name), (names, old) in (self.journal or {}).items() if node.handlers else ():
                if old is MISSING and name in names:
                    fresh.append((names, name, names[name]))
            return self.block(node.orelse) if end is End.NEXT else end

        def handled(handler: ast.ExceptHandler) -> End:
            if self.risks == risks:
                return End.RAISE  # Nothing in it can fail.
            for names, name, value in fresh:
                self.store(names, name, value)
            if handler.name:
                self.bind(handler.name, Unknown())
            return self.block(handler.body)

        runs: list[Callable[[], End]] = [tried, *(partial(handled, one) for one in node.handlers)]
        end = self._arms(list(zip(guards, runs, strict=True))) if node.handlers else tried()
        last = self.block(node.finalbody)
        return end if last is End.NEXT else last

    def _with(self, node: ast.With | ast.AsyncWith) -> End:
        managers = []
        for item in node.items:
            managers.append(manager := self.value(item.context_expr))
            value = self._special(manager, "__enter__")
            if item.optional_vars:
                self.assign(item.optional_vars, value)
        end = self.block(node.body)
        for manager in reversed(managers):
            self._special(manager, "__exit__", Unknown(), Unknown(), Unknown())
        return End.NEXT if end is End.RAISE else end

    def _special(self, value: Value, name: str, *args: Value) -> Value:
        is_own = isinstance(value, Instance) and value.of.find(name) is not MISSING
        return self.call(self.attribute(value, name), args) if is_own else value


def _can_end(loop: ast.While) -> bool:
    return any(isinstance(node, (ast.Break, ast.Return)) for node in ast.walk(loop))


_READERS: dict[type, Callable[[Statements, Any], End | None]] = {
    ast.Expr: Statements._expression,
    ast.AugAssign: Statements._augment,
    ast.Delete: Statements._delete,
    ast.Return: Statements._return,
    ast.Raise: Statements._raise,
    ast.ClassDef: Statements._class,
    ast.If: Statements._if,
    ast.Match: Statements._match,
    ast.While: Statements._while,
    ast.Break: lambda _self, _node: End.BREAK,
    ast.Continue: lambda _self, _node: End.CONTINUE,
    ast.Assert: lambda self, node: self.value(node.test) and None,
    **dict.fromkeys((ast.Assign, ast.AnnAssign), Statements._assign),
    **dict.fromkeys((ast.Global, ast.Nonlocal), Statements._scope),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), Statements._define),
    **dict.fromkeys((ast.For, ast.AsyncFor), Statements._for),
    **dict.fromkeys((ast.Try, ast.TryStar), Statements._try),
    **dict.fromkeys((ast.With, ast.AsyncWith), Statements._with),
    **dict.fromkeys((ast.Import, ast.ImportFrom), lambda self, node: self.imported(node)),
}
