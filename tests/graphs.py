"""Graphs made by hand, and names that trouble every format."""

from lineal.graph.naming import storage_named
from lineal.model.assets import Asset, Edge, Origin
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.names import Ref, split_name
from lineal.store.fragments import replace_fragments
from lineal.workspace.folder import Folder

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


def store(root, assets, edges=(), column_edges=(), findings=()):
    """Make these the graph of the workspace at `root`."""
    root.mkdir(parents=True, exist_ok=True)
    opened = Folder(root)._store(create=True)
    source = ScannedSource(SourceSpec("sql", "by hand"), repr((assets, edges)), discovered=False)
    with opened.writing_graph() as connection:
        fragment = Fragment(
            tuple(assets), tuple(edges), tuple(column_edges), findings=tuple(findings)
        )
        replace_fragments(connection, [(source, fragment)])
    opened.close()


def sketch(root, text, findings=(), **fields):
    """Store a graph, and give the id of each name. Each line is a chain of edges, or one asset.

    `raw.a -reads- notebook:load -writes- raw.b`: a bare name is a table's, and one with a slash a
    path's. `-feeds:load-` goes via `load`, and `~feeds~` was observed. `fields` are by name.
    """
    assets, links = {}, []

    def named(word):
        kind, _, name = word.partition(":") if "://" not in word else ("", "", word)
        kind, name = (kind, name) if name else ("", kind)
        if name not in assets:
            if kind:
                ref, usual = Ref("x", (name,), exact=True), {"origin": Origin(name)}
            else:
                ref = storage_named(name).ref if "/" in name else Ref("", split_name(name))
                kind, usual = "path" if "/" in name else "table", {}
            assets[name] = Asset(ref, name, kind, **usual | fields.get(name, {}))
        return assets[name].id

    for number, line in enumerate(text.strip().splitlines(), 1):
        words = line.split()
        ids = [named(word) for word in words[::2]]
        links += [(*step, number) for step in zip(ids, words[1::2], ids[1:], strict=False)]
    edges = []
    for source, arrow, target, line in links:
        kind, _, via = arrow[1:-1].partition(":")
        basis = "observed" if arrow[0] == "~" else "code"
        edges.append(
            Edge(
                source,
                target,
                kind,
                named(via) if via else None,
                Origin("sketch", line),
                basis=basis,
            )
        )
    store(root, list(assets.values()), edges, findings=findings)
    return {name: asset.id for name, asset in assets.items()}
