"""One small file of each kind that Lineal reads, and what a folder of them gives."""

import json
from datetime import UTC, datetime

import hop_files as hop
from datahub_stand_in import entities as hub
from hop_runs import HopRun

from lineal import Workspace

_RUN = HopRun("load.hpl", datetime(2026, 3, 14, 9, tzinfo=UTC), id="0b9e2a52-5d0e-4c57-9a0c-7d3f1c2e4b11")  # fmt: skip
_CAFÉS, _TILLS = hub.dataset("hub.s.cafés"), hub.dataset("hub.s.tills")
_SCRIPT = "var t = a.trim()\nif (b > 1) { x = t + 'é'; } // c"
_CYPHER = "MATCH (p:Person {id: $a})-[:KNOWS*1..2]->(q) MERGE (c:Café {n: q.name}) SET c.b = $b RETURN c.n AS n"


def _json(document):
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _event(type, time):
    origin = {"namespace": "pg://db", "name": "e.s.cafés", "field": "a"}
    facets = {
        "schema": {"fields": [{"name": "b", "type": "int"}]},
        "columnLineage": {"fields": {"b": {"inputFields": [origin]}}},
    }
    return {
        "eventType": type,
        "eventTime": time,
        "producer": "urn:sample",
        "run": {"runId": "5f0c1f0e-8a55-4b0b-8f43-0d6f3b7f2a10"},
        "job": {"namespace": "etl", "name": "load", "facets": {"sql": {"query": "select 1"}}},
        "inputs": [{"namespace": "pg://db", "name": "e.s.cafés"}],
        "outputs": [{"namespace": "pg://db", "name": "e.s.tills", "facets": facets}],
    }


def _proposal(urn, name, value, change="UPSERT"):
    kind = {"entityType": "dataset", "entityUrn": urn, "changeType": change}
    return kind | {"aspectName": name, "aspect": {"json": value}}


def _model(name, sql, *parents):
    return {
        "unique_id": f"model.m.{name}",
        "resource_type": "model",
        "name": name,
        "package_name": "m",
        "original_file_path": f"models/{name}.sql",
        "database": "m",
        "schema": "main",
        "config": {"materialized": "table", "meta": {"owner": "zoë@example.com"}},
        "columns": {"a": {"name": "a", "tags": ["pii"]}},
        "raw_code": sql,
        "compiled_code": sql,
        "depends_on": {"nodes": [f"model.m.{parent}" for parent in parents]},
    }


_EVENTS = [_event("START", "2026-03-14T09:00:00Z"), _event("COMPLETE", "2026-03-14T09:05:00Z")]
_MODELS = [_model("one", "select 1 as a"), _model("two", "select a from m.main.one", "one")]
_PATCH = [{"op": "add", "path": "/tags/urn:li:tag:pii", "value": {"tag": "urn:li:tag:pii"}}]
_SCHEMA = "https://schemas.getdbt.com/dbt/manifest/v12.json"
_CELL = ["df = spark.table('nb.cafés')\n", "df.write.saveAsTable('nb.from_jupyter')"]

# Each is a file, and then any others that it needs beside it.
SAMPLES = {
    "sql": {
        "load.sql": "-- Cafés\ncreate temp table t as select id, sum(n) as n from raw.cafés group by id;\n"
        "create table mart.sales as\nwith c as (select * from t) select c.id, n * 2 as n from c;\n"
    },
    "python": {
        "load.py": "# Databricks notebook source\nfor name in ['cafés', 'tills']:\n"
        "    spark.table(f'py.{name}').write.saveAsTable('py.all')\n\n# COMMAND ----------\n\n"
        "# MAGIC %sql\n# MAGIC insert into py.sums select a from py.all\n"
    },
    "sql notebook": {
        "sums.sql": "-- Databricks notebook source\ncreate widget text s default 'nb';\n\n"
        "-- COMMAND ----------\n\ncreate table ${s}.sums as select a from nb.cafés\n"
    },
    "jupyter": {
        "look.ipynb": _json({"cells": [{"cell_type": "code", "source": _CELL}], "nbformat": 4})
    },
    "bundle": {
        "databricks.yml": "bundle:\n  name: cafés\nvariables:\n  s: {default: job}\nresources:\n  jobs:\n"
        "    nightly:\n      name: Cafés ${var.s}\n      tasks:\n        - task_key: one\n"
        "          spark_python_task: {python_file: task.py}\n",
        "task.py": "spark.sql('insert into job.b select * from job.a')\n",
    },
    "job": {
        "job.json": _json(
            {"name": "Cafés", "tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/Shared/a"}}]}
        )
    },
    "config": {
        "lineal.toml": '[recovery]\ntimeout = "90s"\n\n[assets."ml.cafés"]\nkind = "ml_model"\n'
        'owner = "zoë@example.com"\nneeds = ["raw.tills"]\nretries = 2\n'
        'http = { url = "https://example.com/run", every = "5s" }\n'
    },
    "manifest": {
        "manifest.json": _json(
            {
                "metadata": {"dbt_schema_version": _SCHEMA, "project_name": "m", "adapter_type": "duckdb"},
                "nodes": {one["unique_id"]: one for one in _MODELS},
            }
        )
    },
    "events": {"events.json": _json(_EVENTS)},
    "event lines": {
        "events.jsonl": "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in _EVENTS)
    },
    "datahub": {
        "hub.json": _json(
            [
                _proposal(_CAFÉS, "schemaMetadata", hub.schema(a="int")),
                _proposal(_TILLS, "upstreamLineage", hub.upstreams(_CAFÉS, flows=[hub.flow([hub.field(_CAFÉS, "a")], [hub.field(_TILLS, "b")])])),
                _proposal(_TILLS, "globalTags", _PATCH, "PATCH"),
            ]
        )
    },
    "pipeline": {
        "load.hpl": hop.pipeline(
            hop.query("select a, b from ${FROM}"),
            hop.box("JS", "ScriptValueMod", jsScripts={"jsScript": {"jsScript_type": 0, "jsScript_script": _SCRIPT}}, fields=hop.fields("x")),
            hop.insert("hop_tills"),
            hop.box("Graph", "Neo4jCypherOutput", connection="graph", cypher=_CYPHER),
            parameters={"FROM": "hop_cafés"},
        ),
        **hop.rdbms(),
        **hop.NEO4J,
    },
    "kettle job": {
        "night.kjb": hop.workflow(hop.box("Cafés", "SQL", connection="db", sql="insert into k.b select * from k.a"), kettle=True)
    },
    "hop metadata": {
        **hop.rdbms(databaseName="shop"),
        "copy.hpl": hop.pipeline(hop.query("select a from copied"), hop.insert("copy")),
        "project-config.json": _json({"config": {"variables": []}}),
    },
    "hop log": {"hop.log": HopRun("cafés.hpl", _RUN.started, "failed").log()},
    "hop record": {
        "run.json": _json({"execution": _RUN._execution(), "executionState": _RUN._state()})
    },
    "mondrian": {
        "shop.xml": '<?xml version="1.0" encoding="UTF-8"?>\n<Schema name="Shop">\n<Cube name="Cafés">\n'
        '<Table name="sales" schema="cube"/>\n<Measure name="Revenue" column="amount" aggregator="sum"/>\n'
        '<CalculatedMember name="Twice" dimension="Measures" formula="[Measures].[Revenue] * 2"/>\n'
        "</Cube>\n</Schema>\n"
    },
    "usage": {
        "views.csv": "report,user,place,time,views\nsales,ann,Oslo,2026-03-14 09:00:00,1200\n"
        "sales,Zoë,Köln,2026-03-25 08:00:00,3\n"
    },
    "table lineage": {
        "table_lineage.csv": "entity_type,entity_id,source_table_full_name,target_table_full_name,created_by,event_time\n"
        "JOB,4107,c.s.cafés,c.s.tills,zoë@example.com,2026-03-14 05:00:12\n"
        "JOB,4107,c.s.tills,c.s.sums,ann@example.com,2026-03-25 05:03:40\n"
    },
    "codeowners": {
        "CODEOWNERS": "# Cafés\n*.sql @shop/data zoë@example.com\n[Docs] @ann\n/docs/**/x\\ y/*\n",
        "owned.sql": "create table owned as select 1 as a",
        ".git/config": "",
    },
    "mapping": {
        "mapping.csv": "old,new,status\nold.cafés,main.new.cafés,moved\nold.tills,main.new.tills,planned\n",
        "old.sql": "create table old.tills as select * from old.cafés",
    },
}  # fmt: skip


def write(root, files):
    for name, text in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def read_back(root, file):
    """What is known after a scan, with `FILE` for the name of `file`."""
    with Workspace(root) as workspace:
        workspace.scan()
        graph = workspace.export()
        with workspace._graph() as reader:
            usage = reader.usage([asset.id for asset in graph.assets])
        with workspace._store().reading() as connection:
            events = connection.exec_driver_sql("select body from events").scalars().all()
        is_mapping = file.lower().startswith("mapping")
        moves = (
            workspace.export_migration(workspace.migrate(mapping=file), "csv")
            if is_mapping
            else b""
        )
    known = [
        *(
            f"{a.kind} {a.name} {a.owners} {a.tags} {[c.name for c in a.columns]}"
            for a in graph.assets
        ),
        *(f"{e.source} {e.kind} {e.target}" for e in graph.edges),
        *(f"{e.source}.{e.source_column} {e.target}.{e.target_column}" for e in graph.column_edges),
        *(f"finding {one.code}: {one.message}" for one in graph.findings),
        *(f"{u.user} {u.place} {u.times} {u.first} {u.last}" for u in usage),
        *events,
        *moves.decode().splitlines(),
    ]
    return sorted(line.replace(file, "FILE") for line in known)
