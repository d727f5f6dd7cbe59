"""Guards on the values of one column, or of two in one row."""

from lineal.fuzz.guards.base import Guard, Lesson, Template, number, rounded
from lineal.fuzz.kinds import partner
from lineal.fuzz.profiles import Field
from lineal.model.secrets import is_secret_name, scrub
from lineal.warehouses.tables import literal

_LONGEST_VALUE = 100


def not_null(lesson: Lesson, field: Field) -> Guard | None:
    return lesson.share("values", f"{field.name} is null", f"{field.sql} is null", invariant=True)


def keeps_sign(lesson: Lesson, field: Field) -> Guard | None:
    value = field.value
    below, above = lesson.ask(f"count(*) filter ({value} < 0), count(*) filter ({value} > 0)")
    word, test = ("negative", "<") if below <= above else ("positive", ">")
    # A column that is often near zero may cross it, though it has not yet.
    (is_far,) = lesson.ask(f"min(abs({value})) > 0 or count(*) >= 200")
    problem = f"{field.name} is {word}"
    return lesson.share("values", problem, f"{value} {test} 0", of=field.sql, invariant=is_far)


def not_zero(lesson: Lesson, field: Field) -> Guard | None:
    return lesson.share("values", f"{field.name} is 0", f"{field.value} = 0", of=field.sql)


def not_above(quantile: float, factor: float) -> Template:
    def learn(lesson: Lesson, field: Field) -> Guard | None:
        usual = _size(lesson, field, quantile)
        if not usual:
            return None
        bound = number(rounded(usual * factor * _room(lesson, field), up=True))
        problem, test = f"{field.name} is beyond {bound}", f"abs({field.value}) > {bound}"
        return lesson.share("values", problem, test, of=f"nullif({field.value}, 0)")

    return learn


def not_below(quantile: float, factor: float) -> Template:
    def learn(lesson: Lesson, field: Field) -> Guard | None:
        usual = _size(lesson, field, quantile)
        if not usual:
            return None
        bound = number(rounded(usual / factor / _room(lesson, field), up=False))
        problem, test = f"{field.name} is nearer 0 than {bound}", f"abs({field.value}) < {bound}"
        return lesson.share("values", problem, test, of=field.sql)

    return learn


def keeps_spread(lesson: Lesson, field: Field) -> Guard | None:
    """For amounts that grow with time, of which no bound would last."""
    high, middle = _size(lesson, field, 0.98), _size(lesson, field, 0.5)
    if not high or not middle:
        return None
    ratio = number(rounded(2 * _room(lesson, field) * high / middle, up=True))
    size = f"nullif(abs({field.value}), 0)"
    problem = f"the 98th percentile of {field.name} is over {ratio} times its median"
    return lesson.guard(
        "values", problem, f"quantile_disc({size}, 0.98) > {ratio} * median({size})"
    )


def accepted_values(lesson: Lesson, field: Field) -> Guard | None:
    rows = f"{lesson.relation} where {field.sql} is not null"
    counts = dict(
        map(tuple, lesson.query(f"select {field.sql}::varchar, count(*) from {rows} group by 1"))
    )
    is_fit = all(v.isprintable() and len(v) < _LONGEST_VALUE and scrub(v) == v for v in counts)
    if not counts or not is_fit or is_secret_name(field.name) or field.holds == "boolean":
        return None
    values = sorted(counts) if field.type == "VARCHAR" or field.holds == "text" else None
    listed = ", ".join(map(literal, values) if values else sorted(counts, key=float))
    # Values that came only once tell how often one that has not come yet will.
    limit = lesson.limit(sum(count == 1 for count in counts.values()), sum(counts.values()))
    unknown = f"count(*) filter (where {field.sql} not in ({listed}))"
    problem = f"{field.name} has an unknown value"
    return lesson.limited("values", problem, unknown, f"count({field.sql})", limit)


def no_value_floods(lesson: Lesson, field: Field) -> Guard | None:
    groups = f"(select count({field.sql}) as copies from {lesson.own} group by {field.sql})"
    most, rows = lesson.ask("coalesce(max(copies), 0), coalesce(sum(copies), 0)", groups)
    if field.is_time and field.distinct < 20:
        return None
    # A value that happens to be common for a while is no flood.
    limit = lesson.limit(most, rows) + 0.1 if rows >= 30 else (most + 1.5) / max(1, rows)
    problem = f"{field.name} has one and the same value"
    return lesson.limited("values", problem, "max(copies)", "sum(copies)", round(limit, 2), groups)


def not_too_often(value: bool) -> Template:
    """Of a flag."""

    def learn(lesson: Lesson, field: Field) -> Guard | None:
        if field.holds not in ("boolean", "integer"):
            return None
        problem, test = f"{field.name} is {str(value).lower()}", f"{field.value}::boolean = {value}"
        return lesson.share("values", problem, test, of=field.sql)

    return learn


def not_shorter(quantile: float) -> Template:
    def learn(lesson: Lesson, field: Field) -> Guard | None:
        length = f"length({field.sql})"
        (usual,) = lesson.ask(f"quantile_disc({length}, {quantile})") if _is_text(field) else [0]
        problem = f"{field.name} is shorter than {usual} characters"
        return (
            lesson.share("values", problem, f"{length} < {usual}", of=field.sql) if usual else None
        )

    return learn


def not_longer(lesson: Lesson, field: Field) -> Guard | None:
    length = f"length({field.sql})"
    (usual,) = lesson.ask(f"quantile_disc({length}, 0.9)") if _is_text(field) else [0]
    # Text that holds a counter gains a digit now and then.
    bound = (usual or 0) + lesson.margin
    problem = f"{field.name} is longer than {bound} characters"
    return lesson.share("values", problem, f"{length} > {bound}", of=field.sql) if usual else None


def keeps_having(what: str, pattern: str) -> Template:
    """Such as the `@` of an address: nearly all values have it, or nearly none."""

    def learn(lesson: Lesson, field: Field) -> Guard | None:
        has = f"regexp_matches({field.sql}, {literal(pattern)})"
        (share,) = lesson.ask(f"avg({has}::int)") if _is_text(field) else [None]
        if share is None or 0.1 < share < 0.9:
            return None
        problem, test = (f"has no {what}", f"not {has}") if share > 0.5 else (f"has a {what}", has)
        return lesson.share("values", f"{field.name} {problem}", test, of=field.sql, least=0.05)

    return learn


def keeps_order(lesson: Lesson, field: Field) -> Guard | None:
    """As a start comes before its end, or a tax stays below its total."""
    other = partner(lesson.table, field)
    if other is None or field.role not in ("amount", "time"):
        return None
    (share,) = lesson.ask(f"avg(({field.value} > {other.value})::int)")
    if share is None:
        return None
    low, high = (field, other) if share < 0.5 else (other, field)
    problem = f"{low.name} is {'after' if field.is_time else 'above'} {high.name}"
    return lesson.share(
        "values", problem, f"{low.value} > {high.value}", of=f"{low.value} > {high.value}"
    )


def stays_apart(lesson: Lesson, field: Field) -> Guard | None:
    other = partner(lesson.table, field)
    if other is None or field.role in ("amount", "time"):
        return None
    own = lesson.own
    rows = f"(select {field.sql} in (select {other.sql} from {own}) as is_shared from {own})"
    problem = f"{field.name} has a value of {other.name}"
    return lesson.share("values", problem, "is_shared", source=rows, least=0.05)


def _is_text(field: Field) -> bool:
    return field.type == "VARCHAR" and field.holds == "text"


def _size(lesson: Lesson, field: Field, quantile: float) -> float | None:
    size = f"nullif(abs({field.value}::double), 0)"
    (found,) = lesson.ask(f"quantile_disc({size}, {quantile}) filter (isfinite({size}))")
    return found if found and 1e-100 < found < 1e100 else None


def _room(lesson: Lesson, field: Field) -> float:
    """Few rows say little of how far values can go."""
    return lesson.margin * (1.5 if field.filled < 300 else 1)
