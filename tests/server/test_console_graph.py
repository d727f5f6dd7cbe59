"""The console's questions about the graph, over HTTP."""

import pytest
from graphs import ODD, SHOP, store, table
from serving import serving

from lineal import Workspace
from lineal.model.assets import Edge


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    """Its folder is empty until a test asks for `shop`."""
    with serving(tmp_path_factory.mktemp("views")) as server:

        def ask(route, body=None, status=200, **params):
            method = "GET" if body is None else "POST"
            answer = server.http.request(method, f"/api/console/{route}", json=body, params=params)
            assert answer.status_code == status, answer.text
            return answer if route == "export" else answer.json()

        ask.server = server
        ask.when_empty = {
            route: ask(route, body)
            for route, body in {
                **dict.fromkeys(("overview", "estate", "findings", "search", "assets", "revision")),
                "subgraph": {"assets": ["a"]},
                "layout": {"boxes": []},
                "export": {"format": "json"},
            }.items()
        }
        yield ask


@pytest.fixture(scope="module")
def shop(console):
    root = console.server.root
    for name, text in (SHOP | {"bad.sql": "create table ("}).items():
        (root / name).write_text(text)
    with Workspace(root) as workspace:
        workspace.scan()
    odd = [table(name, description="half \ud83d") for name in ODD[:-1]]
    store(root, odd, [Edge(odd[0].id, one.id) for one in odd[1:]])
    return console


def test_an_empty_workspace_has_empty_answers(console):
    empty = console.when_empty
    assert (empty["overview"]["assets"], empty["estate"]["ids"]) == (0, [])
    assert (empty["assets"]["total"], empty["findings"]["total"]) == (0, 0)
    assert (empty["subgraph"]["unknown"], empty["export"].json()["assets"]) == (["a"], [])


def test_the_revision_changes_with_the_graph(shop):
    assert shop("revision") == shop("revision") != shop.when_empty["revision"]


def test_an_asset_is_inspected_with_its_own_statement(shop):
    asset = shop("asset", asset="stg.orders")
    assert asset["sql"] == SHOP["build.sql"].strip().splitlines()[0]
    assert [column["name"] for column in asset["columns"]] == ["id", "customer_id", "amount"]
    assert (asset["file"], asset["line"], asset["parents"], asset["children"]) == (
        "build.sql",
        2,
        1,
        1,
    )


def test_a_link_has_its_edges_columns_and_code(shop):
    link = shop("link", source="raw.customers", target="mart.revenue")
    assert [(edge["kind"], edge["via"]["name"]) for edge in link["edges"]] == [
        ("feeds", "build.sql")
    ]
    first = link["columns"][0]
    assert (first["source_column"], first["target_column"]) == ("email", "contact")
    assert link["sql"].startswith("create table mart.revenue")
    assert shop("link", source="mart.revenue", target="raw.customers")["edges"] == []


def test_lists_come_in_pages(shop):
    page = shop("neighbours", asset="mart.revenue", side="up", pattern="RAW", limit=1)
    assert ([one["name"] for one in page["assets"]], page["total"]) == (["raw.customers"], 2)
    page = shop("assets", owner="finance", sort="-name", limit=1, offset=1)
    assert ([one["name"] for one in page["assets"]], page["next_offset"]) == (
        ["mart.revenue"],
        None,
    )


def test_findings_keep_the_count_of_codes_that_are_filtered_out(shop):
    found = shop("findings", pattern="bad.sql")
    assert [one["file"] for one in found["findings"]] == ["bad.sql"]
    other = shop("findings", pattern="bad.sql", code="another")
    assert (other["total"], other["codes"]) == (0, found["codes"])


@pytest.mark.parametrize("name", ODD[1:-1])
def test_an_id_may_hold_any_character(shop, name):
    id, parent = f"x:{name}", f"x:{ODD[0]}"
    scene = shop("neighbourhood", {"asset": id})
    assert [card["id"] for card in scene["cards"]] == [id, parent]
    assert shop("asset", asset=id)["name"] == name
    assert shop("path", **{"from": id, "to": parent})["direction"] == "up"
    exported = shop("export", {"format": "json", "assets": [id]}).json()
    assert [one["id"] for one in exported["assets"]] == [id]
    assert id in {one["id"] for one in shop("assets", system="x")["assets"]}


def test_an_export_is_the_file_that_the_api_gives(shop):
    def of_the_api(**params):
        return shop.server.http.get("/api/v1/export", params={"format": "mermaid", **params})

    for order, params in (
        ({}, {}),
        ({"assets": ["stg.orders"]}, {"asset": "stg.orders", "depth": 0}),
        ({"assets": ["stg.orders"], "lineage": True}, {"asset": "stg.orders"}),
        ({"assets": ["raw.orders"], "column": "tip", "lineage": True}, {"asset": "raw.orders.tip"}),
    ):
        ours, theirs = shop("export", {"format": "mermaid", **order}), of_the_api(**params)
        assert ours.content == theirs.content
        assert ours.headers["content-disposition"] == theirs.headers["content-disposition"]


def test_strangers_get_404_and_wrong_orders_400(shop):
    shop("asset", status=404, asset="nobody")
    shop("neighbourhood", {"asset": "nobody"}, 404)
    shop("export", {"format": "svg", "column": "id"}, 400)
    shop("layout", {"boxes": [{"id": "a", "width": 0, "height": 1}]}, 400)
    shop("subgraph", {"assets": ["a"] * 10_001}, 400)
