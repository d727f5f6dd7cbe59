"""What one process leaves for another about a plan, so that Temporal carries only names."""

import json
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import ColumnElement, delete, insert, select

from lineal.model.documents import dump, load
from lineal.store import tables as t
from lineal.store.database import Store

T = TypeVar("T")


def plans_with(store: Store, name: str) -> list[str]:
    with store.reading() as connection:
        return [
            *connection.scalars(select(t.handovers.c.plan_id).where(t.handovers.c.name == name))
        ]


@dataclass(frozen=True, slots=True)
class Handovers:
    store: Store
    plan: str

    def put(self, name: str, value: object) -> None:
        row = {"plan_id": self.plan, "name": name, "data": json.dumps(dump(value))}
        with self.store.writing() as connection:
            connection.execute(delete(t.handovers).where(self._named(name)))
            connection.execute(insert(t.handovers), row)

    def get(self, name: str, kind: type[T]) -> T | None:
        with self.store.reading() as connection:
            data = connection.scalar(select(t.handovers.c.data).where(self._named(name)))
        return None if data is None else load(kind, json.loads(data))

    def remove(self, *prefixes: str) -> None:
        """All of the plan's whose names start with any of these."""
        with self.store.writing() as connection:
            for prefix in prefixes:
                named = t.handovers.c.name.startswith(prefix, autoescape=True)
                statement = delete(t.handovers).where(t.handovers.c.plan_id == self.plan, named)
                connection.execute(statement)

    def remove_between(self, first: str, last: str) -> None:
        """Of any plan."""
        with self.store.writing() as connection:
            connection.execute(delete(t.handovers).where(t.handovers.c.name.between(first, last)))

    def _named(self, name: str) -> ColumnElement[bool]:
        return (t.handovers.c.plan_id == self.plan) & (t.handovers.c.name == name)
