import pytest
from serving import event

from lineal.server.documents.graph import Graph


@pytest.fixture(scope="module", autouse=True)
def chain(server):
    links = [event(f"chain{n}", [f"chain.t{n}"], [f"chain.t{n + 1}"]) for n in range(3)]
    server.post("/lineage/batch", links)


def test_a_selection_is_exported_in_the_shape_that_is_described(server):
    graph = server.get("/export", asset="chain.t1", downstream=True)
    tables = {one["name"] for one in graph["assets"] if one["kind"] != "job"}
    assert tables == {"chain.t1", "chain.t2", "chain.t3"}
    assert Graph.model_validate(graph).model_dump(mode="json") == graph


def test_each_format_is_an_attachment_with_the_commands_bytes(server, lineal, tmp_path):
    described = server.http.get("/openapi.json").json()["paths"]["/api/v1/export"]["get"]
    (schema,) = (one["schema"] for one in described["parameters"] if one["name"] == "format")
    for format in schema.get("enum") or [schema["const"]]:
        response = server.http.get("/api/v1/export", params={"format": format, "asset": "chain.t1"})
        written = lineal(
            server.root,
            "export",
            "chain.t1",
            "--format",
            format,
            "-o",
            tmp_path / format,
        )
        assert (written.status, response.content) == (0, (tmp_path / format).read_bytes())
        assert response.headers["Content-Disposition"].startswith("attachment;")
        media_type = response.headers["Content-Type"].removesuffix("; charset=utf-8")
        assert media_type in described["responses"]["200"]["content"]


def test_a_header_says_when_the_depth_cut_the_lineage_short(server):
    def warning(query):
        response = server.http.get(f"/api/v1/export?asset=chain.t0&{query}")
        return response.status_code, response.headers.get("Lineal-Warning")

    assert warning("depth=1") == (200, "The lineage goes on beyond 1 hop.")
    assert warning("asset=chain.t3&depth=9") == (200, None)


@pytest.mark.parametrize(
    ("query", "status"), [("asset=chain.t9", 404), ("asset=none*", 404), ("depth=1", 400)]
)
def test_an_asset_that_matches_none_is_not_found(server, query, status):
    error = server.http.get(f"/api/v1/export?{query}").json()["error"]
    assert (error["status"], "`lineal" in error["hint"]) == (status, False)


def test_an_unknown_format_is_told_the_known_ones(server):
    response = server.http.get("/api/v1/export", params={"format": "../x"})
    assert response.status_code == 400
    assert "'json'" in response.json()["error"]["message"]


def test_a_query_takes_parameters_and_says_when_rows_are_left_out(server):
    cypher = (
        "MATCH (:Asset {name: $name})-[:FEEDS*1..5]->(b) "
        "RETURN b.name AS name, 9007199254740993 AS large ORDER BY name"
    )
    answer = server.post(
        "/query", {"cypher": cypher, "parameters": {"name": "chain.t0"}, "limit": 2}
    )
    assert (answer["columns"], answer["truncated"]) == (["name", "large"], True)
    assert answer["rows"] == [["chain.t1", "9007199254740993"], ["chain.t2", "9007199254740993"]]


def test_a_query_cannot_write_a_file(server, tmp_path):
    cypher = f"COPY (RETURN 1) TO '{tmp_path}/out.csv'"
    assert server.http.post("/api/v1/query", json={"cypher": cypher}).status_code == 400
    assert list(tmp_path.iterdir()) == []
