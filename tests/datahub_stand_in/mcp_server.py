"""An MCP server with the three tools of DataHub's that Lineal uses, and their habits.

It stands in where mcp-server-datahub is not installed. Its argument names a further fault.
"""

import json
import os
import sys
import urllib.request

from mcp.server.mcpserver import MCPServer

FAULT = sys.argv[1] if sys.argv[1:] else ""
# As many as fit its budget of tokens.
FITTING = 120
TYPES = {
    "dataFlow": "DATA_FLOW",
    "dataJob": "DATA_JOB",
    "mlPrimaryKey": "MLPRIMARY_KEY",
    "mlFeatureTable": "MLFEATURE_TABLE",
    "mlModelGroup": "MLMODEL_GROUP",
}

server = MCPServer("datahub")


def ask(path, body=None):
    headers = {"Authorization": f"Bearer {os.environ['DATAHUB_GMS_TOKEN']}"}
    data = body and json.dumps(body).encode()
    with urllib.request.urlopen(
        urllib.request.Request(os.environ["DATAHUB_GMS_URL"] + path, data, headers)
    ) as answer:
        return json.load(answer)


def graphql(operation, **variables):
    (found,) = ask(
        "/api/graphql", {"operationName": operation, "variables": variables, "query": ""}
    )["data"].values()
    return cleaned(found)


def cleaned(value):
    if isinstance(value, dict):
        pairs = ((key, cleaned(one)) for key, one in value.items())
        return {key: one for key, one in pairs if one not in (None, [], {})}
    return [cleaned(one) for one in value] if isinstance(value, list) else value


@server.tool()
def search(query: str = "*", filter: str = "", num_results: int = 10, offset: int = 0) -> dict:
    type = filter.removeprefix("entity_type = ")
    start = 0 if FAULT == "repeats" else offset
    return graphql(
        "search", types=[TYPES.get(type, type.upper())], start=start, count=min(num_results, 50)
    )


@server.tool()
def get_entities(urns: list[str]) -> list[dict]:
    def one(urn):
        try:
            ask(f"/aspects/{urllib.parse.quote(urn, safe='')}?aspect=key")
        except urllib.error.HTTPError:
            return {"urn": urn, "error": f"Entity {urn} not found"}
        found = graphql("GetEntity", urn=urn)
        return {key: value for key, value in found.items() if (FAULT, key) != ("cached", "tags")}

    return list(map(one, urns))


def get_lineage(
    urn: str, upstream: bool = True, max_hops: int = 1, max_results: int = 30, offset: int = 0
) -> dict:
    asked = {
        "urn": urn,
        "direction": "UPSTREAM" if upstream else "DOWNSTREAM",
        "start": 0,
        "count": max_results,
    }
    found = graphql("GetEntityLineage", input=asked)
    if FAULT == "one-sided" and upstream:
        found = {"total": 0}
    results = found.get("searchResults", [])
    found |= {
        "searchResults": results[offset:][:FITTING],
        "hasMore": offset + FITTING < len(results),
    }
    if FAULT == "no-total":
        del found["total"]
    return {"upstreams" if upstream else "downstreams": found}


def get_unpaged_lineage(
    urn: str, upstream: bool = True, max_hops: int = 1, max_results: int = 30
) -> dict:
    return get_lineage(urn, upstream, max_hops, max_results)


if FAULT != "no-lineage":
    server.tool("get_lineage")(get_unpaged_lineage if FAULT == "no-offset" else get_lineage)
server.run()
