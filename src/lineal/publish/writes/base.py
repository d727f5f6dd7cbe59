"""What the kinds of write have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from lineal.clients.datahub.api import Api
from lineal.clients.datahub.mcp import Mcp
from lineal.model.errors import LinealError
from lineal.model.plans import Step
from lineal.model.runs import Finished
from lineal.model.stamps import micros_of, now
from lineal.model.words import some

# Whether each part of a write is there, by what a person would call it.
Seen = dict[str, bool]


@dataclass(frozen=True)
class Write(ABC):
    """`run` is the one that writes, or wrote. Each method can be repeated to no further effect."""

    api: Api
    step: Step
    run: str
    finished: Finished | None

    @abstractmethod
    def make(self) -> None: ...

    @abstractmethod
    def take_back(self) -> None: ...

    @abstractmethod
    def look(self) -> Seen: ...

    def look_through(self, mcp: Mcp) -> Seen:
        return {}

    @property
    def names(self) -> dict[str, str]:
        """The asset of each target, by its URN."""
        return {target.urn: target.asset for target in self.step.targets}

    @property
    def outcome(self) -> Finished:
        assert self.finished is not None
        return self.finished

    def ensure_there(self) -> None:
        """To write an aspect would make the entity again."""
        there = dict(self.api.get(self.names, ["status"]))
        if gone := [name for urn, name in self.names.items() if urn not in there]:
            raise LinealError(f"DataHub no longer has {some(gone)}.")


def stamp(time: str = "") -> dict[str, Any]:
    return {"time": micros_of(time or now()) // 1000, "actor": "urn:li:corpuser:lineal"}
