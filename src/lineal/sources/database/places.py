"""Name a database on a server, and its tables, as dbt and OpenLineage do."""

from dataclasses import dataclass, replace

from lineal.graph.hosts import container_named, host_named
from lineal.model.assets import Origin
from lineal.model.names import Name, Ref
from lineal.model.platforms import FLAT, full_name, namespace_at
from lineal.sources.draft import Draft


@dataclass(frozen=True, slots=True)
class Place:
    """Any part may be empty, and all are where a connection is known only by its name."""

    namespace: str = ""
    host: str = ""
    database: str = ""
    schema: str = ""

    @staticmethod
    def on(engine: str, host: str, port: object = None, database: str = "") -> "Place":
        return Place(namespace_at(engine, host.lower(), port), host, database)

    @property
    def platform(self) -> str:
        return self.namespace.partition("://")[0]

    @property
    def is_flat(self) -> bool:
        return self.platform in FLAT

    @property
    def dialect(self) -> str:
        """Empty if the parser has none for it."""
        from lineal.sql.text.dialects import dialect_of

        return dialect_of(self.platform)

    def table(self, name: Name, schema: str = "") -> Ref:
        """`schema` is where a bare name is, if not in the usual one."""
        parts = full_name(self.platform, name, self.database, schema or self.schema)
        return Ref(self.namespace, parts)

    def hold(self, draft: Draft, table: Ref, origin: Origin) -> None:
        """Add what a table needs: its host, database and schema."""
        above = self.containers(draft, table.parts[:-1], origin)
        if above:
            draft.link(above, "uses", table.id, origin, basis="reported")

    def containers(self, draft: Draft, parts: Name, origin: Origin) -> str:
        """Add the host, and the database and the schema in `parts`. Gives the id of the last."""
        ids = [draft.add(host_named(self.host, origin))] if self.host else []
        for length in range(1, len(parts) + 1):
            container = container_named(self.namespace, *parts[:length], origin=origin)
            if len(parts) == 1 and not self.is_flat and parts[0] != self.database:
                container = replace(container, kind="schema")
            ids.append(draft.add(container))
        draft.chain(*ids, origin=origin)
        return ids[-1] if ids else ""
