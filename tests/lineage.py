"""Make OpenLineage events and rows of lineage_events, and look at the graph that they give."""

import json
from datetime import UTC, datetime, timedelta

from hypothesis import strategies as st

DB = "postgres://db:5432"
BASE = datetime(2026, 3, 1, tzinfo=UTC)


def at(minute):
    return (BASE + timedelta(minutes=minute)).isoformat()


def dataset(name, namespace=DB, **facets):
    return (
        name if isinstance(name, dict) else {"namespace": namespace, "name": name, "facets": facets}
    )


def event(job, run, kind="COMPLETE", minute=0, reads=(), writes=(), run_facets=None, **facets):
    """With no `run`, a job event."""
    made = {
        "eventTime": at(minute),
        "producer": "https://example.com/tests",
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json",
        "job": {"namespace": "etl", "name": job, "facets": facets},
        "inputs": list(map(dataset, reads)),
        "outputs": list(map(dataset, writes)),
    }
    return made | (
        {"eventType": kind, "run": {"runId": run, "facets": run_facets or {}}} if run else {}
    )


def about(one, minute=0):
    return {"eventTime": at(minute), "dataset": dataset(one)}


def schema(*names):
    return {"fields": [{"name": name, "type": "int"} for name in names]}


def field(name, namespace=DB, *ways):
    table, _, column = name.rpartition(".")
    return {"namespace": namespace, "name": table, "field": column, "transformations": list(ways)}


def columns(**sources):
    return {
        "fields": {
            to: {"inputFields": [field(one) if isinstance(one, str) else one]}
            for to, one in sources.items()
        }
    }


def change(kind, old=None):
    return {"lifecycleStateChange": kind} | ({"previousIdentifier": dataset(old)} if old else {})


def lines(events):
    return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in events)


def take(folder, *events):
    assert folder.workspace.ingest(events).rejected == ()


def names(folder, kind=None):
    return [asset.name for asset in folder.workspace.ls(kind=kind)]


def row(output, input=None, **columns):
    return {
        "event_id": f"{input}>{output}",
        "actor": "loader",
        "operation": "append",
        "input_table": input,
        "output_table": output,
        "ts_micros": 1_700_000_000_000_000,
        **columns,
    }


TABLES = st.sampled_from(["s.a", "s.b", "S.B", "db.s.a", "s.c", "c"])
FACETS = st.fixed_dictionaries(
    {},
    optional={
        "schema": st.sampled_from(
            [schema("x"), schema("x", "y"), {"_deleted": True}, {"fields": 3}]
        ),
        "ownership": st.sampled_from([{"owners": [{"name": name}]} for name in "pq"]),
        "symlinks": TABLES.map(lambda name: {"identifiers": [dataset(name)]}),
        "columnLineage": TABLES.map(lambda name: columns(x=f"{name}.x")),
        "lifecycleStateChange": st.builds(
            change, st.sampled_from(["DROP", "RENAME", "CREATE"]), TABLES
        ),
    },
)
DATASETS = st.builds(
    lambda name, space, facets: dataset(name, space, **facets),
    TABLES,
    st.sampled_from([DB, DB, "s3://lake"]),
    FACETS,
)
MINUTES = st.integers(0, 3)
EVENTS = st.builds(about, DATASETS, MINUTES) | st.builds(
    lambda *parts, sql: event(*parts, **({"sql": {"query": sql}} if sql else {})),
    st.sampled_from("jk"),
    st.sampled_from(["1", "2", "3", None]),
    st.sampled_from(["START", "COMPLETE", "COMPLETE", "FAIL", "OTHER"]),
    MINUTES,
    st.lists(DATASETS, max_size=2),
    st.lists(DATASETS, max_size=2),
    sql=st.sampled_from(
        [None, None, "select * from s.a", "insert into s.c select x, y from s.a, s.b"]
    ),
)
