"""Guards on a table as a whole: its keys, its rows and its columns."""

import math
import re

from lineal.fuzz.guards.base import Guard, Lesson, place, rounded
from lineal.fuzz.profiles import Field
from lineal.warehouses.tables import literal

# A type may widen within its family, and no harm is done.
_FAMILIES = (".*INT(EGER)?", "DECIMAL.*|DOUBLE|FLOAT", "TIMESTAMP.*", "VARCHAR|ENUM.*")


def unique(lesson: Lesson, field: Field) -> Guard | None:
    condition = f"count({field.sql}) > count(distinct {field.sql})"
    return lesson.guard("keys", f"{field.name} is not unique", condition)


def has_unique_key(lesson: Lesson, _: Field) -> Guard | None:
    return unique(lesson, lesson.table.key) if lesson.table.key else None


def no_copies(lesson: Lesson, _: Field) -> Guard | None:
    extra = f"count(*) - (select count(*) from (select distinct * from {lesson.own}))"
    found, rows = lesson.ask(f"{extra}, count(*)")
    problem, limit = "a row is a copy of another", lesson.limit(found, rows)
    return lesson.limited("keys", problem, extra, "count(*)", limit)


def has_parent(lesson: Lesson, field: Field) -> Guard | None:
    if field.parent is None:
        return None
    parent, key = field.parent
    known = f"{field.sql} in (select {key.sql} from {place(parent)})"
    rows = (
        f"(\n    select {known} as is_known\n    from {lesson.own} where {field.sql} is not null\n)"
    )
    problem = f"{field.name} is no {key.name} of {parent.short_name}"
    return lesson.share("keys", problem, "is_known is not true", source=rows, invariant=True)


def no_holes_in_keys(lesson: Lesson, _: Field) -> Guard | None:
    """Where keys are counted out, a lost row leaves a hole, however large the table has grown."""
    key = lesson.table.key
    if key is None or key.holds != "integer" or lesson.table.rows < 20:
        return None
    step = f"{key.value} - lag({key.value}) over (order by {key.value})"
    rows = f"(select {step} as step from {lesson.own})"
    (share,) = lesson.ask("avg((step > 1)::int)", rows)
    if share is None or share > 0.2:
        return None
    problem = f"{key.name} skips a number"
    return lesson.share("arrival", problem, "step > 1", source=rows, least=0.12)


def never_shrinks(lesson: Lesson, _: Field) -> Guard | None:
    (rows,) = lesson.ask("count(*)")
    # A table of only a few days may be a window, whose size comes and goes.
    is_window = (lesson.table.age or 14) < 14
    floor = rows * (0.4 if is_window else 1 - min(0.25, max(0.1, 3 / math.sqrt(rows or 1))))
    least = math.ceil(rounded(floor, up=False)) if rows else 0
    return lesson.guard("arrival", f"it has shrunk below {least} rows", f"count(*) < {least}")


def keeps_columns(lesson: Lesson, _: Field) -> Guard | None:
    """New columns do no harm."""
    expected = ",\n".join(
        f"    ({literal(field.name.lower())}, {literal(_family(field.type))})"
        for field in lesson.table.fields
    )
    rows = (
        f"(values\n{expected}\n) as expected (name, types)\n"
        f"left join (describe select * from {lesson.own}) as found\n"
        "    on lower(column_name) = name and regexp_full_match(column_type, types)"
    )
    problem = "a column is gone, or has another kind of type"
    return lesson.guard("columns", problem, "count(column_name) < count(*)", rows)


def _family(type: str) -> str:
    is_nested = type.endswith("]") or type.startswith(("STRUCT", "MAP", "UNION"))
    if is_nested:
        return r".*\]" if type.endswith("]") else f"{type.partition('(')[0]}.*"
    return next((one for one in _FAMILIES if re.fullmatch(one, type)), type.partition("(")[0])
