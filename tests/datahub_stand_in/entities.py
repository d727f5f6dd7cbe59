"""URNs and aspects for tests to fill the stand-in with. The SDK validates them in `.ci/slow`."""

STAMP = {"time": 0, "actor": "urn:li:corpuser:unknown"}
CHANGED = {"created": STAMP, "lastModified": STAMP}


def dataset(name, platform="duckdb", env="PROD"):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},{env})"


def field(urn, path):
    return f"urn:li:schemaField:({urn},{path})"


def schema(**types):
    kind = {"type": {"com.linkedin.schema.NullType": {}}}
    return {
        "schemaName": "s",
        "platform": "urn:li:dataPlatform:duckdb",
        "version": 0,
        "hash": "",
        "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
        "fields": [
            {"fieldPath": name, "nativeDataType": type, "type": kind}
            for name, type in types.items()
        ],
    }


def flow(sources, targets):
    return {
        "upstreamType": "FIELD_SET",
        "upstreams": sources,
        "downstreamType": "FIELD_SET",
        "downstreams": targets,
    }


def upstreams(*urns, flows=()):
    listed = [{"dataset": urn, "type": "TRANSFORMED"} for urn in urns]
    return {"upstreams": listed, **({"fineGrainedLineages": list(flows)} if flows else {})}


def tags(*names):
    return {"tags": [{"tag": f"urn:li:tag:{name}"} for name in names]}


def owners(*urns):
    return {"owners": [{"owner": urn, "type": "TECHNICAL_OWNER"} for urn in urns]}


def shown(title, **lists):
    """A chart's or a dashboard's info."""
    return {"title": title, "description": "", "lastModified": CHANGED, **lists}


def rule(operator, *values, type="NUMBER"):
    keys = ("minValue", "maxValue") if values[1:] else ("value",)
    given = {
        key: {"value": str(value), "type": type} for key, value in zip(keys, values, strict=False)
    }
    return {"operator": operator, "parameters": given}


def _where(clause):
    return {"filter": {"type": "SQL", "sql": clause}} if clause else {}


def _column(path):
    return {"field": {"path": path, "type": "STRING", "nativeType": "text"}}


def volume(urn, test, where=""):
    own = {"type": "ROW_COUNT_TOTAL", "entity": urn, "rowCountTotal": test, **_where(where)}
    return {"type": "VOLUME", "volumeAssertion": own}


def values(urn, column, test, where="", **more):
    own = {
        "type": "FIELD_VALUES",
        "entity": urn,
        "fieldValuesAssertion": _column(column) | test | {"failThreshold": {}} | more,
    }
    return {"type": "FIELD", "fieldAssertion": own | _where(where)}


def metric(urn, column, name, test):
    own = {
        "type": "FIELD_METRIC",
        "entity": urn,
        "fieldMetricAssertion": _column(column) | test | {"metric": name},
    }
    return {"type": "FIELD", "fieldAssertion": own}


def query(urn, statement, test, type="METRIC"):
    return {
        "type": "SQL",
        "sqlAssertion": {"type": type, "entity": urn, "statement": statement, **test},
    }


def freshness(urn, hours):
    schedule = {"type": "FIXED_INTERVAL", "fixedInterval": {"unit": "HOUR", "multiple": hours}}
    return {
        "type": "FRESHNESS",
        "freshnessAssertion": {"type": "DATASET_CHANGE", "entity": urn, "schedule": schedule},
    }


def expectation(urn, column, aggregation, test, **native):
    own = {
        "dataset": urn,
        "scope": "DATASET_COLUMN",
        "fields": [field(urn, column)],
        "aggregation": aggregation,
    }
    return {"type": "DATASET", "datasetAssertion": own | test | {"nativeParameters": native}}
