"""Load files of OpenLineage events."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta

from timing import compare, forget, lineal, python

PRODUCER = "https://example.com/scheduler/1.0"
SPEC = "https://openlineage.io/spec"
COLUMNS = [f"column_{n}" for n in range(10)]
# How many jobs there are, and how many events a run has.
CASES = {
    "runs of 1,000 jobs": (1_000, 2),
    "each run, of two events, is a new job and table": (10**9, 2),
    "each event is a new job and table": (10**9, 1),
}
PARSE = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def facet(kind, **fields):
    schema = f"{SPEC}/facets/1-0-0/{kind}.json#/$defs/{kind}"
    return {"_producer": PRODUCER, "_schemaURL": schema, **fields}


def table(n):
    return {"namespace": "postgres://db.example.com:5432", "name": f"shop.mart.table_{n}"}


def run_events(number, job, chance):
    """A START with two inputs, and a COMPLETE with an output and the lineage of its ten columns."""
    first = job // 49 * 51
    own = first + job % 49 + 2
    inputs = [table(own - 1), table(first)]
    schema = facet("SchemaDatasetFacet", fields=[{"name": c, "type": "bigint"} for c in COLUMNS])
    way = [{"type": "DIRECT", "subtype": "IDENTITY"}]
    fields = {
        name: {"inputFields": [{**inputs[n % 2], "field": name, "transformations": way}]}
        for n, name in enumerate(COLUMNS)
    }
    output = table(own) | {
        "facets": {"schema": schema, "columnLineage": facet("ColumnLineage", fields=fields)},
        "outputFacets": {"outputStatistics": facet("Statistics", rowCount=chance.randrange(9999))},
    }
    common = {
        "producer": PRODUCER,
        "schemaURL": f"{SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": str(uuid.UUID(int=chance.getrandbits(128), version=4))},
        "job": {"namespace": "scheduler", "name": f"nightly.build_{job}"},
        "inputs": [one | {"facets": {"schema": schema}} for one in inputs],
    }
    start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=2 * number)
    yield {"eventType": "START", "eventTime": start.isoformat(), **common}
    end = (start + timedelta(seconds=1)).isoformat()
    yield {"eventType": "COMPLETE", "eventTime": end, **common, "outputs": [output]}


def write_events(path, events, jobs, per_run=2):
    """With one event for each run, it is the COMPLETE."""
    chance = random.Random(0)
    with path.open("w") as file:
        for number in range(events // per_run):
            made = list(run_events(number, number % jobs, chance))[-per_run:]
            file.writelines(json.dumps(one) + "\n" for one in made)
    return path


def events(folder, count):
    for label, how in CASES.items():
        path = write_events(folder / "events.jsonl", count, *how)
        peer, scan = ("`json.loads`", python(PARSE, path)), lineal("scan", path, cwd=folder)
        yield from compare(peer, {label: scan}, forget(folder), rounds=3)
