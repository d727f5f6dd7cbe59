"""Replay faults with real dbt, and nothing of Lineal's. It runs on dbt's Python, in the project.

Usage: dbt_judge.py DATABASE FAULTS.json VERDICTS.json
"""

import json
import shutil
import sys
from pathlib import Path

import duckdb
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

database, clean = Path(sys.argv[1]), Path(sys.argv[1] + ".clean")


def dbt(*words):
    outcome = dbtRunner().invoke(["--log-level", "none", *words])
    if outcome.exception:
        raise outcome.exception
    # dbt keeps its connection open, and with it the file that is about to be replaced.
    if connection := getattr(DuckDBConnectionManager._ENV, "conn", None):
        connection.close()
    DuckDBConnectionManager._ENV = None
    return [(str(result.status), result.node) for result in outcome.result.results]


def contents(nodes):
    found = {}
    with duckdb.connect(str(database)) as connection:
        for node in nodes:
            try:
                table = connection.sql(f"from {node.relation_name}")
                columns = sorted(zip(table.columns, map(str, table.types), strict=True))
                cells = (
                    f'round("{name}", 6)::varchar' if type == "DOUBLE" else f'"{name}"::varchar'
                    for name, type in ((name.replace('"', '""'), type) for name, type in columns)
                )
                rows = columns, sorted(table.select(", ".join(cells)).fetchall(), key=repr)
            except duckdb.Error:
                rows = None
            found[f"{node.database}.{node.schema}.{node.alias}"] = rows
    return found


def named(results, *statuses):
    return {node.name for status, node in results if status in statuses}


models = [node for _, node in dbt("run", "--full-refresh") if node.resource_type == "model"]
before, tested = contents(models), dbt("test")
shutil.copyfile(database, clean)
verdicts = []
for statements in json.loads(Path(sys.argv[2]).read_text()):
    shutil.copyfile(clean, database)
    with duckdb.connect(str(database)) as connection:
        for sql in statements:
            connection.execute(sql)
    crashed = named(dbt("run", "--full-refresh"), "error")
    changed = sorted(name for name, rows in contents(models).items() if rows != before[name])
    results = [] if crashed else dbt("test")
    failed = named(results, "fail", "error") - named(tested, "fail", "error")
    warned = named(results, "warn") - named(tested, "warn")
    found = {"crashed": crashed, "caught": failed, "warned": warned, "missed": changed}
    verdict = next((name for name, evidence in found.items() if evidence), "harmless")
    verdicts.append({"verdict": verdict, "observed": changed, "failed": sorted(failed)})
shutil.move(clean, database)
Path(sys.argv[3]).write_text(json.dumps(verdicts))
