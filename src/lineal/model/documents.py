"""Turn the model's frozen types into JSON values and back."""

from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def dump(value: object) -> dict[str, Any]:
    """Defaults are left out, so a field added later changes no stored document and no hash."""
    kind: type = type(value)
    document: dict[str, Any] = _adapter(kind).dump_python(value, mode="json", exclude_defaults=True)
    return document


def load(kind: type[T], document: object) -> T:
    key: type = kind
    value: T = _adapter(key).validate_python(document)
    return value
