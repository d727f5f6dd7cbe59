"""dbt's flavour of Jinja, in which a runaway loop or macro fails and does not hold up a scan."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any

from jinja2 import Template, Undefined, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

MOST_STEPS = 300_000
# What a template makes counts too, or a few steps could fill the memory.
CHARACTERS_IN_A_STEP = 200
# Filters and methods of text, which make as much as a number or a second text asks for.
_PADDING = frozenset("center expandtabs indent ljust rjust zfill".split())
_INSERTING = frozenset({"join", "replace"})


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+"})

    def __init__(self, undefined: type[Undefined]) -> None:
        extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols"]
        super().__init__(undefined=undefined, extensions=extensions, finalize=self._sized)
        for name in ("as_text", "as_number", "as_bool", "as_native"):
            self.filters[name] = lambda value: value
        self.filters = {name: self._guarded(name, one) for name, one in self.filters.items()}
        self.filters |= {"counted": self._counted, "sized": self._sized}
        self.start()

    def start(self) -> None:
        """Give the next template a full allowance."""
        self._left = MOST_STEPS

    def template(self, text: str) -> Template:
        """Each turn of its loops is a step."""
        tree = self.parse(text)
        for loop in list(tree.find_all(nodes.For)):
            loop.iter = _through("counted", loop.iter)
        for concat in list(tree.find_all(nodes.Concat)):
            concat.nodes = [_through("sized", part) for part in concat.nodes]
        tree.set_environment(self)
        return self.from_string(tree)

    # With a context, or a loop over a constant would be counted once, as it is compiled.
    @pass_context
    def _counted(self, _context: Context, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._spend(1)
            yield item

    def call(self, context: Context, called: Any, /, *given: Any, **named: Any) -> Any:
        self._spend(1)
        if isinstance(text := getattr(called, "__self__", None), str):
            self._foresee(called.__name__, text, *given, *named.values())
        result = super().call(context, called, *given, **named)
        self._spend(len(result) if isinstance(result, range) else 0)
        return self._sized(result)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            self._spend(left.bit_length() * right if operator == "**" else 0)
        elif operator == "*" and (isinstance(left, str | list) or isinstance(right, str | list)):
            self._spend(len(left) * right if isinstance(right, int) else left * len(right))
        return self._sized(super().call_binop(context, operator, left, right))

    def _guarded(self, name: str, plain: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(plain)
        def guarded(*given: Any, **named: Any) -> Any:
            self._foresee(name, *given, *named.values())
            return self._sized(plain(*given, **named))

        return guarded

    def _foresee(self, name: str, *given: Any) -> None:
        if name in _PADDING:
            self._spend(sum(one for one in given if isinstance(one, int)) // CHARACTERS_IN_A_STEP)
        elif name in _INSERTING:
            *_, second, longest = sorted([0, 0, *map(_size, given)])
            # At its very worst, so only what could be huge is refused.
            self._spend(self._left + 1 if second * longest > 1 << 30 else 0)

    def _sized(self, value: Any) -> Any:
        self._spend(_size(value) // CHARACTERS_IN_A_STEP)
        return value

    def _spend(self, steps: int) -> None:
        self._left -= max(steps, 0)
        if self._left < 0:
            raise OverflowError(f"it takes over {MOST_STEPS:,} steps")


def _size(value: object) -> int:
    return len(value) if isinstance(value, str | list | tuple) else 0


def _through(filter: str, value: nodes.Node) -> nodes.Filter:
    return nodes.Filter(value, filter, [], [], None, None, lineno=value.lineno)
