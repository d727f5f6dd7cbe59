"""Find the tables and files that models read without `ref` or `source`."""

import json
from pathlib import Path

from lineal.clients.dbt.manifest import Node
from lineal.model.errors import InputError
from lineal.model.names import Name
from lineal.model.secrets import scrub
from lineal.model.stamps import digest
from lineal.sql.reads import reads_of
from lineal.sql.statements import dialect_named, parse_script


class CompiledReads:
    """What each model's compiled SQL reads.

    The answers are kept in `cache`, which spares parsing, and gives a model that cannot be compiled
    during an incident the edges that it had when it last could.
    """

    def __init__(self, adapter: str, cache: Path | None) -> None:
        self._cache = cache
        try:
            self._dialect = dialect_named(adapter)
        except InputError:
            self._dialect = ""
        try:
            self._old = json.loads(cache.read_text()) if cache else {}
        except (OSError, ValueError):
            self._old = {}
        self._new: dict[str, object] = {}

    def of(self, node: Node) -> tuple[list[Name], list[str]]:
        raw, compiled = digest(node.raw_code), digest(node.compiled_code)
        entry = self._old.get(node.unique_id)
        if not entry or entry["raw"] != raw or (node.compiled_code and entry["sql"] != compiled):
            entry = {"raw": raw, "sql": compiled, "tables": [], "files": []}
            code = node.compiled_code if node.language == "sql" else None
            for statement in parse_script(code or "", self._dialect):
                if statement.tree is not None:
                    reads = reads_of(statement.tree)
                    entry["tables"] += reads.tables
                    entry["files"] += map(scrub, reads.files)
        self._new[node.unique_id] = entry
        return [tuple(name) for name in entry["tables"]], entry["files"]

    def save(self) -> None:
        if self._cache:
            self._cache.write_text(json.dumps(self._new))
