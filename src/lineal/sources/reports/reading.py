"""What the readers of one file share: where its facts go, and how its SQL is traced."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from lineal.model.assets import Asset, Origin, Schema
from lineal.model.names import Name, join_name
from lineal.sources.database.places import Place
from lineal.sources.draft import Draft
from lineal.sources.selects import Selected, trace_select

_PARAMETER = re.compile(r"\$\{[^{}]*\}")
# One that stands for a table's name, or a part of it.
_IN_NAME = re.compile(
    r"(?:(?<=\w)|(?<=\bfrom )|(?<=\bjoin ))\$\{[^{}]*\}|\$\{[^{}]*\}(?=[\w.])|(?<=\.)\$\{[^{}]*\}",
    re.I,
)
_UNSET = "lineal_unset"


@dataclass(frozen=True, slots=True)
class Reading:
    """Findings are about `asset`. `dialect` is for connections that do not tell theirs."""

    draft: Draft
    schema: Callable[[Asset], Schema]
    dialect: str
    origin: Origin
    asset: str | None = None

    def at(self, line: int) -> "Reading":
        return replace(self, origin=Origin(self.origin.file, line))

    def doubt(self, message: str, code: str = "unresolved", *, of_columns: bool = False) -> None:
        self.draft.note(code, message, self.asset, self.origin, of_columns=of_columns)

    def table(self, place: Place, name: Name) -> tuple[str, Schema] | None:
        if any(_UNSET in part for part in name):
            shown = join_name(name).replace(_UNSET, "${...}")
            self.doubt(f"The name of {shown} is known only when it runs.")
            return None
        ref = place.table(name)
        table = Asset(ref, ref.name, origin=Origin(self.origin.file))
        if place.namespace:
            place.hold(self.draft, ref, table.origin)
        return self.draft.add(table), self.schema(table)

    def select(self, what: str, sql: str, place: Place, dialect: str = "") -> Selected:
        """`what` is the query, as a finding would call it."""
        sql = _PARAMETER.sub("NULL", _IN_NAME.sub(_UNSET, sql))
        dialect = dialect or place.dialect or self.dialect
        selected = trace_select(sql, dialect, partial(self.table, place))
        if selected.failure:
            self.doubt(f"{what} was not read: {selected.failure}.", "unparsed")
        for doubt in selected.doubts:
            self.doubt(f"{what}: {doubt}", of_columns=True)
        return selected
