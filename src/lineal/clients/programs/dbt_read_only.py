"""dbt's command line, with the DuckDB file opened read-only.

Even `dbt compile` opens it for writing, and runs whatever statement a macro gives to `run_query`.
"""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    from lineal.clients.programs import gate, relay
else:
    import gate
    import relay


class ReadOnly:
    """A statement that would write is passed over, unless it writes a temporary table."""

    def open(self, path: str, config: dict[str, Any]) -> None:
        self.connection = relay.connect(path, read_only=path != ":memory:", config=config)

    def run(self, sql: str, bindings: Any = None) -> relay.Result:
        result = relay.Result([])
        for statement in gate.statements_in(sql):
            result, text = relay.Result([]), statement.sql
            if statement.kind == gate.ATTACH:
                other = gate.Attachment.of(statement)
                is_new = other.is_local and not os.path.exists(other.location)  # noqa: PTH110
                text = other.sql(":memory:") if is_new else other.sql(other.location, "read_only")
                if is_new and not other.alias:
                    continue
            elif statement.kind not in (gate.READ, gate.WRITE, gate.SESSION):
                continue
            try:
                result = relay.execute(self.connection, text, bindings)
            except duckdb.Error as error:
                if "read-only mode" not in str(error):
                    raise
        return result


if __name__ == "__main__":
    # Python put this folder first on the path, where it could hide a module of the project's.
    del sys.path[0]
    relay.redirect(ReadOnly())

    from dbt.cli.main import cli

    cli(prog_name="dbt")
