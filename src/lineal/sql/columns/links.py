"""Follow a statement's outputs back to the columns of its inputs."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lineal.sql.columns.flows import Doubt, Flow, Input, Place, Read

# A longer way through CTEs is shown by its two ends.
_MOST_STEPS = 4
# As the text of an excerpt: its line counts only if nothing names the column.
BY_STAR = "*"


class Link(NamedTuple):
    """`target` is None if the column shapes the whole table."""

    place: Place
    column: str
    target: str | None
    direct: bool
    expression: str
    line: int


@dataclass(slots=True)
class Links:
    """What one statement does to a lasting table."""

    links: list[Link] = field(default_factory=list)
    # Inputs of which more may arrive than the links say.
    doubted: set[Place] = field(default_factory=set)
    # Inputs whose unlisted columns arrive under their own names.
    starred: set[Place] = field(default_factory=set)
    # The line of each thing that could not be worked out, or 0.
    problems: dict[str, int] = field(default_factory=dict)
    # Nothing is known of any input.
    is_blind: bool = False
    _doubts: set[Flow] = field(default_factory=set)

    def follow(self, inputs: list[Input], target: str | None) -> None:
        """Breadth first, so that each link has the shortest way that there is."""
        found: set[tuple[Place, str, bool]] = set()
        seen: tuple[set[Flow], set[Flow]] = set(), set()
        todo: list[tuple[Flow, bool, tuple[str, ...], int]] = [
            (Flow(inputs), target is not None, (), 0)
        ]
        for flow, direct, steps, line in todo:
            if type(flow) is Read:
                if not flow.column:
                    self.doubted.add(flow.place)
                elif (key := (flow.place, flow.column, direct)) not in found:
                    found.add(key)
                    expression = " → ".join(steps) or flow.column
                    self.links.append(
                        Link(flow.place, flow.column, target, direct, expression, line)
                    )
            elif type(flow) is Doubt:
                self._doubt(flow)
            else:
                for inner, flows, (text, at) in flow.inputs:
                    flows = flows and direct
                    if inner not in seen[flows]:
                        seen[flows].add(inner)
                        if text == BY_STAR:
                            todo.append((inner, flows, steps, line or at))
                        elif not text or (steps and steps[0] == text):
                            todo.append((inner, flows, steps, line if steps else at or line))
                        elif len(steps) < _MOST_STEPS:
                            todo.append((inner, flows, (text, *steps), at or line))
                        else:
                            todo.append(
                                (inner, flows, (text, steps[0], "…", steps[-1]), at or line)
                            )

    def _doubt(self, doubt: Doubt) -> None:
        todo: list[Flow] = [] if doubt in self._doubts else [doubt]
        self._doubts.add(doubt)
        for flow in todo:
            if type(flow) is Read:
                self.doubted.add(flow.place)
            elif type(flow) is Doubt and flow.message:
                self.problems.setdefault(flow.message, flow.line)
            fresh = [inner for inner, _, _ in flow.inputs if inner not in self._doubts]
            self._doubts.update(fresh)
            todo += fresh
