"""The few GraphQL operations that DataHub's MCP server sends, answered by their names."""

from datahub_stand_in.aspects import lineage, type_of

TYPES = {
    "DATASET": "dataset",
    "DATA_FLOW": "dataFlow",
    "DATA_JOB": "dataJob",
    "CHART": "chart",
    "DASHBOARD": "dashboard",
    "MLFEATURE": "mlFeature",
    "MLPRIMARY_KEY": "mlPrimaryKey",
    "MLFEATURE_TABLE": "mlFeatureTable",
    "MLMODEL": "mlModel",
    "MLMODEL_GROUP": "mlModelGroup",
    "DOMAIN": "domain",
}


def answer(hub, body):
    operation, given = body.get("operationName"), body.get("variables") or {}
    if operation == "search":
        urns = [urn for type in given["types"] for urn in hub.indexed(TYPES[type], removed=False)]
        results = [
            {"entity": {"urn": urn}}
            for urn in urns[given["start"] :][: min(given["count"], hub.cap)]
        ]
        return {"data": {"searchAcrossEntities": {"total": len(urns), "searchResults": results}}}
    if operation == "GetEntity":
        return {"data": {"entity": _entity(hub, given["urn"])}}
    if operation == "GetEntityLineage":
        return {"data": {"searchAcrossLineage": _lineage(hub, given["input"])}}
    if "me {" in body["query"] or "me{" in body["query"]:
        return {
            "data": {"me": {"corpUser": {"urn": "urn:li:corpuser:scanner", "username": "scanner"}}}
        }
    return {"errors": [{"message": f"The stand-in has no {operation}."}]}


def _lineage(hub, asked):
    near = int(asked["direction"] == "UPSTREAM")
    pairs = (pair for urn, held in hub.entities.items() for pair in lineage(urn, held))
    far = {pair[1 - near] for pair in pairs if pair[near] == asked["urn"]}
    urns = sorted(
        urn
        for urn in far & hub.entities.keys()
        if not hub.entities[urn].get("status", {}).get("removed")
    )
    results = [
        {"entity": _entity(hub, urn), "degree": 1}
        for urn in urns[asked["start"] :][: min(asked["count"], hub.cap)]
    ]
    return {"total": len(urns), "searchResults": results}


def _entity(hub, urn):
    held = hub.entities.get(urn, {})
    own = next((one for name, one in held.items() if name.endswith(("Properties", "Info"))), {})
    custom = [
        {"key": key, "value": value} for key, value in own.get("customProperties", {}).items()
    ]
    name = own.get("title") or own.get("name")
    found = {
        "urn": urn,
        "properties": {
            "name": name,
            "email": own.get("email"),
            "description": own.get("description"),
            "customProperties": custom,
        },
    }
    for aspect, field, listed, key, inner in (
        ("globalTags", "tags", "tags", "tag", "tag"),
        ("glossaryTerms", "glossaryTerms", "terms", "term", "urn"),
        ("ownership", "ownership", "owners", "owner", "owner"),
    ):
        found[field] = {
            listed: [
                {key: _entity(hub, one[inner])} for one in held.get(aspect, {}).get(listed, ())
            ]
        }
    for domain in held.get("domains", {}).get("domains", ()):
        found["domain"] = {"domain": _entity(hub, domain)}
    if "parentDomain" in own:
        found["parentDomains"] = {"domains": [{"urn": own["parentDomain"]}]}
    if type_of(urn) == "mlFeatureTable":
        found["featureTableProperties"] = {
            "mlFeatures": [{"urn": one} for one in own.get("mlFeatures", ())]
        }
    if "assertionRunEvent" in held and hub.is_shown(urn, "assertionRunEvent"):
        found["runEvents"] = {
            "runEvents": [{"timestampMillis": held["assertionRunEvent"]["timestampMillis"]}]
        }
    fields = held.get("schemaMetadata", {}).get("fields", ())
    found["schemaMetadata"] = {
        "fields": [{key: one[key] for key in ("fieldPath", "nativeDataType")} for one in fields]
    }
    return found | {"subTypes": held.get("subTypes")}
