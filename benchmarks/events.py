"""Load files of OpenLineage events, and ask about what they make."""

import json
import random
import shutil
import uuid
from datetime import UTC, datetime, timedelta
from functools import partial

from timing import LINEAL, compare, measured

from lineal import Workspace

PRODUCER = "https://example.com/scheduler/1.0"
SPEC = "https://openlineage.io/spec"
COLUMNS = [f"column_{n}" for n in range(10)]
# How many jobs there are, and how many events a run has.
CASES = {"1,000 jobs": (1_000, 2), "each run a new job": (10**9, 2), "each a new job": (10**9, 1)}


def facet(kind, **fields):
    schema = f"{SPEC}/facets/1-0-0/{kind}.json#/$defs/{kind}"
    return {"_producer": PRODUCER, "_schemaURL": schema, **fields}


def table(n):
    return {"namespace": "postgres://db.example.com:5432", "name": f"shop.mart.table_{n}"}


def run_events(number, job, chance):
    """A START with two inputs, and a COMPLETE with an output and the lineage of its ten columns.

    Jobs come in chains of 49, so that a graph of any size has the same small `impact`.
    """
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


def parse(path):
    with path.open() as file:
        for line in file:
            json.loads(line)


def events(folder):
    def load(path):
        with Workspace(folder) as workspace:
            workspace.scan(path)

    def clear():
        shutil.rmtree(folder / ".lineal", ignore_errors=True)

    files = {
        f"{size:,} events, {label}": write_events(folder / f"{label} {size}.jsonl", size, *how)
        for label, how in CASES.items()
        for size in (5_000, 50_000)
    }
    # First, since a child's peak memory is at least that of this process.
    for label, path in files.items():
        _, seconds, megabytes = measured(folder, LINEAL, "scan", path)
        print(f"  lineal scan, {label}: {seconds:.1f} s, in {megabytes:.0f} MB", flush=True)
        clear()
    for label, path in files.items():
        compare(("json.loads", partial(parse, path)), [(label, partial(load, path))], 3, clear)


def event_questions(folder):
    def graph(assets):
        (root := folder / str(assets)).mkdir()
        workspace = Workspace(root)
        workspace.scan(write_events(root / "events.jsonl", assets // 100 * 98, 10**9))
        assert workspace.count_assets() == assets
        return workspace

    with graph(10_000) as small, graph(100_000) as large:
        peer = ("impact, 20 assets of 10,000", lambda: small.impact("table_40"))
        compare(peer, [("impact, 20 assets of 100,000", lambda: large.impact("table_40"))], 41)
