"""Scan a large DataHub, which is the tests' stand-in."""

from datahub_stand_in import TOKEN, DataHub
from datahub_stand_in import entities as e
from timing import compare, forget, lineal, python

CHAIN, COLUMNS = 50, 10
PAGE_THROUGH = """
import json, os, sys, urllib.parse, urllib.request
aspects = ["schemaMetadata", "upstreamLineage", "ownership"]
body, query = json.dumps({"entities": ["dataset"], "aspects": aspects}).encode(), {"count": 500}
headers = {"Authorization": f"Bearer {os.environ['DATAHUB_GMS_TOKEN']}"}
while query.get("scrollId", True):
    url = f"{sys.argv[1]}/openapi/v3/entity/scroll?{urllib.parse.urlencode(query)}"
    with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as answer:
        query["scrollId"] = json.load(answer).get("scrollId")
"""


def fill(hub, count):
    """Chains of tables, each with a schema, an owner, and the lineage of three columns."""
    schema = e.schema(**{f"c{number}": "integer" for number in range(COLUMNS)})
    for number in range(count):
        urn, above = (e.dataset(f"dw.s.t{n}", "snowflake") for n in (number, number - 1))
        flows = [e.flow([e.field(above, f"c{n}")], [e.field(urn, f"c{n}")]) for n in range(3)]
        lineage = e.upstreams(above, flows=flows) if number % CHAIN else e.upstreams()
        owners = e.owners(f"urn:li:corpuser:u{number % 400}")
        hub.put(urn, schemaMetadata=schema, upstreamLineage=lineage, ownership=owners)


def datahub(folder, count):
    place = {"cwd": folder, "env": {"DATAHUB_GMS_TOKEN": TOKEN}}
    with DataHub() as hub:
        fill(hub, count)
        peer = "fetching and decoding the pages", python(PAGE_THROUGH, hub.url, **place)
        return compare(peer, {"`lineal scan`": lineal("scan", hub.url, **place)}, forget(folder))
