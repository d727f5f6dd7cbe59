"""What all documents share: their rules, numbers, pages and failures."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypedDict, TypeVar

from fastapi import Depends, Query
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
)

T = TypeVar("T")

# The greatest integer that JavaScript does not round.
SAFE = 2**53 - 1


class Document(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    @classmethod
    def each(cls, values: Iterable[object]) -> list[Self]:
        """From values that have its fields as attributes."""
        return [cls.model_validate(value) for value in values]

    @classmethod
    def beside(cls, value: object, /, **given: object) -> Self:
        """The `given` fields, and the others from a value's attributes."""
        others = {name: getattr(value, name) for name in cls.model_fields if name not in given}
        return cls(**others, **given)


class Order(BaseModel):
    """The body of a request. Its name ends in `Order`, and no answer's does."""

    # A misspelt field must not be passed over: the plan would not be the one that was meant.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def exact(value: Any) -> Any:
    """A JSON value, with each integer that JavaScript would round as a string."""
    if isinstance(value, dict):
        return {key: exact(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [exact(one) for one in value]
    return str(value) if isinstance(value, int) and abs(value) > SAFE else value


Int64 = Annotated[int, PlainSerializer(exact, return_type=int | str)]
Json = Annotated[Any, PlainSerializer(exact, return_type=Any)]
JsonObject = Annotated[dict[str, Any], PlainSerializer(exact, return_type=dict[str, Any])]
Text = Annotated[str, StringConstraints(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Names = Sequence[str]


def _only_a_name(target: str) -> str:
    """On the command line a target may also be one of Hop's files, or hold a `${VARIABLE}`."""
    if not re.fullmatch(r"\w[\w .@+-]*", target) or target.lower().endswith(".json"):
        raise ValueError("it must be a target's name, and not a path or a variable")
    return target


TargetName = Annotated[Text, AfterValidator(_only_a_name)]


class Page(Document):
    next_offset: int | None = Field(description="Where the next page starts; null on the last.")


class CountedPage(Page):
    total: int


@dataclass(frozen=True, slots=True)
class Window:
    limit: int
    offset: int

    def of(self, whole: Sequence[T]) -> Sequence[T]:
        return whole[self.offset : self.offset + self.limit]

    def among(self, total: int) -> "Counts":
        end = self.offset + self.limit
        return {"total": total, "next_offset": end if end < total else None}


class Counts(TypedDict):
    total: int
    next_offset: int | None


Offset = Annotated[int, Query(ge=0, le=SAFE)]


async def _window(
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000, offset: Offset = 0
) -> Window:
    return Window(limit, offset)


Paging = Annotated[Window, Depends(_window)]


class Problem(Document):
    message: str = Field(description="What went wrong, and where.")
    hint: str = Field(description="What to do about it. It may be empty.")
    status: int


class Failure(Document):
    error: Problem


class Health(Document):
    status: Literal["ok"]
    version: str


class Ready(Document):
    status: Literal["ready"]
