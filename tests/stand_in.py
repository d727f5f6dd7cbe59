"""A stand-in for a Databricks workspace on loopback, which answers as its REST API is described."""

import base64
import json
import posixpath
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import duckdb

TOKEN = "dapi0123456789abcdef0123456789abcdef"
PAGE = 2
LINEAGE_COLUMNS = (
    "entity_type entity_id source_table_full_name source_path source_type target_table_full_name "
    "target_path target_type source_column_name target_column_name"
).split()
# The path of each listing, the key of its entries, and the field by which one is asked for.
LISTINGS = {
    "2.2/jobs/list": ("jobs", None),
    "2.0/pipelines": ("statuses", "pipeline_id"),
    "2.1/clusters/list": ("clusters", None),
    "2.0/sql/queries": ("results", None),
    "2.0/sql/warehouses": ("warehouses", None),
    "2.0/lakeview/dashboards": ("dashboards", "dashboard_id"),
    "2.0/repos": ("repos", "id"),
    "2.1/unity-catalog/catalogs": ("catalogs", None),
    "2.1/unity-catalog/schemas": ("schemas", None),
    "2.1/unity-catalog/tables": ("tables", None),
}
UNPAGED = {
    "2.0/policies/clusters/list": "policies",
    "2.0/global-init-scripts": "scripts",
    "2.0/libraries/all-cluster-statuses": "statuses",
}
LEGACY = "2.0/preview/sql/dashboards"
MISSING = 404, {"error_code": "RESOURCE_DOES_NOT_EXIST", "message": "It does not exist."}


class StandIn:
    """`refusals` maps a piece of a request to the statuses it gets; the last one repeats."""

    def __init__(self):
        self.records = {path: [] for path in (*LISTINGS, *UNPAGED, LEGACY)}
        # By path: the text of a notebook, or the bytes of a file.
        self.notebooks, self.files, self.ids = {}, {}, {}
        self.refusals, self.requests, self.statements = {}, [], []
        self.shown, self.most_rows = {}, 1000
        self.lineage = {"table_lineage": [], "column_lineage": []}
        self._results, self._lock = [], threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, method, target, authorization, body):
        parts, line = urlsplit(target), f"{method} {unquote(target)}"
        path, query = unquote(parts.path).removeprefix("/api/"), dict(parse_qsl(parts.query))
        with self._lock:
            self.requests.append(line)
            if path.startswith("/.well-known"):
                return MISSING
            if authorization != f"Bearer {TOKEN}":
                return 401, {"error_code": "UNAUTHENTICATED", "message": f"Bad: {authorization}"}
            for piece, statuses in self.refusals.items():
                if piece in line and (status := statuses.pop(0) if statuses[1:] else statuses[0]):
                    code = {403: "PERMISSION_DENIED", 429: "REQUEST_LIMIT_EXCEEDED"}[status]
                    return status, {"error_code": code, "message": f"Refused with {status}."}
            found = self._route(path, query, body)
        return MISSING if found is None else (200, found)

    def _route(self, path, query, body):
        holder, _, id = path.rpartition("/")
        if path in LISTINGS:
            return self._page(path, query)
        if path in UNPAGED:
            return {UNPAGED[path]: self.records[path]}
        if path == LEGACY:
            start = (int(query["page"]) - 1) * PAGE
            listed = self.records[path][start : start + PAGE]
            return {"results": [{**one, "widgets": None} for one in listed]}
        if holder in LISTINGS or holder == LEGACY:
            field = LISTINGS.get(holder, (None, "id"))[1]
            return next((one for one in self.records[holder] if str(one[field]) == id), None)
        if path == "2.2/jobs/get":
            jobs = self.records["2.2/jobs/list"]
            job = next(one for one in jobs if str(one["job_id"]) == query["job_id"])
            return _with_tasks(job, int(query.get("page_token", 0)))
        if path.startswith("2.0/sql/statements"):
            return self._statement(path, body)
        if path == "2.0/preview/scim/v2/Me":
            return {"userName": "scanner@example.com"}
        return self._content(path, query)

    def _page(self, path, query):
        start = int(query.get("page_token") or query.get("next_page_token") or 0)
        places = [key for key in ("catalog_name", "schema_name") if key in query]
        listed = [one for one in self.records[path] if all(one[k] == query[k] for k in places)]
        page = [_summary(one) for one in listed[start : start + PAGE] if not one.get("unlisted")]
        more = {"next_page_token": str(start + PAGE)} if listed[start + PAGE :] else {}
        return {LISTINGS[path][0]: page, **more}

    def _content(self, path, query):
        wanted = query.get("path", "")
        if path == "2.0/workspace/list":
            return {"objects": self._objects(wanted)}
        if path == "2.0/workspace/export" and wanted in self.notebooks:
            return {"content": base64.b64encode(self.notebooks[wanted].encode()).decode()}
        if path == "2.0/workspace/export":
            return self.files.get(wanted)
        if path.startswith("2.0/fs/files/"):
            return self.files.get(path.removeprefix("2.0/fs/files"))
        if (data := self.files.get(f"dbfs:{wanted}")) is None:
            return None
        if path == "2.0/dbfs/get-status":
            return {"path": wanted, "is_dir": False, "file_size": len(data)}
        piece = data[int(query.get("offset", 0)) :][: int(query["length"])]
        return {"bytes_read": len(piece), "data": base64.b64encode(piece).decode()}

    def _objects(self, folder):
        repos = {one["path"]: one["id"] for one in self.records["2.0/repos"]}
        found = {}
        for path in (*self.notebooks, *self.files):
            if path.startswith(folder.rstrip("/") + "/") and not path.startswith("/Volumes"):
                child = posixpath.join(folder, path[len(folder) :].lstrip("/").split("/")[0])
                one = {"path": child, "object_type": "FILE" if child == path else "DIRECTORY"}
                if child in self.notebooks:
                    language = "SQL" if self.notebooks[child].startswith("--") else "PYTHON"
                    one |= {"object_type": "NOTEBOOK", "language": language}
                elif child in repos:
                    one |= {"object_type": "REPO"}
                found[child] = one | {"object_id": self.ids.get(child) or repos.get(child)}
        return list(found.values())

    def _statement(self, path, body):
        if body:
            self.statements.append((body["warehouse_id"], body["statement"]))
            self._results.append(self._run(body["statement"]))
            return {"statement_id": str(len(self._results) - 1), "status": {"state": "PENDING"}}
        id, chunk = re.fullmatch(r".*statements/(\d+)(?:/result/chunks/(\d+))?", path).groups()
        if isinstance(rows := self._results[int(id)], str):
            return {"status": {"state": "FAILED", "error": {"message": rows}}}
        kept, index = rows[: self.most_rows], int(chunk or 0)
        result = {"chunk_index": index, "data_array": kept[index * PAGE :][:PAGE]}
        result |= {"next_chunk_index": index + 1} if kept[(index + 1) * PAGE :] else {}
        manifest = {"truncated": len(kept) < len(rows)}
        whole = {"status": {"state": "SUCCEEDED"}, "manifest": manifest, "result": result}
        return result if chunk else whole

    def _run(self, statement):
        """Its rows, or else an error."""
        if statement.startswith("SHOW"):
            return self.shown.get(statement, [])
        table = re.search(r"system\.access\.(\w+)", statement)[1]
        if isinstance(rows := self.lineage[table], str):
            return rows
        with duckdb.connect(config={"threads": 1}) as db:
            db.execute("create macro pmod(a, b) as a % b")
            columns = LINEAGE_COLUMNS if table == "column_lineage" else LINEAGE_COLUMNS[:-2]
            db.execute(f"create table {table} ({', '.join(f'{c} text' for c in columns)})")
            for row in rows:
                values = (f"'{row[c]}'" if c in row else "null" for c in columns)
                db.execute(f"insert into {table} values ({', '.join(values)})")
            return db.execute(statement.replace("system.access.", "")).fetchall()


def _summary(record):
    if "job_id" in record:
        job = _with_tasks(record, 0)
        job.pop("run_as_user_name", None)
        return job | {"has_more": job.pop("next_page_token", None) is not None}
    return {k: v for k, v in record.items() if k not in ("spec", "serialized_dashboard")}


def _with_tasks(job, start):
    tasks = job["settings"].get("tasks", [])
    settings = job["settings"] if start == 0 else {}
    more = {"next_page_token": str(start + PAGE)} if tasks[start + PAGE :] else {}
    return {**job, "settings": {**settings, "tasks": tasks[start : start + PAGE]}, **more}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.stand_in.answer(
            self.command, self.path, self.headers.get("Authorization"), sent and json.loads(sent)
        )
        data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        if status == 429:
            self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass
