"""dbt's flavour of Jinja, in which a runaway loop or macro fails and does not hold up a scan."""

from collections.abc import Iterable, Iterator
from typing import Any

from jinja2 import Template, Undefined, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

MOST_STEPS = 300_000


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def __init__(self, undefined: type[Undefined]) -> None:
        extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols"]
        super().__init__(undefined=undefined, extensions=extensions)
        for name in ("as_text", "as_number", "as_bool", "as_native"):
            self.filters[name] = lambda value: value
        self.filters["counted"] = self._counted
        self.start()

    def start(self) -> None:
        """Give the next template a full allowance."""
        self._left = MOST_STEPS

    def template(self, text: str) -> Template:
        """Each turn of its loops is a step."""
        tree = self.parse(text)
        for loop in list(tree.find_all(nodes.For)):
            loop.iter = nodes.Filter(loop.iter, "counted", [], [], None, None, lineno=loop.lineno)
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
        result = super().call(context, called, *given, **named)
        self._spend(len(result) if isinstance(result, range) else 0)
        return result

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            self._spend(left.bit_length() * right if operator == "**" else 0)
        elif isinstance(left, str | list) or isinstance(right, str | list):
            self._spend(len(left) * right if isinstance(right, int) else left * len(right))
        return super().call_binop(context, operator, left, right)

    def _spend(self, steps: int) -> None:
        self._left -= max(steps, 0)
        if self._left < 0:
            raise OverflowError(f"it takes over {MOST_STEPS:,} steps")
