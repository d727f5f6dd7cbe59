"""DMS tasks, as jobs that feed one database's tables from another's."""

import re
from dataclasses import dataclass

from lineal.clients.aws import Record
from lineal.graph.naming import storage_named
from lineal.model.assets import Asset, Traced
from lineal.model.errors import InputError
from lineal.model.words import some
from lineal.sources.aws.inventory import Listings, Visit
from lineal.sources.aws.mappings import Mappings, Pair, Rule, column_after, is_wild, plain
from lineal.sources.aws.resources import Resources
from lineal.sources.base import Context
from lineal.sources.database.places import Place
from lineal.sources.draft import Use


@dataclass(frozen=True, slots=True)
class _Endpoint:
    """`folder` is where the tables are, if they are files on S3."""

    place: Place
    folder: str

    @staticmethod
    def of(told: Record) -> "_Endpoint":
        """The settings of its engine may say what it does not."""
        parts = [told, *(one for one in told.values() if isinstance(one, dict))]

        def first(key: str) -> str:
            return next((str(part[key]) for part in parts if part.get(key)), "")

        engine = told.get("EngineName", "")
        place = Place.on(engine, first("ServerName"), first("Port"), first("DatabaseName"))
        path = "/".join(filter(None, (first("BucketName"), first("BucketFolder").strip("/"))))
        return _Endpoint(place, f"s3://{path}" if engine == "s3" and path else "")


def add_tasks(
    resources: Resources, visit: Visit, region: str, listed: Listings, context: Context
) -> None:
    endpoints = {one["EndpointArn"]: one for one in listed.get("Endpoints", ())}
    for task in listed["ReplicationTasks"]:
        _Task(resources, task, context).add(visit, region, endpoints)


class _Task:
    def __init__(self, resources: Resources, task: Record, context: Context) -> None:
        self._resources, self._task, self._context = resources, task, context
        self._draft, self._origin = resources.draft, resources.origin
        self._name = task["ReplicationTaskIdentifier"]
        about = "DMS task", task.get("MigrationType")
        self._id = resources.add("job", task["ReplicationTaskArn"], self._name, about=about)

    def add(self, visit: Visit, region: str, endpoints: dict[str, Record]) -> None:
        self._resources.needs(self._resources.region(region), self._id)
        told = [
            endpoints.get(self._task.get(f"{end}EndpointArn", "")) for end in ("Source", "Target")
        ]
        if not (told[0] and told[1]):
            return self._doubt("One of its endpoints is not listed, so its tables are not known.")
        source, target = self._connect(told[0]), self._connect(told[1])
        try:
            mappings = Mappings(self._task.get("TableMappings") or "")
        except ValueError:
            return self._doubt("Its table mappings cannot be read.", "unparsed")
        for pair in self._selected(visit, region, mappings, source):
            if to := mappings.target_of(pair):
                self._copy(self._table(source, pair), self._table(target, to), mappings, pair)
            else:
                self._doubt(f"An expression names the copy of {'.'.join(pair)}.")
        return None

    def _connect(self, told: Record) -> _Endpoint:
        end = _Endpoint.of(told)
        self._resources.needs(end.place.containers(self._draft, (), self._origin), self._id)
        if "SecretsManagerSecretId" in repr(told) and not end.place.host:
            self._doubt(f"The server of {told['EndpointIdentifier']} is in a secret, and not read.")
        return end

    def _selected(
        self, visit: Visit, region: str, mappings: Mappings, source: _Endpoint
    ) -> list[Pair]:
        """A wildcard stands for the tables that other sources know, or that the task has loaded."""
        pairs = {pair for rule in mappings.selections if (pair := rule.only)}
        wild = [rule for rule in mappings.selections if not rule.only]
        known = self._context.tables(source.place.namespace) if wild and source.place.host else ()
        tails = {(name[-2], name[-1]) for name in known if name[1:]}
        pairs.update(pair for pair in tails if source.place.table(pair).parts in known)
        if wild and self._task.get("Status") not in ("creating", "ready"):
            pairs.update(self._loaded(visit, region))
        if idle := [f"{r.schema}.{r.table}" for r in wild if not any(map(r.fits, pairs))]:
            self._doubt(f"No table is known that {some(idle)} selects.")
        return sorted(filter(mappings.takes, pairs))

    def _loaded(self, visit: Visit, region: str) -> list[Pair]:
        """DMS refuses this of a task in some states, which must not cost the whole scan."""
        action, key = "describe_table_statistics", "TableStatistics"
        try:
            loaded = visit.listing("dms", region, action, key, ReplicationTaskArn=self._id)
        except InputError as error:
            self._doubt(error.message, "unread")
            return []
        return [(one["SchemaName"], one["TableName"]) for one in loaded]

    def _table(self, end: _Endpoint, pair: Pair) -> Asset:
        if end.folder:
            path = storage_named("/".join((end.folder, *pair)))
            return Asset(path.ref, path.name, "path", self._origin, recorded=True)
        ref = end.place.table(pair)
        end.place.hold(self._draft, ref, self._origin)
        return Asset(ref, ref.name, "table", self._origin, recorded=True)

    def _copy(self, source: Asset, target: Asset, mappings: Mappings, pair: Pair) -> None:
        draft, origin, job = self._draft, self._origin, self._id
        rules = mappings.column_rules(pair)
        flows, traced = self._columns(source, rules)
        flows += ((Use(source.id, name, False, "filter"), None) for name in mappings.filters(pair))
        for use, column in flows:
            draft.flow(use, target.id, column, origin, "reported")
        draft.link(draft.add(source), "feeds", draft.add(target), origin, traced, job, "reported")
        draft.link(source.id, "reads", job, origin, basis="reported")
        draft.link(job, "writes", target.id, origin, basis="reported")

    def _columns(
        self, source: Asset, rules: list[Rule]
    ) -> tuple[list[tuple[Use, str | None]], Traced]:
        flows: list[tuple[Use, str | None]] = [
            (Use(source.id, name, True, rule.expression), rule.value)
            for rule in rules
            if rule.action == "add-column"
            for name in re.findall(r"\$(?!AR_[HM]_)(\w+)", rule.expression)
        ]
        rules = [rule for rule in rules if rule.action != "add-column"]
        if not rules:
            return flows, "star"
        schema = self._context.schema(source)
        named = [plain(rule.column) for rule in rules if not is_wild(rule.column)]
        after = {name: column_after(name, rules) for name in (*schema.names, *named)}
        flows += ((Use(source.id, name), to) for name, to in after.items() if to)
        unlisted = [r for r in rules if is_wild(r.column) and not r.action.startswith("convert")]
        if None in after.values() or (unlisted and not schema.complete):
            return flows, "table"
        is_all = schema.complete or any(rule.action == "include-column" for rule in rules)
        return flows, "columns" if is_all else "star"

    def _doubt(self, problem: str, code: str = "unresolved") -> None:
        self._draft.note(code, f"{self._name}: {problem}", self._id, self._origin)
