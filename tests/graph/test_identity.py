from hypothesis import given
from hypothesis import strategies as st

from lineal.graph.identity import merge
from lineal.model.assets import Asset
from lineal.model.names import DECLARED, Ref


def table(name, namespace="", **fields):
    return Asset(Ref(namespace, tuple(name.split("."))), name, **fields)


def names(*mentions):
    return sorted(asset.name for asset in merge(mentions).assets)


def test_a_partly_qualified_name_joins_its_only_match():
    assert names(table("orders"), table("RAW.Orders"), table("shop.raw.orders", "duckdb://a")) == [
        "shop.raw.orders"
    ]


def test_a_name_with_two_matches_stays_apart_and_is_a_finding():
    merged = merge([table("orders"), table("raw.orders"), table("mart.orders")])
    assert len(merged.assets) == 3
    assert [(f.code, f.asset) for f in merged.findings] == [("unresolved", "orders")]


def test_the_same_name_in_two_databases_is_two_assets():
    assert len(names(table("raw.orders", "duckdb://a"), table("raw.orders", "duckdb://b"))) == 2


def test_a_bare_platform_matches_a_location_on_it():
    assert len(names(table("a.b.c", "duckdb"), table("a.b.c", "duckdb://a"))) == 1
    assert len(names(table("a.b.c", "postgres"), table("a.b.c", "duckdb://a"))) == 2


def test_a_table_made_without_a_schema_is_only_the_default_schemas():
    assert names(table("orders", defined=True), table("raw.orders")) == ["orders", "raw.orders"]
    assert names(table("orders", defined=True), table("main.orders")) == ["main.orders"]


def test_a_declared_name_reaches_an_asset_by_its_alias():
    model = table("a.b.customers", aliases=(Ref("dbt", ("model", "p", "dim")),), owners=("x",))
    (asset,) = merge([model, table("dim", DECLARED, owners=("y",))]).assets
    assert (asset.name, asset.owners) == ("a.b.customers", ("x", "y"))


@given(st.data())
def test_the_order_of_mentions_does_not_matter(data):
    mention = st.builds(
        table,
        st.sampled_from(["t", "T", "s.t", "z.t", "main.t", "d.s.t", "e.s.t"]),
        st.sampled_from(["", "duckdb", "duckdb://a", DECLARED]),
        defined=st.booleans(),
        kind=st.sampled_from(["", "table", "view"]),
    )
    mentions = data.draw(st.lists(mention, max_size=7))
    first, second = merge(mentions), merge(data.draw(st.permutations(mentions)))
    assert (first.assets, first.asset_of) == (second.assets, second.asset_of)
