"""What the kinds of write have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lineal.clients.datahub.api import Api
from lineal.clients.datahub.mcp import Mcp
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

    def remark(self) -> str:
        """What it has left undone, and need not do."""
        gone = [one.asset for one in self.step.targets if one.urn not in self.names]
        return f"DataHub no longer has {some(gone)}" if gone else ""

    @cached_property
    def names(self) -> dict[str, str]:
        """The asset of each target, by its URN. To write to one that is gone would revive it."""
        every = {one.urn: one.asset for one in self.step.targets}
        old = {one.urn for one in self.step.targets if not (one.new or self.step.reverses)}
        gone = old - dict(self.api.get(old, ["status"])).keys()
        return {urn: name for urn, name in every.items() if urn not in gone}

    @property
    def outcome(self) -> Finished:
        assert self.finished is not None
        return self.finished


def stamp(time: str = "") -> dict[str, Any]:
    return {"time": micros_of(time or now()) // 1000, "actor": "urn:li:corpuser:lineal"}
