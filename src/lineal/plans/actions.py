"""What the executor needs of whatever does a step's work."""

from collections.abc import Sequence
from typing import Protocol

from lineal.model.plans import Gate, Step
from lineal.model.runs import Outcome


class Action(Protocol):
    """Serves one site of one plan. Up to `capacity` threads call it at once."""

    capacity: int

    def perform(self, step: Step, gates: Sequence[Gate], key: str) -> Outcome:
        """Do the step's work, then run `gates`. It must be safe to repeat under the same key."""

    def inspect(self, step: Step, gates: Sequence[Gate]) -> Outcome:
        """Run `gates`, and change nothing."""

    def release(self) -> Sequence[str]:
        """Let go of the site's resource, and return any warnings. More steps may follow."""

    def interrupt(self) -> None:
        """Make the calls under way, and any later ones, end at once."""
