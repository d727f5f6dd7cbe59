"""Scan a large DataHub, which is the tests' stand-in, and check a plan against it."""

import json
import os
import sys
import urllib.parse
import urllib.request
from pathlib import Path

from timing import LINEAL, command, compare, measured

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from datahub_stand_in import TOKEN, DataHub
from datahub_stand_in import entities as e

SIZE, CHAIN, COLUMNS = 50_000, 50, 10


def fill(hub):
    """Chains of tables, each with a schema, an owner, and the lineage of three columns."""
    schema = e.schema(**{f"c{number}": "integer" for number in range(COLUMNS)})
    for number in range(SIZE):
        urn, above = (e.dataset(f"dw.s.t{n}", "snowflake") for n in (number, number - 1))
        flows = [e.flow([e.field(above, f"c{n}")], [e.field(urn, f"c{n}")]) for n in range(3)]
        lineage = e.upstreams(above, flows=flows) if number % CHAIN else e.upstreams()
        owners = e.owners(f"urn:li:corpuser:u{number % 400}")
        hub.put(urn, schemaMetadata=schema, upstreamLineage=lineage, ownership=owners)


def page_through(hub):
    aspects = ["schemaMetadata", "upstreamLineage", "ownership"]
    body, query = json.dumps({"entities": ["dataset"], "aspects": aspects}).encode(), {"count": 500}
    while query.get("scrollId", True):
        url = f"{hub.url}/openapi/v3/entity/scroll?{urllib.parse.urlencode(query)}"
        asked = urllib.request.Request(url, body, {"Authorization": f"Bearer {TOKEN}"})
        with urllib.request.urlopen(asked) as answer:
            query["scrollId"] = json.load(answer).get("scrollId")


def datahub(folder):
    os.environ["DATAHUB_GMS_TOKEN"] = TOKEN
    with DataHub() as hub:
        fill(hub)
        _, seconds, megabytes = measured(folder, LINEAL, "scan", hub.url)
        print(f"  first scan: {seconds:.1f} s, {megabytes:.0f} MB, {len(hub.requests)} requests")
        peer = ("only fetching and decoding the pages", lambda: page_through(hub))
        compare(peer, [("lineal scan", command(LINEAL, "scan", hub.url, cwd=folder))], rounds=3)
        hub.requests.clear()
        command(LINEAL, "recover", "t0", "--plan-only", cwd=folder)()
        print(f"  reading a plan of {CHAIN} assets again: {len(hub.requests)} requests")
