import pytest
from graphs import sketch
from serving import serving

ESTATE = """
    raw.a -reads- notebook:load -writes- clean.a
    raw.a -feeds:load- clean.a
    raw.a ~feeds~ clean.a
    load -uses- task:n/load -uses- job:n
    raw.b -feeds- dashboard:board
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("migration")
    sketch(root, ESTATE, n={"owners": ("ana",)})
    with serving(root) as served:
        yield served


def test_the_api_gives_what_the_command_does(server, lineal):
    printed, served = lineal(server.root, "migrate", "--json").json, server.get("/migration")
    assert served["critical_chain"] == printed["critical_chain"] == ["raw.a", "load", "n/load", "n"]
    assert [
        one.items() <= own.items()
        for one, own in zip(served["assets"], printed["assets"], strict=True)
    ] == [True] * 7
    lineal(server.root, "migrate", "--owner", "ana", "-o", "own.csv")
    file = server.http.get("/api/v1/migration/export", params={"owner": "ana"})
    assert file.content == (server.root / "own.csv").read_bytes()
    assert server.http.get("/api/v1/migration/export?format=parquet").content[:4] == b"PAR1"
    edges = server.get("/show", asset="clean.a")["edges"]
    assert [(edge["kind"], edge["provenance"]) for edge in edges] == [
        ("feeds", "both"),
        ("writes", "parsed"),
    ]


@pytest.mark.parametrize(
    ("params", "names"),
    [
        ({"island": 2}, ["raw.b", "board"]),
        ({"wave": 2}, ["load", "board"]),
        ({"from": "board"}, ["raw.b", "board"]),
        ({"owner": "ana", "limit": 1, "offset": 1}, ["n/load"]),
    ],
)
def test_it_is_filtered_and_paged(server, params, names):
    assert [one["name"] for one in server.get("/migration", **params)["assets"]] == names


def test_wrong_parameters_are_refused(server):
    statuses = [
        server.http.get(f"/api/v1/migration?{query}").status_code
        for query in ("from=x", "wave=0", "ownr=a")
    ]
    assert statuses == [404, 400, 400]
