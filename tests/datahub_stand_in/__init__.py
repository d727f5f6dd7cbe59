"""A stand-in for DataHub on loopback, which answers as its source does. It can cap, lag and fail.

`.ci/slow datahub` has DataHub's own SDK write to it, and its own MCP server read from it.
"""

import copy
import json
import re
import threading
from bisect import bisect_left, bisect_right
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from datahub_stand_in import graphql
from datahub_stand_in.aspects import patch_aspect, references, search_fields, type_of, with_incident

TOKEN = "eyJhbGciOiJIUzI1NiJ9.c3RhbmQtaW4.t0k3n-of-the-stand-in"
RESULT = "assertionRunEvent"
KEY_FIELDS = "platform name id dashboardTool chartId dashboardId flow jobId orchestrator flowId cluster featureNamespace assertionId".split()
CONFIG = {
    "noCode": "true",
    "versions": {"acryldata/datahub": {"version": "v1.6.0"}},
    "datahub": {"serverType": "quickstart", "serverEnv": "core"},
    "telemetry": {"enabledCli": False, "enabledIngestion": False},
    "patchCapable": True,
}


class Refusal(Exception):
    pass


class DataHub:
    def __init__(self):
        # Each entity's aspects, and how often each was written.
        self.entities, self.versions = {}, {}
        # Every request, and every aspect that came by the API as (method, URN, name, value).
        self.requests, self.written = [], []
        # A piece of a request, and the statuses that it gets; 0 lets it pass, and the last repeats.
        self.refusals = {}
        # The most entities on a page, and the most that are counted; None gives no total.
        self.cap, self.counted = 10_000, 10_000
        # For how many requests the index, and an assertion's results, are behind a write.
        self.lag = 0
        # Aspects whose writes are answered with 200, and dropped.
        self.swallowed = set()
        # Given each page of entities and its number, before it is sent. Given each write, before.
        self.tamper, self.meanwhile = lambda page, number: None, lambda: None
        self.is_old = False
        self._shown_at, self._listings, self._lock = {}, {}, threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def put(self, urn, **aspects):
        """As another tool would, long ago."""
        for name, value in aspects.items():
            self.versions[urn, name] = self.versions.get((urn, name), 0) + 1
            self.entities.setdefault(urn, {})[name] = value
        self.entities.setdefault(urn, {})
        self._listings.clear()
        return urn

    def remove(self, urn):
        self.entities.pop(urn, None)
        self._listings.clear()

    def of_type(self, type):
        return {urn: held for urn, held in self.entities.items() if type_of(urn) == type}

    def state(self):
        """All that it holds, less lists that are empty."""

        def filled(value):
            pairs = (
                ((key, filled(one)) for key, one in value.items()) if type(value) is dict else None
            )
            return (
                value if pairs is None else {key: one for key, one in pairs if one not in ([], {})}
            )

        return {urn: filled(copy.deepcopy(held)) for urn, held in self.entities.items()}

    def is_shown(self, urn, name=None):
        return self._shown_at.get((urn, name), 0) <= len(self.requests)

    def indexed(self, type, *, removed, earlier=False):
        return [
            urn
            for urn, held in sorted(self.of_type(type).items())
            if self.is_shown(urn) and (removed or not held.get("status", {}).get("removed"))
            if earlier or held.get("versionProperties", {}).get("isLatest", True)
        ]

    def answer(self, method, target, authorization, body):
        parts, line = urlsplit(target), f"{method} {unquote(target)}"
        with self._lock:
            self.requests.append(line)
            if parts.path == "/config":
                return 200, CONFIG
            if authorization != f"Bearer {TOKEN}":
                return 401, {"message": f"Unauthorized: {authorization}"}
            for piece, statuses in self.refusals.items():
                if piece in line and (status := statuses.pop(0) if statuses[1:] else statuses[0]):
                    return status, {"error": f"Refused {authorization} with {status}."}
            try:
                return 200, self._route(method, parts.path, parse_qs(parts.query), body)
            except Refusal as refusal:
                return refusal.args[0], {"error": refusal.args[1]}

    def _route(self, method, path, query, body):
        if path == "/api/graphql":
            return graphql.answer(self, body)
        if path == "/aspects" and method == "POST":
            for proposal in body.get("proposals") or [body["proposal"]]:
                value = json.loads(proposal["aspect"]["value"])
                self._write(
                    proposal["changeType"], proposal["entityUrn"], proposal["aspectName"], value
                )
            return {"value": "success"}
        if path.startswith("/aspects/"):
            return self._key(unquote(path.removeprefix("/aspects/")), query["aspect"][0])
        found = re.fullmatch(r"/openapi/v3/(entity|relationship)/(\w+)(?:/(.+))?", path)
        if not found or (found[1] == "relationship" and self.is_old):
            raise Refusal(404, f"No endpoint {method} {path}.")
        if found[2] == "scroll":
            return (self._scroll if found[1] == "entity" else self._relationships)(query, body)
        if found[3] == "batchGet":
            asked = ((one["urn"], one.keys() - {"urn"}) for one in body)
            is_versioned = query.get("systemMetadata") == ["true"]
            return [one for urn, names in asked if (one := self._entity(urn, names, is_versioned))]
        if method == "DELETE":
            return self.remove(unquote(found[3]))
        return self._batch(method, query, body)

    def _batch(self, method, query, body):
        self.meanwhile()
        given = [(one["urn"], k, v) for one in body for k, v in one.items() if k != "urn"]
        for urn, name, aspect in given:
            held = str(self.versions[urn, name]) if name in self.entities.get(urn, ()) else "-1"
            if aspect.get("headers", {}).get("If-Version-Match", held) != held:
                raise Refusal(412, "Precondition Error")
        for urn, name, aspect in given:
            self.written.append((method, urn, name, aspect["value"]))
            # Without async=false, a write is only queued.
            if query.get("async") == ["false"] and name not in self.swallowed:
                self._write("PATCH" if method == "PATCH" else "UPSERT", urn, name, aspect["value"])
        return []

    def _write(self, change, urn, name, value):
        old = self.entities.get(urn, {}).get(name)
        if urn not in self.entities:
            self._shown_at[urn, None] = len(self.requests) + self.lag
        if name == RESULT and old != value:
            self._shown_at[urn, name] = len(self.requests) + self.lag
        if change != "CREATE" or old is None:
            self.put(urn, **{name: patch_aspect(old, value) if change == "PATCH" else value})
        for entity in value["entities"] if name == "incidentInfo" else ():
            summary = self.entities.get(entity, {}).get("incidentsSummary", {})
            self.put(entity, incidentsSummary=with_incident(summary, urn, value))

    def _entity(self, urn, names, is_versioned=False):
        """None if it has none of these aspects."""
        if urn not in self.entities:
            return None
        key = "corpUserKey" if type_of(urn) == "corpuser" else f"{type_of(urn)}Key"
        found = {
            name: {"value": value}
            | (
                {"systemMetadata": {"version": str(self.versions.get((urn, name), 1))}}
                if is_versioned
                else {}
            )
            for name, value in {key: {}, **self.entities[urn]}.items()
            if (not names or name in names) and self.is_shown(urn, name)
        }
        return {"urn": urn, **found} if found else None

    def _key(self, urn, name):
        """Of the older API, the SDK only needs to know whether an entity exists."""
        if urn not in self.entities:
            raise Refusal(404, "Not found.")
        record = re.sub(r"^(ml|.)", lambda start: start[0].upper(), name)
        key = dict.fromkeys(KEY_FIELDS, urn) | {"origin": "PROD"}
        return {"version": 0, "aspect": {f"com.linkedin.metadata.key.{record}": key}}

    def _scroll(self, query, body):
        if self.is_old and "filter" in body:
            raise Refusal(400, "Unrecognized field filter.")
        removed = query.get("includeSoftDelete") == ["true"]
        key = json.dumps([body["entities"], body.get("filter"), removed])
        if key not in self._listings or self.lag:
            listed = (u for type in body["entities"] for u in self.indexed(type, removed=removed))
            fields = ((urn, search_fields(urn, self.entities[urn])) for urn in listed)
            self._listings[key] = sorted(
                u for u, own in fields if _matches(body.get("filter"), own)
            )
        listed, size = self._listings[key], min(int(query["count"][0]), self.cap)
        number, _, after = query.get("scrollId", ["0 "])[0].partition(" ")
        if query.get("sortOrder") == ["DESCENDING"]:
            urns = listed[: bisect_left(listed, after) if after else None][::-1][:size]
        else:
            urns = listed[bisect_right(listed, after) :][:size]
        page = {"entities": [one for u in urns if (one := self._entity(u, set(body["aspects"])))]}
        page |= {"scrollId": f"{int(number) + 1} {urns[-1]}"} if len(urns) == size else {}
        if self.counted and not self.is_old:
            page["totalCount"] = min(len(listed), self.counted)
        if urns:
            self.tamper(page, int(number))
        return page

    def _relationships(self, query, body):
        edges = [
            {"source": {"urn": urn}, "destination": {"urn": other}}
            for type in query["sourceTypes"]
            for urn in self.indexed(type, removed=False, earlier=True)
            for other in sorted(references(self.entities[urn], query.get("relationshipTypes")))
            if _matches(body.get("destinationFilter"), {"urn": {other}})
        ]
        start, size = int(query.get("scrollId", [0])[0]), min(int(query["count"][0]), self.cap)
        page = edges[start : start + size]
        return {"results": page, "scrollId": str(start + size) if len(page) == size else None}


def _matches(filter, fields):
    return filter is None or any(
        all(fields[one["field"]].intersection(one["values"]) for one in each["criteria"])
        for each in filter["and"]
    )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.stand_in.answer(
            self.command, self.path, self.headers.get("Authorization"), sent and json.loads(sent)
        )
        data = b"" if answer is None else json.dumps(answer).encode()
        # This status stands for an answer that breaks off.
        status, data = (
            (200, b'{"entities": [{"urn": "urn:li:da') if status == 206 else (status, data)
        )
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
