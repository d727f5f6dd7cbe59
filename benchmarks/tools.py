"""Each tool's column lineage, behind one interface. This runs in that tool's own environment.

A job is {"dialect", "sql", "schema": {table: {column: type}}}. A tool takes a job, prepares its
schema, and returns a function that gives {output column: [table.column]}. Only that is timed.

Usage: python tools.py NAME. It reads lists of jobs as JSON lines, and answers each.
"""

import json
import logging
import os
import sys
import time
import warnings
from functools import cache


def parse_alone(job):
    import sqlglot

    return lambda: sqlglot.parse_one(job["sql"], job["dialect"]) and {}


def lineal(job):
    from lineal.model.assets import Schema
    from lineal.sql.columns.estate import Estate
    from lineal.sql.scripts import read_script

    schemas = {
        tuple(table.split(".")): Schema(tuple(columns), tuple(columns.values()), True)
        for table, columns in job["schema"].items()
    }

    class Known:
        def table(self, name):
            return schemas.get(tuple(map(str.lower, name)), Schema())

        def file(self, path, script):
            return Schema()

    def run():
        (resolution,) = Estate(Known(), str).resolve([read_script(job["sql"], "", job["dialect"])])
        found = {}
        for place, column, target, direct, *_ in (k for s in resolution.links for k in s.links):
            if direct:
                found.setdefault(target, []).append(f"{place[-1]}.{column}")
        return found

    return run


def sqlglot_lineage(job):
    """It takes only a query, so the names of the statement's columns are worked out for it."""
    import sqlglot
    from sqlglot import exp
    from sqlglot.lineage import lineage

    schema, dialect = _sqlglot_schema(json.dumps(job["schema"]), job["dialect"]), job["dialect"]

    def run():
        tree = sqlglot.parse_one(job["sql"], dialect)
        query = tree if isinstance(tree, exp.Query) else tree.expression
        nodes = lineage(None, query, schema=schema, dialect=dialect, trim_selects=False, copy=False)
        names = [name.name for name in tree.this.expressions] if query is not tree else []
        if not names and isinstance(tree, exp.Insert) and not tree.args.get("by_name"):
            names = list(job["schema"][exp.table_name(tree.this).lower()])
        return {
            name: [
                f"{leaf.source.name}.{leaf.name.rpartition('.')[2]}"
                for leaf in node.walk()
                if isinstance(leaf.source, exp.Table)
            ]
            for name, node in zip(names or nodes, nodes.values(), strict=False)
        }

    return run


@cache
def _sqlglot_schema(tables, dialect):
    from sqlglot.schema import MappingSchema

    schema = MappingSchema(dialect=dialect)
    for table, columns in json.loads(tables).items():
        schema.add_table(table, columns)
    return schema


def polyglot_sql(job):
    import polyglot_sql

    tables = [
        {
            "name": table.rpartition(".")[2],
            "schema": table.rpartition(".")[0] or None,
            "columns": [{"name": name, "type": type} for name, type in columns.items()],
        }
        for table, columns in job["schema"].items()
    ]
    options = {
        "producer": "benchmark",
        "datasetNamespace": "n",
        "outputDataset": {"namespace": "n", "name": "m.t"},
        "dialect": {"postgres": "postgresql"}.get(job["dialect"], job["dialect"]),
        "schema": {"tables": tables},
    }

    def run():
        fields = polyglot_sql.openlineage_column_lineage(job["sql"], options)["facet"]["fields"]
        return {
            name: [
                f"{source['name']}.{source['field']}"
                for source in field["inputFields"]
                if any(how["type"] == "DIRECT" for how in source["transformations"])
            ]
            for name, field in fields.items()
        }

    return run


def sqllineage(job):
    from sqllineage.core.metadata.dummy import DummyMetaDataProvider
    from sqllineage.runner import LineageRunner

    columns = {t if "." in t else f"<default>.{t}": list(c) for t, c in job["schema"].items()}
    dialect = {"spark": "sparksql"}.get(job["dialect"], job["dialect"])

    def run():
        runner = LineageRunner(job["sql"], dialect, DummyMetaDataProvider(columns))
        found = {}
        for path in runner.get_column_lineage():
            found.setdefault(path[-1].raw_name, []).append(str(path[0]))
        return found

    return run


def openlineage_sql(job):
    """It takes no schema."""
    from openlineage_sql import parse

    dialects = {"tsql": "mssql", "spark": "databricks", "oracle": "generic", "trino": "generic"}
    dialect = dialects.get(job["dialect"], job["dialect"])
    return lambda: {
        one.descendant.name: [f"{s.origin and s.origin.name}.{s.name}" for s in one.lineage]
        for one in parse([job["sql"]], dialect=dialect).column_lineage
    }


def datahub(job):
    from datahub.sql_parsing.schema_resolver import SchemaResolver
    from datahub.sql_parsing.sqlglot_lineage import sqlglot_lineage

    platform = {"tsql": "mssql", "spark": "databricks"}.get(job["dialect"], job["dialect"])
    resolver = SchemaResolver(platform=platform)
    for table, columns in job["schema"].items():
        urn = f"urn:li:dataset:(urn:li:dataPlatform:{platform},{table},PROD)"
        resolver.add_raw_schema_info(urn, columns)

    def run():
        result = sqlglot_lineage(job["sql"], resolver)
        return {
            one.downstream.column: [f"{s.table.split(',')[1]}.{s.column}" for s in one.upstreams]
            for one in result.column_lineage or ()
        }

    return run


def answer(tool, jobs):
    """A statement on which the tool fails gets None."""
    runs, results = [tool(job) for job in jobs], []
    started = time.perf_counter()
    for run in runs:
        try:
            results.append(run())
        except KeyboardInterrupt:
            raise
        except BaseException:  # A panic in Rust is no Exception.
            results.append(None)
    return {"seconds": time.perf_counter() - started, "results": results}


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for line in sys.stdin:
        print(json.dumps(answer(globals()[sys.argv[1]], json.loads(line))), flush=True)
