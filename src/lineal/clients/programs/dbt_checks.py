"""Run some of a project's dbt tests, in such a way that nothing is written to its warehouse."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineal.clients.programs.wire import Wire, sibling
else:
    from wire import Wire, sibling

_TAG = "lineal_check"


def main() -> None:
    wire = Wire()
    start = wire.receive()
    if start["is_duckdb"]:
        sibling("relay").redirect(sibling("dbt_read_only").ReadOnly())

    from dbt.cli.main import dbtRunner

    parsed = dbtRunner().invoke(["parse", *start["arguments"]])
    if not parsed.success:
        wire.reply(start, error=str(parsed.exception))
        return
    manifest, wanted = parsed.result, set(start["nodes"])
    for id, node in list(manifest.nodes.items()):
        if id in wanted:
            node.tags.append(_TAG)
            node.config.store_failures, node.config.store_failures_as = False, "ephemeral"
        elif node.resource_type == "operation" and not start["is_duckdb"]:
            # Only on DuckDB can a hook's settings be told from its writes.
            del manifest.nodes[id]
    selection = ["--select", f"tag:{_TAG}", "--indirect-selection", "empty"]
    done = itertools.count(1)

    def on_event(event: Any) -> None:
        if event.info.name == "LogTestResult":
            wire.progress(next(done))

    runner = dbtRunner(manifest=manifest, callbacks=[on_event])
    outcome = runner.invoke(["test", *start["arguments"], *selection])
    if outcome.exception:
        wire.reply(start, error=str(outcome.exception))
        return
    results = outcome.result.results
    wire.reply(start, results={r.node.unique_id: [str(r.status), r.message or ""] for r in results})


if __name__ == "__main__":
    main()
