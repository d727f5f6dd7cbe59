"""How an estate is: what is damaged, what suffers from that, and what is sound."""

from dataclasses import dataclass
from typing import Literal

from lineal.model.inquiries import Symptom

Look = Literal["no", "tables", "checks"]


@dataclass(frozen=True, slots=True)
class Ailment:
    """A `damaged` asset is a cause, and an `affected` one is downstream of a cause."""

    id: str
    name: str
    state: Literal["damaged", "affected"]
    reason: str


@dataclass(frozen=True, slots=True)
class Condition:
    """`looked` is how closely the warehouse was looked at, and `why_not` why it was not."""

    looked: Look
    at: str | None = None
    why_not: str | None = None
    assets: tuple[Ailment, ...] = ()
    # The ids that were looked at, and have nothing wrong with them or upstream of them.
    sound: tuple[str, ...] = ()
    # What is odd, and was not taken for damage.
    doubts: tuple[str, ...] = ()
    # Differs if the tables' sizes and columns do, or what events report.
    basis: str = ""
    symptoms: tuple[Symptom, ...] = ()
