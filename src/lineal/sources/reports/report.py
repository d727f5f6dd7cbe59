"""Join a report's queries to the fields that it shows."""

import posixpath
from dataclasses import replace

from lineal.model.assets import Asset, Column, Origin
from lineal.model.names import Ref, path_ref
from lineal.model.secrets import scrub
from lineal.sources.draft import Use
from lineal.sources.reports.bundles import Bundle, Part
from lineal.sources.reports.queries import Neighbours, Queries, Result, queries_in
from lineal.sources.reports.reading import Reading


def report_named(file: str, name: str) -> Asset:
    return Asset(path_ref(file), name, "report", Origin(file), defined=True)


def add_report(report: Asset, bundle: Bundle, reading: Reading, neighbours: Neighbours) -> None:
    parts, title = bundle.parts(), bundle.about("title")
    fields = _Fields(parts, Queries(bundle, reading, neighbours), reading)
    shown: dict[str, list[Use]] = {}
    for part in parts:
        for name, uses in fields.shown_by(part).items():
            shown.setdefault(name, []).extend(uses)
    for name, uses in shown.items():
        reading.draft.feed(uses, report.id, name, reading.origin)
    # A column that is selected and not shown still breaks the query when it goes.
    seen = {use[:2] for uses in shown.values() for use in uses if use.direct}
    for result in fields.results.values():
        unseen = (use for use in result.needs if not (use.direct and use[:2] in seen))
        reading.draft.feed(unseen, report.id, None, reading.origin)
    base = posixpath.basename(report.name)
    called = dict.fromkeys(filter(None, (report.name, base, posixpath.splitext(base)[0], title)))
    described = replace(
        report,
        aliases=tuple(Ref("report", (one,), exact=True) for one in called),
        columns=tuple(map(Column, shown)),
        description=scrub(": ".join(filter(None, (title, bundle.about("description"))))),
    )
    reading.draft.add(described)


class _Fields:
    """`results` has every query, by its part's folder and its name: a formula may choose any."""

    def __init__(self, parts: list[Part], queries: Queries, reading: Reading) -> None:
        self._parts, self._queries, self._reading = parts, queries, reading
        self.results = {
            (part.folder, name): queries.trace(name, source, query, part.folder)
            for part in parts
            for name, source, query in queries_in(part)
        }
        self._own = {part.folder: self._result(part) for part in parts}

    def shown_by(self, part: Part) -> dict[str, list[Use]]:
        """With no field in its layout, it is laid out when it runs, from all of its query."""
        result = self._own[part.folder]
        if not part.shown:
            for table in result.starred:
                self._reading.draft.feed(
                    [Use(table)], self._reading.asset or "", None, self._reading.origin
                )
        found = {name: self._uses(part, name, set()) for name in part.shown or result.columns}
        return {name: uses for name, uses in found.items() if uses is not None}

    def _around(self, part: Part) -> list[Part]:
        """Itself, and then the parts that it is in."""
        return [one for one in reversed(self._parts) if part.folder.startswith(one.folder)]

    def _result(self, part: Part) -> Result:
        if not part.query:
            own = [result for key, result in self.results.items() if key[0] == part.folder]
            return own[0] if len(own) == 1 else Result()
        for outer in self._around(part):
            if found := self.results.get((outer.folder, part.query)):
                return found
        for outer in self._around(part):
            for source in outer.sources:
                if source.tag.startswith(("direct-", "simple-")):
                    found = self._queries.trace(part.query, source, None, outer.folder)
                    return self.results.setdefault((part.folder, part.query), found)
        if any(outer.sources for outer in self._around(part)):
            self._reading.doubt(f"No data source of the report has the query {part.query[:80]}.")
        return Result()

    def _uses(self, part: Part, name: str, seen: set[str]) -> list[Use] | None:
        """None for what is no data, such as a parameter or the number of the page."""
        if name in part.functions and name not in seen:
            seen.add(name)
            inner = (self._uses(part, one, seen) for one in part.functions[name] if one)
            return [use for uses in inner for use in uses or ()] or None
        if name in seen and name not in self._own[part.folder].columns:
            return None
        if name in part.handed and (outer := self._around(part)[1:]):
            return self._uses(outer[0], part.handed[name], set())
        return self._own[part.folder].uses_of(name)
