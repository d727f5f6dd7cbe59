"""Stand-ins for the macros that come with dbt, and for the commonest of dbt_utils.

Their SQL is never run. It has only to parse in every dialect, and to use the right columns.
"""

from collections.abc import Callable, Iterable
from typing import Any

StandIn = Callable[..., object]

_TYPES = {
    "string": "varchar",
    "timestamp": "timestamp",
    "float": "float",
    "numeric": "numeric",
    "bigint": "bigint",
    "int": "int",
    "boolean": "boolean",
}
# Each argument of these is SQL, or a list of such, unless it names a part of a date.
_FUNCTIONS = (
    "any_value array_append array_concat array_construct bool_or cast_bool_to_text concat date "
    "date_trunc dateadd datediff hash last_day length position replace right split_part"
).split()
_DATE_PARTS = frozenset(
    "year quarter month week day hour minute second millisecond microsecond".split()
)


def _function(name: str) -> StandIn:
    def call(*given: Any, **named: Any) -> str:
        listed = (one if isinstance(one, list | tuple) else [one] for one in given)
        values = [str(one) for each in (*listed, named.values()) for one in each]
        if "date" in name or name == "last_day":
            values = [f"'{one}'" if one.lower() in _DATE_PARTS else one for one in values]
        return f"{name}({', '.join(values)})"

    return call


def _constant(sql: str) -> StandIn:
    return lambda: sql


def _cast(field: str, type: str) -> str:
    return f"cast({field} as {type})"


def _surrogate_key(field_list: Iterable[str]) -> str:
    return f"generate_surrogate_key({', '.join(map(str, field_list))})"


def _star(table: object = None, relation_alias: str = "", **named: Any) -> str:
    if named.get("prefix") or named.get("suffix"):
        raise TypeError("The new names follow from the table's.")
    star, left_out = f"{relation_alias}.*" if relation_alias else "*", named.get("except")
    return f"{star} except ({', '.join(left_out)})" if left_out else star


def _union(relations: Iterable[object], source_column_name: str = "_dbt_source_relation") -> str:
    marker = f"'' as {source_column_name}, " * bool(source_column_name)
    return " union all by name ".join(f"select {marker}* from {one}" for one in relations)


DBT: dict[str, StandIn] = {
    **{name: _function(f"dbt_{name}") for name in _FUNCTIONS},
    **{f"type_{name}": _constant(type) for name, type in _TYPES.items()},
    "cast": _cast,
    "safe_cast": _cast,
    "current_timestamp": _constant("current_timestamp"),
    "except": _constant("except distinct"),
    "intersect": _constant("intersect distinct"),
    "string_literal": lambda value: f"'{value}'",
    "escape_single_quotes": lambda expression: str(expression).replace("'", ""),
}

DBT_UTILS: dict[str, StandIn] = {
    "generate_surrogate_key": _surrogate_key,
    "surrogate_key": _surrogate_key,
    "star": _star,
    "union_relations": _union,
    "group_by": lambda n: "group by " + ", ".join(map(str, range(1, min(n, 1000) + 1))),
    "safe_divide": lambda numerator, denominator: f"({numerator}) / nullif({denominator}, 0)",
}
