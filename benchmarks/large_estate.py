"""Store a made-up company's estate in a workspace: benchmarks/large_estate.py FOLDER [ASSETS].

Each domain has sources, raw tables, staging, intermediate models, marts and products. Domains
borrow a little from each other, and a tenth of all assets are children of one hub.
"""

import random
import sys
from contextlib import closing
from itertools import product
from pathlib import Path

from lineal.model.assets import Asset, Column, ColumnEdge, Edge, Finding, Origin
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.names import Ref
from lineal.model.recipes import Check, Recipe, Statement
from lineal.store.database import Store
from lineal.store.fragments import replace_fragments

HUB = "core.dim_customers"
WAREHOUSE = "snowflake://acme"
DOMAINS = """sales finance marketing support logistics product billing risk people search ads growth
pricing supply retail partners mobile legal payroll fleet content loyalty fraud treasury""".split()
THINGS = """orders invoices payments refunds sessions visits tickets shipments returns accounts
plans contracts leads campaigns clicks devices vendors products prices stores budgets claims reviews
carts coupons routes shifts alerts quotes renewals""".split()
ASPECTS = """daily weekly monthly history latest enriched by_region by_channel summary items events
cohorts forecast totals changes emea apac americas scored matched""".split()
FIELDS = {
    "BIGINT": "customer_id account_id order_id product_id store_id quantity visits attempts",
    "VARCHAR": "status channel country region currency email category segment source_system sku",
    "DECIMAL(18,2)": "amount net_amount tax discount cost margin balance score",
    "TIMESTAMP": "created_at updated_at closed_at loaded_at first_seen_at last_seen_at",
    "BOOLEAN": "is_active is_test is_deleted is_new",
}
COLUMNS = [Column(name, type) for type, names in FIELDS.items() for name in names.split()]
# Each layer's share of a domain, the start of its names, and how many parents each may have.
LAYERS = (
    (0.10, "source", 0),
    (0.12, "raw", 1),
    (0.18, "stg", 1),
    (0.24, "int", 3),
    (0.24, "fct", 3),
    (0.12, "product", 2),
)
WIDTH = 20


class Company:
    def __init__(self, size):
        self.chance = random.Random(0)
        self.assets, self.edges, self.flows, self.checks, self.recipes = [], [], [], [], []
        self.findings, self.parents = [], {}
        domains = DOMAINS[: max(2, min(len(DOMAINS), size // 50))]
        self.hub = self.table(HUB, "table", "platform")
        models, earlier = [], []
        for at, domain in enumerate(domains):
            layers = self.domain(domain, len(range(at, size - 1, len(domains))), earlier)
            models += layers[3] + layers[4]
            earlier += layers[2]
            if at < 3:
                self.parents[self.hub.id].append(layers[2][0])
        for child in self.chance.sample(models, size // 10):
            self.parents[child.id].append(self.hub)
        for asset in self.assets:
            self.derive(asset, self.parents[asset.id])

    def domain(self, domain, size, elsewhere):
        chance, layers = self.chance, []
        topics = [*THINGS, *map("_".join, product(THINGS, ASPECTS))]
        counts = [int(size * share) for share, _, _ in LAYERS]
        counts[3] += size - sum(counts)
        for count, (_, layer, most) in zip(counts, LAYERS, strict=True):
            names = sorted(
                topics[n % len(topics)] + f"_v{n // len(topics) + 1}" * (n >= len(topics))
                for n in chance.sample(range(count * 2), count)
            )
            made = [self.asset(domain, layer, name) for name in names]
            for at, asset in enumerate(made if layers else ()):
                for n in range(chance.randint(1, most)):
                    before = layers[-1 if not n or chance.random() < 0.8 else -2]
                    near = at * len(before) // count + (chance.randint(-4, 4) if n else 0)
                    self.parents[asset.id].append(before[max(0, min(near, len(before) - 1))])
                if layer == "int" and elsewhere and chance.random() < 0.02:
                    self.parents[asset.id].append(chance.choice(elsewhere))
            layers.append(made)
        return layers

    def asset(self, domain, layer, name):
        if layer == "source":
            ref, kind = self.chance.choice(
                (
                    (Ref(f"postgres://{domain}:5432", (domain, "public", name)), "table"),
                    (Ref("kafka://events", (f"{domain}.{name}",), exact=True), "topic"),
                    (Ref("s3://lake", (f"{domain}/{name}",), exact=True), "path"),
                )
            )
            return self.add(ref, kind, "ingest", columns=self.columns())
        if layer == "product":
            kind = self.chance.choice(("dashboard", "dashboard", "dashboard", "ml_model"))
            system = "looker" if kind == "dashboard" else "mlflow"
            return self.add(Ref(system, (domain, f"{name}_{kind}")), kind, domain)
        kind = "view" if layer == "stg" else "table"
        return self.table(f"{domain}.{layer}_{name}", kind, "ingest" if layer == "raw" else domain)

    def table(self, name, kind, team):
        return self.add(
            Ref(WAREHOUSE, tuple(name.split("."))),
            kind,
            team,
            columns=self.columns(),
            origin=Origin(f"models/{name.replace('.', '/')}.sql", 1),
            tags=self.chance.choice(((), (), (), ("pii",), ("certified",), ("hourly",))),
        )

    def columns(self):
        return (Column("id", "BIGINT"), *self.chance.sample(COLUMNS, WIDTH - 1))

    def add(self, ref, kind, team, **fields):
        self.assets.append(Asset(ref, ref.name, kind, owners=(f"{team}@example.com",), **fields))
        self.parents[ref.id] = []
        return self.assets[-1]

    def derive(self, asset, parents):
        """Each column comes from the last parent that has one of its name."""
        id, origin, parents = asset.id, asset.origin, [*{one.id: one for one in parents}.values()]
        traced = "columns" if asset.columns else "table"
        self.edges += (Edge(one.id, id, origin=origin, traced=traced) for one in parents)
        if not parents or not asset.columns:
            return
        having = {column.name: one for one in parents for column in one.columns}
        selected = []
        for line, column in enumerate(asset.columns, 2):
            name, at = column.name, Origin(origin.file, line)
            if source := having.get(name):
                self.flows.append(ColumnEdge(source.id, name, id, name, "direct", name, at))
            selected.append(f"{source.ref.leaf}.{name}" if source else f"null as {name}")
        tables = "\njoin ".join(one.name + " using (id)" * bool(n) for n, one in enumerate(parents))
        sql = f"create {asset.kind} {asset.name} as select\n    " + ",\n    ".join(selected)
        statement = Statement(f"{sql}\nfrom {tables}", origin)
        self.recipes.append(Recipe(id, "sql", id, origin, statements=(statement,)))
        if self.chance.random() < 0.3:
            query = f"select * from {asset.name} where id is null"
            self.checks.append(Check(id, "id is not null", "sql", id, origin, (id,), query))
        if self.chance.random() < 0.003:
            message = "What this reads through EXECUTE is only known when it runs."
            self.findings.append(Finding("unresolved", message, id, origin))


def store_fragment(folder, fragment):
    Path(folder, ".lineal").mkdir(parents=True)
    with closing(Store(Path(folder, ".lineal", "store.sqlite"))) as store:
        fill(store, fragment)


def fill(store, fragment):
    with store.writing_graph() as connection:
        source = ScannedSource(SourceSpec("sql", "models"), "", discovered=False)
        replace_fragments(connection, [(source, fragment)])


def store_estate(folder, size=20_000):
    made = Company(size)
    parts = made.assets, made.edges, made.flows, made.checks, made.recipes, made.findings
    store_fragment(folder, Fragment(*map(tuple, parts)))


if __name__ == "__main__":
    store_estate(sys.argv[1], *map(int, sys.argv[2:]))
