"""Guards on time. All but one go by the data's own newest day, so that old data passes today."""

import math
import statistics
from datetime import date, timedelta
from itertools import pairwise

from lineal.fuzz.guards.base import Guard, Lesson, Template, number, place, rounded
from lineal.fuzz.profiles import Field, days

# A week without a load is to raise no alarm by the clock, or against another table.
_LEAST_DELAY = 10
_MONDAY = date(2001, 1, 1)


def no_gaps(window: int | None) -> Template:
    """A table's first days are often thin, so the guard may look only at the last `window`."""

    def learn(lesson: Lesson, _: Field) -> Guard | None:
        clock = lesson.table.clock
        every = days(lesson.query, lesson.relation, clock) if clock else []
        counts = [one for one in every if not window or (every[-1][0] - one[0]).days <= window]
        if clock is None or len(counts) < 5 or (window and len(counts) == len(every)):
            return None
        skips_weekends = len(counts) >= 10 and all(day.weekday() < 5 for day, _ in counts)
        numbers = [(day - _MONDAY).days for day, _ in counts]
        numbers = [n - 2 * (n // 7) * skips_weekends for n in numbers]
        longest = max(b - a for a, b in pairwise(numbers))
        rows = sorted(rows for _, rows in counts[1:-1])
        if longest == 1 and (rows[len(rows) // 10] >= 5 or rows[0] == rows[-1]):
            allowed = lesson.margin
        else:
            # Rows that come at random leave a gap this long once in 60,000 times.
            by_chance = 11 * (numbers[-1] - numbers[0]) / sum(rows)
            allowed = math.ceil(lesson.margin * max(1.5 * longest, by_chance))
        day = f"{clock.value}::date"
        recent = (
            f" where {day} >= (select max({day}) from {lesson.own}) - {window}" if window else ""
        )
        since = f"{day} - date '{_MONDAY}'"
        index = f"({since}) - 2 * (({since}) // 7)" if skips_weekends else day
        present = f"select distinct {index} as day from {lesson.own}{recent}"
        gaps = f"(\n    select day - lag(day) over (order by day) as step\n    from ({present})\n)"
        unit = "working day" if skips_weekends else "day"
        run = f"{allowed} {unit}s in a row" if allowed > 1 else f"a whole {unit}"
        problem = f"{clock.name} skips {run}" + (
            f", within its last {window} days" if window else ""
        )
        return lesson.guard("arrival", problem, f"max(step) > {allowed}", gaps)

    return learn


def no_crowded_day(lesson: Lesson, field: Field) -> Guard | None:
    """Rows that fall back in time pile up on days that have their own."""
    daily = _daily(lesson, field)
    count, usual, most = lesson.ask(
        "count(*), median(n), max((n - 2 * sqrt(usual)) / usual)", daily
    )
    if count < 28 or usual < 10:
        return None
    ratio = number(rounded(max(1.4, 1.3 * most) * math.sqrt(lesson.margin), up=True))
    problem = f"three days of {field.name} have over {ratio} times the rows of those around them"
    crowded = f"count(*) filter (where n > {ratio} * usual + sqrt(usual)) >= 3"
    return lesson.guard("arrival", problem, crowded, daily)


def no_thin_day(lesson: Lesson, _: Field) -> Guard | None:
    """The first and the newest day may be partial."""
    clock = lesson.table.clock
    if clock is None:
        return None
    inner = f"{_daily(lesson, clock)}\nwhere is_inner"
    count, usual, least = lesson.ask("count(*), min(usual), min(n / usual)", inner)
    if count < 28 or usual * least < 10:
        return None
    ratio = number(rounded(least / 2.5 / lesson.margin, up=False))
    problem = f"a day of {clock.name} has under {ratio} times the rows of those around it"
    return lesson.guard("arrival", problem, f"min(n / usual) < {ratio}", inner)


def not_at_epoch(lesson: Lesson, field: Field) -> Guard | None:
    """Where a time that is missing or zero ends up."""
    is_early = f"year({field.value}) <= 1970"
    if lesson.ask(f"min(year({field.value})) < 1990")[0]:
        return None
    return lesson.share("arrival", f"{field.name} is in 1970 or before", is_early, invariant=True)


def follows_key(least_hours: int) -> Template:
    """Where keys are given out in order, a later key does not have a much earlier time."""

    def learn(lesson: Lesson, field: Field) -> Guard | None:
        key = lesson.table.key
        if key is None or key.type == "UUID" or field.filled < 20:
            return None
        order = key.value if key.holds != "text" else key.sql
        latest = f"max({field.value}) over (order by {order} rows unbounded preceding)"
        rows = (
            f"(\n    select date_diff('hour', {field.value}, {latest}) as behind\n"
            f"    from {lesson.own}\n)"
        )
        span = f"date_diff('hour', min({field.value}), max({field.value}))"
        (usual,), (whole,) = lesson.ask("quantile_disc(behind, 0.99)", rows), lesson.ask(span)
        if usual is None or whole is None or 4 * usual > whole:
            return None
        hours = lesson.margin * max(least_hours, 2 * usual)
        problem = f"{field.name} is over {_duration(hours)} behind that of a lower {key.name}"
        return lesson.share("arrival", problem, f"behind > {hours}", of="behind", source=rows)

    return learn


def near_other_time(lesson: Lesson, field: Field) -> Guard | None:
    """Two times in a row, such as ordered and shipped, stay about as far apart as they are."""
    spans = []
    for other in (one for one in lesson.table.of("time") if one is not field):
        # In the table's order, so that the guard is the same from either column.
        first, second = sorted((field, other), key=lesson.table.fields.index)
        apart = f"date_diff('hour', {first.value}, {second.value})"
        low, high = lesson.ask(f"quantile_disc({apart}, 0.01), quantile_disc({apart}, 0.99)")
        if low is not None:
            slack = 24 if "date" in (first.holds, second.holds) else 2
            spans.append((high - low, low, high, slack, apart, f"{first.name} to {second.name}"))
    if not spans:
        return None
    width, low, high, slack, apart, name = min(spans)
    room = lesson.margin * (width // 2 + slack)
    # If one is never before the other, that is by their meaning.
    low = 0 if 0 <= low <= room else low - room
    # In a young table, what takes long has not happened yet.
    (age,) = lesson.ask(f"date_diff('hour', min({field.value}), max({field.value}))")
    unseen = 21 * 24 if age is not None and 3 * width > age else 0
    low -= unseen if low < 0 else 0
    high = 0 if -room <= high < 0 else high + room + unseen
    problem = f"the time from {name} is not between {_duration(low)} and {_duration(high)}"
    return lesson.share("arrival", problem, f"{apart} not between {low} and {high}", of=apart)


def quiet_hours(lesson: Lesson, field: Field) -> Guard | None:
    hour = f"hour({field.value})"
    found = lesson.query(f"select {hour}, count(*) from {lesson.relation} group by 1")
    counts = {hour: rows for hour, rows in found if hour is not None}
    if sum(counts.values()) < 20:
        return None

    def within(start: int, length: int) -> int:
        return sum(counts.get((start + n) % 24, 0) for n in range(length))

    # Few rows leave some hours empty by chance.
    shortest = 5 if sum(counts.values()) >= 100 else 10
    empty = [(n, start) for n in range(shortest, 24) for start in range(24) if not within(start, n)]
    if empty:
        # An hour less at each end, for summer time.
        length, start = max(empty)[0] - 2, (max(empty)[1] + 1) % 24
    else:
        length, start = 6, min(range(24), key=lambda start: within(start, 6))
    end = (start + length) % 24
    test = f"{hour} >= {start} {'and' if start < end else 'or'} {hour} < {end}"
    problem = f"{field.name} is between {start}:00 and {end}:00"
    return lesson.share("arrival", problem, test, of=field.sql)


def keeps_pace(lesson: Lesson, field: Field) -> Guard | None:
    """A table's newest row is about as new as that of a table that it is joined to."""
    table = lesson.table
    related = [f.parent[0] for f in table.fields if f.parent] + [t for t, _ in table.children]
    for other in related:
        if other is not table and other.clock and field is table.clock:
            theirs = f"(select max({other.clock.value})::date from {place(other)})"
            delay = f"{theirs} - max({field.value})::date"
            (usual,) = lesson.ask(delay)
            if usual is not None and abs(usual) <= 3:
                most = max(0, usual) + _LEAST_DELAY + 4
                name = other.short_name
                problem = f"the newest {field.name} is over {most} days behind that of {name}"
                return lesson.guard("arrival", problem, f"{delay} > {most}")
    return None


def is_fresh(lesson: Lesson, field: Field) -> Guard | None:
    """Only for a table that is being loaded: its newest row is from about now."""
    counts = days(lesson.query, lesson.relation, field)
    age = f"current_date - max({field.value})::date"
    (now,), gap = lesson.ask(age), _usual_gap(counts)
    if not counts or now is None or not -1 <= now <= gap + 1:
        return None
    most = max(_LEAST_DELAY, 3 * gap)
    return lesson.guard(
        "arrival", f"the newest {field.name} is over {most} days old", f"{age} > {most}"
    )


def never_goes_back(lesson: Lesson, field: Field) -> Guard | None:
    """All that can be said of data that is not being loaded. Later data passes."""
    counts = days(lesson.query, lesson.relation, field)
    if not counts:
        return None
    floor = counts[-1][0] - timedelta(min(20, 2 * _usual_gap(counts)))
    problem = f"the newest {field.name} has gone back to before {floor}"
    return lesson.guard("arrival", problem, f"max({field.value}) < date '{floor}'")


def _daily(lesson: Lesson, field: Field) -> str:
    """Each day's rows as `n`, beside the `usual` number in the weeks around it."""
    day = f"{field.value}::date"
    near = "order by day range between interval 21 day preceding and interval 21 day following"
    return (
        f"(\n    select n, median(n) over ({near}) as usual,\n"
        "        day > min(day) over () and day < max(day) over () as is_inner\n"
        f"    from (select {day} as day, count(*) as n from {lesson.own} where isfinite({day}) "
        "group by 1)\n)"
    )


def _usual_gap(counts: list[tuple[date, int]]) -> int:
    gaps = [(b - a).days for (a, _), (b, _) in pairwise(counts[-30:])]
    return math.ceil(statistics.quantiles(gaps, n=10, method="inclusive")[-1]) if gaps[1:] else 1


def _duration(hours: int) -> str:
    return f"{round(hours / 24):,} days" if abs(hours) >= 48 else f"{hours} hours"
