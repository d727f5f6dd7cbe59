"""Graphs made by hand, and names that trouble every format."""

from lineal.model.assets import Asset
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.names import Ref
from lineal.store.database import Store
from lineal.store.fragments import replace_fragments

ODD = (
    'say "hi"',
    "it's, a; list",
    "two\nlines\r",
    "back\\slash\\",
    "表 é 😀",
    "<b>&amp;</b> ]]>",
    "=1+1",
    "end",
    "`tick` #35; %% [x]",
    " NULL ",
    "bell\x07 nul\x00",
)

SHOP = {
    "build.sql": """
        create table stg.orders as select id, customer_id, amount from raw.orders where status = 'paid';
        create table mart.revenue as
        select c.email as contact, sum(s.amount + o.tip) as total
        from stg.orders s join raw.orders o on o.id = s.id join raw.customers c on c.id = s.customer_id
        group by 1;
    """,
    "stock.sql": "create table mart.stock as select sku from raw.stock",
    "lineal.toml": """
        [[sources]]
        path = "."
        dialect = "duckdb"
        [assets."raw.customers"]
        owner = "crm"
        tags = ["pii"]
        [assets."mart.revenue"]
        owner = "finance"
        [assets.weekly]
        kind = "dashboard"
        owner = "finance"
        needs = ["mart.revenue"]
    """,
}


def table(name, kind="table", **fields):
    """Its id is `x:` and its name."""
    return Asset(Ref("x", (name,), exact=True), name, kind, **fields)


def store(root, assets, edges=(), column_edges=()):
    """Make these the graph of the workspace at `root`."""
    (root / ".lineal").mkdir(parents=True, exist_ok=True)
    opened = Store(root / ".lineal" / "store.sqlite")
    source = ScannedSource(SourceSpec("sql", "by hand"), repr((assets, edges)), discovered=False)
    with opened.writing() as connection:
        fragment = Fragment(tuple(assets), tuple(edges), tuple(column_edges))
        replace_fragments(connection, [(source, fragment)])
    opened.close()
