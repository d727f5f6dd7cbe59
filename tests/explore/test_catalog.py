"""Counting, listing, searching and inspecting assets, as the console does."""

from types import SimpleNamespace

import pytest
from graphs import store, table
from serving import PRODUCER, SPEC

from lineal import Workspace
from lineal.explore.views.findings import named_findings
from lineal.model.answers import Filter
from lineal.model.assets import Asset, Column, Edge, Finding, Origin
from lineal.model.names import Ref
from lineal.model.views import Tally
from lineal.workspace.views import GraphViews


def columns(names):
    return tuple(map(Column, names.split()))


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    root = tmp_path_factory.mktemp("catalog")
    assets = [
        table("mart.reorders", owners=("Sales",), columns=columns("amount")),
        table("mart.fct_orders", owners=("Sales", "finance"), columns=columns("id net_amount")),
        table("jobs.orders", "job"),
        table("raw.orders_old", tags=("pii",)),
        table("raw.orders", "view", tags=("pii",), columns=columns("id Amount status")),
        table("raw.customers", owners=("crm",), columns=columns("id")),
    ]
    store(root, assets)
    with GraphViews(root) as opened:
        yield opened


def test_matches_are_ranked_by_where_the_word_stands_and_data_comes_before_code(views):
    found = views.search("ORDERS", 8)
    expected = ["raw.orders", "jobs.orders", "raw.orders_old", "mart.fct_orders", "mart.reorders"]
    assert [one.name for one in found.assets] == expected
    assert (len(views.search("orders", 2).assets), views.search("orders", 2).total_assets) == (2, 5)


@pytest.mark.parametrize(
    ("text", "assets", "found_columns", "owners"),
    [
        ("fct mart", ["mart.fct_orders"], [], []),
        (
            "amount",
            [],
            ["mart.reorders.amount", "raw.orders.Amount", "mart.fct_orders.net_amount"],
            [],
        ),
        ("raw.orders.amo", [], ["raw.orders.Amount"], []),
        ("amount fct", [], ["mart.fct_orders.net_amount"], []),
        ("customers.", [], ["raw.customers.id"], []),
        ("sal", [], [], [Tally("Sales", 2)]),
        ("raw.custmers", ["raw.customers"], [], []),
        ("zzz", [], [], []),
        (" ", [], [], []),
    ],
)
def test_search_finds_assets_columns_and_owners(views, text, assets, found_columns, owners):
    found = views.search(text, 8)
    assert [one.name for one in found.assets] == assets
    assert [f"{one.asset.name}.{one.name}" for one in found.columns] == found_columns
    assert (list(found.owners), found.total_columns) == (owners, len(found_columns))


def test_the_overview_counts_with_the_largest_first(views):
    overview = views.overview()
    assert (overview.assets, overview.columns) == (6, 7)
    assert overview.kinds == [Tally("table", 4), Tally("job", 1), Tally("view", 1)]
    assert overview.owners == [Tally("Sales", 2), Tally("crm", 1), Tally("finance", 1)]
    assert overview.tags == [Tally("pii", 2)]


def test_rows_are_filtered_and_sorted(views):
    def listed(sort="name", system=None, **wanted):
        return [row.name for row in views.rows(Filter(**wanted), system, sort)]

    assert listed("-columns")[:3] == ["raw.orders", "mart.fct_orders", "mart.reorders"]
    assert listed("-name", owner="sales") == ["mart.reorders", "mart.fct_orders"]
    assert listed(pattern="raw.o*", tag="pii", kind="table", system="x") == ["raw.orders_old"]
    assert listed(system="postgres") == []


def test_hubs_are_those_with_the_most_children_and_not_the_most_edges(tmp_path):
    """Many assets have a file's edges twice over, and so come first by edges."""
    assets, edges = [table("real"), table("file", "sql_file")], []
    for n in range(40):
        assets.append(table(f"t{n}"))
        edges += [Edge(f"x:t{n}", "x:file", "reads", origin=Origin("f", line)) for line in range(5)]
    edges += [Edge("x:real", f"x:t{n}") for n in range(3)]
    store(tmp_path, assets, edges)
    with GraphViews(tmp_path) as views:
        assert [(hub.name, hub.children) for hub in views.overview().hubs][:2] == [
            ("real", 3),
            ("t0", 1),
        ]


def test_answers_follow_the_graph_when_it_changes(tmp_path):
    with GraphViews(tmp_path) as views:
        seen = [(views.revision(), views.search("t", 8).total_assets)]
        for count in (1, 2):
            store(tmp_path, [table(f"t{n}") for n in range(count)])
            seen.append((views.revision(), views.search("t", 8).total_assets))
    assert [total for _, total in seen] == [0, 1, 2]
    assert len({revision for revision, _ in seen}) == 3


def test_an_event_names_systems_and_sql_but_never_a_file_to_read(tmp_path):
    (tmp_path / "private.sql").write_text("select 'private'")
    known = {"_producer": PRODUCER, "_schemaURL": SPEC}

    def event(job, namespace, facets, outputs=()):
        return {
            "eventType": "COMPLETE",
            "eventTime": "2026-01-01T00:00:00Z",
            "producer": PRODUCER,
            "schemaURL": SPEC,
            "run": {"runId": f"0190a0a0-0000-7000-8000-{len(job):012}"},
            "job": {"namespace": namespace, "name": job, "facets": facets},
            "outputs": [{"namespace": space, "name": name} for space, name in outputs],
        }

    spark = {"jobType": known | {"integration": "SPARK", "processingType": "BATCH"}}
    located = {"sourceCodeLocation": known | {"type": "git", "path": "private.sql"}}
    sql = {"sql": known | {"query": "insert into db.loaded select 1 as id"}}
    outputs = [("s3://lake", "a/b"), ("kafka://host:9092", "clicks"), ("/mnt/data", "odd")]
    with Workspace(tmp_path) as workspace, GraphViews(tmp_path) as views:
        workspace.ingest(
            [
                event("etl", "default", spark | located, outputs),
                event("load", "airflow", sql, [("postgresql://db:5432", "db.loaded")]),
            ]
        )
        systems = {row.name: row.system for row in views.rows(Filter(), None, "name")}
        assert systems == {
            "etl": "spark",
            "load": "airflow",
            "s3://lake/a/b": "s3",
            "clicks": "kafka",
            "odd": "other",
            "db.loaded": "postgres",
        }
        assert {one.name for one in views.overview().systems} == set(systems.values())
        assert (views.inspect("etl").file, views.inspect("etl").sql) == ("private.sql", None)
        assert views.inspect("load").sql == views.inspect("db.loaded").sql == sql["sql"]["query"]


def test_a_dbt_models_code_is_read_from_its_own_file_masked_and_bounded(tmp_path):
    files = {
        "kept.sql": "select * from {{ ref('a') }};\n-- s3\ncreate secret (type s3, secret 'hunter22');",
        "long.sql": "select 1\n" * 50_000,
        "profiles.yml": "password: hunter22",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assets = [
        Asset(
            Ref("x", (f"m{n}",)), f"m{n}", "table", Origin(file), aliases=(Ref("dbt", (f"d{n}",)),)
        )
        for n, file in enumerate([*files, "gone.sql"])
    ]
    store(tmp_path, assets)
    with GraphViews(tmp_path) as views:
        kept, long, other, gone = (views.inspect(asset.name).sql for asset in assets)
    assert kept == files["kept.sql"].replace("hunter22", "*****")
    assert len(long) < 101_000
    assert long.endswith("-- The rest is not shown.")
    assert (other, gone) == (None, None)


def test_a_finding_about_a_whole_source_comes_before_all_others():
    codes = ["unparsed", "unresolved", "uncompiled"]
    graph = SimpleNamespace(
        findings=lambda _: [Finding(code, "") for code in codes], names_of=lambda _: {}
    )
    assert [one.code for one in named_findings(graph)] == codes[::-1]
