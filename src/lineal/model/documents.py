"""Turn the model's frozen types into JSON values and back."""

from dataclasses import fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def dump(value: Any) -> dict[str, Any]:
    """Defaults are left out, so a field added later changes no stored document and no hash."""
    kind: type = type(value)
    pairs = ((name, getattr(value, name), default) for name, default in _defaults(kind))
    return {name: _plain(own) for name, own, default in pairs if own != default}


@cache
def _defaults(kind: type) -> list[tuple[str, object]]:
    return [
        (one.name, one.default_factory() if callable(one.default_factory) else one.default)
        for one in fields(kind)
    ]


def _plain(value: Any) -> object:
    if isinstance(value, (tuple, list)):
        return [_plain(one) for one in value]
    if isinstance(value, dict):
        return {key: _plain(one) for key, one in value.items()}
    return dump(value) if hasattr(value, "__dataclass_fields__") else value


def load(kind: type[T], document: object) -> T:
    key: type = kind
    value: T = _adapter(key).validate_python(document)
    return value
