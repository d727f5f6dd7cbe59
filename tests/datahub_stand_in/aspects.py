"""What DataHub derives from aspects, and how it patches them."""

import json
import re

# The keys by which DataHub's own templates patch a list.
KEYS = {"upstreams": ["dataset"], "tags": ["tag"], "siblings": []}


def type_of(urn):
    return urn.split(":")[2]


def search_fields(urn, held):
    key = re.fullmatch(r"urn:li:dataset:\((.+?),.*,(\w+)\)", urn)
    platform, origin = key.groups() if key else (None, None)
    domains = set(held.get("domains", {}).get("domains", ()))
    return {"platform": {platform}, "origin": {origin}, "domains": domains}


def lineage(urn, held):
    """The pairs of upstream and downstream that an entity's aspects put in the graph index."""

    def named(aspect, *fields):
        items = (one for field in fields for one in held.get(aspect, {}).get(field, ()))
        return [
            one
            if isinstance(one, str)
            else one.get("dataset") or one.get("string") or one["destinationUrn"]
            for one in items
        ]

    above = (
        *named("upstreamLineage", "upstreams"),
        *named("dataJobInputOutput", "inputDatasets", "inputDatasetEdges", "inputDatajobs"),
        *named("chartInfo", "inputs", "inputEdges"),
        *named("dashboardInfo", "charts", "chartEdges", "datasets", "datasetEdges"),
        *named("mlFeatureProperties", "sources"),
        *named("mlModelProperties", "mlFeatures", "trainingJobs"),
    )
    below = named("dataJobInputOutput", "outputDatasets", "outputDatasetEdges")
    return {(one, urn) for one in above} | {(urn, one) for one in below}


def with_incident(summary, urn, info):
    """DataHub keeps this up as an incident is written, and not when one is deleted."""
    lists = {
        f"{state}IncidentDetails": [
            *(one for one in summary.get(f"{state}IncidentDetails", ()) if one["urn"] != urn),
            *[{"urn": urn, "type": info["type"], "createdAt": 0}]
            * (state.upper() == info["status"]["state"]),
        ]
        for state in ("active", "resolved")
    }
    return summary | lists


def references(held, types):
    versions = {held["versionProperties"]["versionSet"]} if "versionProperties" in held else set()
    if types:
        return versions if "VersionOf" in types else set()
    rules = (one for key, one in held.get("assertionInfo", {}).items() if key.endswith("Assertion"))
    found = {end for pair in lineage(None, held) for end in pair if end}
    found |= {rule.get("entity") or rule["dataset"] for rule in rules}
    return found | versions | set(held.get("siblings", {}).get("siblings", ()))


def patch_aspect(old, patch):
    """A list becomes a map by its items' keys, is patched as JSON, and becomes a list again."""
    aspect = json.loads(json.dumps(old or {}))
    keys = patch["arrayPrimaryKeys"] if isinstance(patch, dict) else KEYS
    for operation in patch["patch"] if isinstance(patch, dict) else patch:
        steps = operation["path"].split("/")[1:]
        field, *path = (step.replace("~1", "/").replace("~0", "~") for step in steps)
        if not path:
            aspect[field] = operation["value"]
            continue
        if field == "fineGrainedLineages":
            how, target, _, source = path
            one = {"upstreamType": "FIELD_SET", "upstreams": [source], "downstreamType": "FIELD"}
            one |= {"downstreams": [target], "transformOperation": how, **operation["value"]}
            aspect[field] = [other for other in aspect.get(field, []) if other != one] + [one]
            continue
        by_key = {_key(one, keys[field]): one for one in aspect.get(field, [])}
        assert len(path) == max(1, len(keys[field])), operation
        if operation["op"] == "add":
            by_key[tuple(path)] = operation["value"]
        else:
            by_key.pop(tuple(path), None)
        aspect[field] = list(by_key.values())
    return aspect


def _key(item, keys):
    def value(key):
        found = item
        for part in key.split("␟"):
            found = found.get(part, {})
        return found or ""

    return tuple(map(value, keys)) or (item,)
