"""Turn an assertion into a query of its table, whose rows are failures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lineal.clients.datahub.urns import column_of, parse
from lineal.config import variables_in
from lineal.model.assets import Column
from lineal.model.names import Name
from lineal.model.recipes import THIS
from lineal.model.words import some, span
from lineal.sources.datahub.conditions import UnrunnableError, condition, number
from lineal.sources.datahub.queries import row_filter, value_query
from lineal.warehouses.tables import quoted

Rule = Mapping[str, Any]

_COUNTS = {
    "UNIQUE": "count(distinct {0})",
    "NULL": "(count(*) - count({0}))",
    "NEGATIVE": "count(*) filter (where {0} < 0)",
    "ZERO": "count(*) filter (where {0} = 0)",
    "EMPTY": "count(*) filter (where cast({0} as text) = '')",
}
_UNIQUE_SHARE = "1.0 * count(distinct {0}) / nullif(count({0}), 0)"
_METRICS = {
    **{f"{name}_COUNT": sql for name, sql in _COUNTS.items()},
    **{f"{n}_PERCENTAGE": f"100.0 * {sql} / nullif(count(*), 0)" for n, sql in _COUNTS.items()},
    "UNIQUE_PROPORTION": _UNIQUE_SHARE,
    "UNIQUE_PROPOTION": _UNIQUE_SHARE,  # DataHub has both spellings.
    "NULL_PROPORTION": "1.0 * (count(*) - count({0})) / nullif(count(*), 0)",
    "MIN": "min({0})",
    "MAX": "max({0})",
    "SUM": "sum({0})",
    "MEAN": "avg({0})",
    "MEDIAN": "percentile_cont(0.5) within group (order by {0})",
    "STDDEV": "stddev_samp({0})",
    "MIN_LENGTH": "min(length(cast({0} as text)))",
    "MAX_LENGTH": "max(length(cast({0} as text)))",
}
_DAY = 86_400
_SECONDS = {"SECOND": 1, "MINUTE": 60, "HOUR": 3_600, "DAY": _DAY, "WEEK": 7 * _DAY} | {
    "MONTH": 31 * _DAY,
    "QUARTER": 92 * _DAY,
    "YEAR": 366 * _DAY,
}
# What a column is called that says when its row was written, the most telling first.
_WRITTEN = ("loaded|synced|ingested|load_", "updated|modified", "inserted|created")
_EARLIER = "it compares with an earlier run, which only DataHub has"
# Options of Great Expectations that DataHub's own fields do not reflect.
_NATIVE = ("row_condition", "strict_min", "strict_max", "parse_strings_as_datetimes")
_UNSET = ("", "false", "none", "null")


class Query(NamedTuple):
    """With an `age`, `sql` gives the time of the newest row, which may be that many seconds ago."""

    sql: str
    claim: str
    reads: Sequence[Name] = ()
    age: float = 0


@dataclass(frozen=True, slots=True)
class Table:
    """`dialect` is that of its platform, and `engine` that of the warehouse that runs the query."""

    columns: Sequence[Column]
    dialect: str
    engine: str

    def query(self, info: Rule) -> Query:
        """Of an `assertionInfo`. Raises UnrunnableError."""
        ways = {
            "sqlAssertion": self._sql,
            "fieldAssertion": self._field,
            "volumeAssertion": self._volume,
            "freshnessAssertion": self._freshness,
            "datasetAssertion": self._expectation,
        }
        try:
            if (key := next((key for key in ways if key in info), None)) is None:
                kind = info.get("customAssertion", {}).get("type") or info["type"]
                raise UnrunnableError(f"an assertion of type {kind} has no query that can be run")
            query = ways[key](info[key])
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise UnrunnableError(f"it is not whole ({error})") from None
        if variables_in(query.sql) or query.sql.count(THIS) != (key != "sqlAssertion"):
            raise UnrunnableError("it holds text that would be taken for a variable")
        return query

    def _sql(self, rule: Rule) -> Query:
        if rule["type"] != "METRIC":
            raise UnrunnableError(_EARLIER)
        sql, reads = value_query(rule["statement"], self.dialect, self.engine)
        return self._measured(f"select ({sql})", "its query", rule)._replace(reads=reads)

    def _volume(self, rule: Rule) -> Query:
        if rule["type"] != "ROW_COUNT_TOTAL":
            raise UnrunnableError(_EARLIER)
        return self._counted(self._rows(rule), rule["rowCountTotal"])

    def _field(self, rule: Rule) -> Query:
        if rule["type"] == "FIELD_METRIC":
            own = rule["fieldMetricAssertion"]
            return self._metric(self._rows(rule), own["field"]["path"], own["metric"], own)
        own = rule["fieldValuesAssertion"]
        return self._values(self._rows(rule), own["field"]["path"], own)

    def _expectation(self, rule: Rule) -> Query:
        """The older kind, which Great Expectations writes."""
        native, aggregation = rule.get("nativeParameters") or {}, rule.get("aggregation")
        if option := next((k for k in _NATIVE if str(native.get(k)).lower() not in _UNSET), ""):
            raise UnrunnableError(f"only the tool that made it knows its option {option}")
        if aggregation == "ROW_COUNT":
            return self._counted(self._rows({}), rule)
        if rule["scope"] != "DATASET_COLUMN" or len(rule.get("fields") or ()) != 1:
            raise UnrunnableError("it is about neither one column nor the number of rows")
        path = parse(rule["fields"][0]).name
        if aggregation not in (None, "IDENTITY"):
            return self._metric(self._rows({}), path, aggregation, rule)
        mostly = 1 if str(native.get("mostly")).lower() in _UNSET else number(native["mostly"])
        threshold = {"type": "PERCENTAGE", "value": round(100 - 100 * float(mostly), 6)}
        # Its share is of the values, unless it is about nulls.
        counted = "*" if rule["operator"].endswith("NULL") else self._column(path)
        return self._values(self._rows({}), path, {**rule, "failThreshold": threshold}, counted)

    def _freshness(self, rule: Rule) -> Query:
        """DataHub does not say by which column, so it takes one whose name or being alone does."""
        if rule["type"] != "DATASET_CHANGE" or rule["schedule"]["type"] != "FIXED_INTERVAL":
            raise UnrunnableError("it goes by a job's runs or by a schedule, not by a fixed age")
        interval = rule["schedule"]["fixedInterval"]
        age = _SECONDS[interval["unit"]] * max(1, int(interval.get("multiple", 1)))
        times = [c.name for c in self.columns if re.match("(?i)timestamp|datetime", c.type or "")]
        called = ([name for name in times if re.search(word, name, re.I)] for word in _WRITTEN)
        found = next(filter(None, called), times)
        if len(found) != 1:
            which = f"any of {some(found)} could tell" if found else "no timestamp column tells"
            raise UnrunnableError(f"{which} when it changed; give it `freshness` in lineal.toml")
        sql = f"select max({self._column(found[0])}) from {self._rows(rule)}"
        return Query(sql, f"newest {found[0]} within {span(age)}", age=age)

    def _counted(self, rows: str, rule: Rule) -> Query:
        return self._measured(f"select count(*) from {rows}", "row count", rule)

    def _metric(self, rows: str, path: str, metric: str, rule: Rule) -> Query:
        if metric not in _METRICS:
            raise UnrunnableError(f"only the tool that made it knows its metric, {metric}")
        # With no rows it has no minimum that could be wrong. With only nulls, it has lost it.
        sql = f"select {_METRICS[metric].format(self._column(path))} from {rows}"
        sql += "" if metric.endswith("_COUNT") else " having count(*) > 0"
        what = f"{metric.lower().replace('_', ' ')} of {column_of(path)}"
        return self._measured(sql, what, rule, is_number=metric not in ("MIN", "MAX"))

    def _measured(self, sql: str, what: str, rule: Rule, *, is_number: bool = True) -> Query:
        holds = condition("found", rule, self.engine, is_number=is_number)
        failing = f"select found from ({sql}) as m (found) where not coalesce({holds.sql}, false)"
        return Query(failing, f"{what} {holds.words}")

    def _values(self, rows: str, path: str, rule: Rule, counted: str = "*") -> Query:
        """A threshold in per cent is of what is `counted`."""
        column, what = self._column(path), column_of(path)
        if is_length := bool(rule.get("transform")):
            column, what = f"length(cast({column} as text))", f"length of {what}"
        holds = condition(column, rule, self.engine, is_number=is_length)
        spares_nulls = rule.get("excludeNulls", True) and not rule["operator"].endswith("NULL")
        wrong = f"not coalesce({holds.sql}, {'true' if spares_nulls else 'false'})"
        threshold, claim = rule.get("failThreshold") or {}, f"{what} {holds.words}"
        if not float(most := number(threshold.get("value", 0))):
            return Query(f"select * from {rows} where {wrong}", claim)
        failing = f"count(*) filter (where {wrong})"
        is_share = threshold.get("type") == "PERCENTAGE"
        limit = f"{most} * count({counted}) / 100.0" if is_share else most
        sql = f"select {failing} as failing from {rows} having {failing} > {limit}"
        return Query(sql, f"{claim}, but for {float(most):g}{'%' * is_share} of its rows")

    def _rows(self, rule: Rule) -> str:
        if not (clause := (rule.get("filter") or {}).get("sql")):
            return f"{THIS} as t"
        return f"(select * from {THIS} where {row_filter(clause, self.dialect, self.engine)}) as t"

    def _column(self, path: str) -> str:
        name, known = column_of(path), {one.name.lower(): one.name for one in self.columns}
        if "." in name and name.partition(".")[0].lower() in known:
            raise UnrunnableError(f"{name} is a field inside a column")
        if known and name.lower() not in known:
            raise UnrunnableError(f"DataHub's schema of the table has no column {name}")
        is_as_written = any(one.name == name for one in self.columns)
        return f"t.{quoted(name if is_as_written else known.get(name.lower(), name))}"
