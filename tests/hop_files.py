"""Write small pipelines and workflows as Hop does, and read back their graph."""

import json
from itertools import pairwise
from xml.sax.saxutils import escape


def tags(**settings):
    """A list repeats its tag, a dictionary nests, and a trailing `_` is dropped from a tag."""
    parts = []
    for tag, value in settings.items():
        for one in value if isinstance(value, list) else [value]:
            inner = tags(**one) if isinstance(one, dict) else escape(str(one))
            parts.append(f"<{tag.rstrip('_')}>{inner}</{tag.rstrip('_')}>")
    return "".join(parts)


def box(name, type, **settings):
    return {"name": name, "type": type, **settings}


def fields(*listed):
    return {"field": [{"name": one} if isinstance(one, str) else one for one in listed]}


def _hops(boxes, hops):
    """By default each box leads to the next. A third item in a hop disables it."""
    names = [one["name"] for one in boxes]
    pairs = pairwise(names) if hops is None else hops
    return {"hop": [{"from": h[0], "to": h[1], "enabled": "N" if h[2:] else "Y"} for h in pairs]}


def _parameters(defaults):
    return {"parameter": [{"name": k, "default_value": v} for k, v in (defaults or {}).items()]}


def pipeline(*boxes, hops=None, name="", parameters=None, kettle=False, **more):
    """The box at index N is on line N + 2."""
    root, tag = ("transformation", "step") if kettle else ("pipeline", "transform")
    info = {"name": name, "parameters": _parameters(parameters)}
    head = tags(info=info, order=_hops(boxes, hops), **more)
    return "\n".join([f"<{root}>{head}", *(tags(**{tag: one}) for one in boxes), f"</{root}>"])


def workflow(*boxes, hops=None, name="", parameters=None, kettle=False):
    boxes = (box("Start", "SPECIAL"), *boxes)
    root, outer, tag = ("job", "entries", "entry") if kettle else ("workflow", "actions", "action")
    head = tags(name=name, parameters=_parameters(parameters), hops=_hops(boxes, hops))
    lines = (tags(**{tag: one}) for one in boxes)
    return "\n".join([f"<{root}>{head}<{outer}>", *lines, f"</{outer}></{root}>"])


def variables(**values):
    return json.dumps({"variables": [{"name": k, "value": v} for k, v in values.items()]})


def rdbms(name="db", type="POSTGRESQL", **settings):
    known = {"hostname": "db.example.com", "port": "5432", "databaseName": "shop"} | settings
    return {f"metadata/rdbms/{name}.json": json.dumps({"name": name, "rdbms": {type: known}})}


NEO4J = {
    "metadata/neo4j-connection/graph.json": json.dumps(
        {"name": "graph", "server": "neo.example.com", "boltPort": "7687"}
    )
}


def query(sql, name="Read", connection="db"):
    return box(name, "TableInput", connection=connection, sql=sql)


def insert(table, name="Write", connection="db"):
    return box(name, "TableOutput", connection=connection, table=table, specify_fields="N")


def run(file, name="Run", type="PIPELINE", **passed):
    given = [{"name": key, "value": value} for key, value in passed.items()]
    return box(name, type, filename=file, parameters={"parameter": given})


class Scanned:
    """Names in it lack the database and the default schema."""

    def __init__(self, folder, files=None, *paths, **options):
        folder.write(files or {})
        folder.workspace.scan(*paths, **options)
        self.graph = graph = folder.workspace.export()
        self._names = names = {a.id: a.name.removeprefix("shop.public.") for a in graph.assets}
        self.assets = {names[asset.id]: asset for asset in graph.assets}
        self.findings = [(f.code, f.origin.file, f.origin.line) for f in graph.findings]
        self.messages = " ".join(finding.message for finding in graph.findings)
        self.feeds = {(names[e.source], names[e.target]): e.traced for e in graph.edges if e.via}

    def edges(self, kind):
        names = self._names
        return {(names[e.source], names[e.target]) for e in self.graph.edges if e.kind == kind}

    def of_kind(self, kind):
        return {name for name, asset in self.assets.items() if asset.kind == kind}

    def columns(self, kind="direct"):
        """By `target.column`, or by `target` for what shapes all of it: the source columns."""
        found = {}
        for edge in (edge for edge in self.graph.column_edges if edge.kind == kind):
            target = ".".join(filter(None, (self._names[edge.target], edge.target_column)))
            found.setdefault(target, set()).add(f"{self._names[edge.source]}.{edge.source_column}")
        return found
