"""A small project over DuckDB, and what DataHub has of it and beyond it."""

from projects import WAREHOUSE

from datahub_stand_in import entities as e

RAW, CLEAN, REVENUE = (
    e.dataset(f"shop.{name}") for name in ("raw.orders", "main.clean", "main.revenue")
)
CHART, DASHBOARD = "urn:li:chart:(looker,7)", "urn:li:dashboard:(looker,sales)"
EVERYTHING = 'write = ["urn:li:dataset:(urn:li:dataPlatform:duckdb,shop.*,PROD)"]\n'
ORDERS = """
    create schema if not exists raw;
    create or replace table raw.orders as
    select range::int as id, (range % 50 + 1)::int * 100 as amount, ['new', 'paid', 'sent'][range % 3 + 1] as status,
           (now() at time zone 'UTC') - to_hours(range) as updated_at
    from range(300)
"""
MODELS = {
    "sql/clean.sql": "create or replace table clean as select id, amount, status from raw.orders",
    "sql/revenue.sql": "create or replace table revenue as select status, sum(amount) as total from clean group by 1",
}


def configure(folder, hub, more="", *, url=True):
    named = f'url = "{hub.url}"\n' * url
    folder.write({"lineal.toml": f"{WAREHOUSE}[datahub]\n{named}backoff = 0\nwait = 1\n{more}"})


def fill(hub):
    # Two sources say that it has one tag.
    claimed = {
        "tag": "urn:li:tag:pii",
        "attribution": {**e.STAMP, "source": "urn:li:dataHubAction:spread"},
    }
    hub.put(
        RAW,
        schemaMetadata=e.schema(
            id="INTEGER", amount="INTEGER", status="VARCHAR", updated_at="TIMESTAMP"
        ),
        ownership=e.owners("urn:li:corpGroup:ingest"),
        globalTags={"tags": [*e.tags("pii", "sandbox")["tags"], claimed]},
    )
    hub.put(
        "urn:li:corpGroup:ingest",
        corpGroupInfo={"email": "ingest@example.com", "admins": [], "members": [], "groups": []},
    )
    hub.put(CLEAN, upstreamLineage=e.upstreams(RAW))
    hub.put(REVENUE, upstreamLineage=e.upstreams(CLEAN))
    hub.put(CHART, chartInfo=e.shown("Revenue by status", inputs=[{"string": REVENUE}]))
    hub.put(DASHBOARD, dashboardInfo=e.shown("Sales", charts=[CHART]))
    hub.put(
        "urn:li:assertion:amounts",
        assertionInfo=e.values(RAW, "amount", e.rule("BETWEEN", 1, 10_000)),
    )
    hub.put("urn:li:assertion:statuses", assertionInfo=e.volume(REVENUE, e.rule("EQUAL_TO", 3)))


def build(folder):
    folder.write(MODELS)
    folder.sql(";".join([ORDERS, *MODELS.values()]))
