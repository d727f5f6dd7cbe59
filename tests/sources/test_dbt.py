import json
import shutil

import pytest
from projects import short

from lineal import InputError, Workspace
from lineal.model.assets import Column

EDGES = """
customers stg_customers, orders stg_orders, payments stg_payments, stock stock_levels,
stg_customers customers, countries customers, stg_customers customer_tiers,
payments order_payments, stg_payments order_payments, order_payments fct_orders,
stg_orders fct_orders, fct_orders daily_revenue, fct_orders customer_value_v1,
fct_orders customer_value_v2, customers customer_value_v2, daily_revenue revenue_dashboard,
customer_value_v2 revenue_dashboard
"""
EXPECTED = {tuple(edge.split()) for edge in EDGES.split(",")}


def edges(project):
    return {(short(source), short(target)) for source, target in project.feeds()}


@pytest.fixture
def without_dbt(monkeypatch, shop):
    monkeypatch.setenv("PATH", "/nowhere")


@pytest.mark.usefixtures("without_dbt")
def test_a_current_manifest_gives_the_whole_graph_without_starting_dbt(shop):
    assert shop.workspace.scan().findings == ()
    assert edges(shop) == EXPECTED
    show = shop.workspace.show
    facts = {
        name: (show(name).asset.name, show(name).asset.kind, *show(name).asset.owners)
        for name in (
            "raw.customers",
            "raw.inventory",
            "stg_payments",
            "dim_customers",
            "fct_orders",
            "customer_value",
            "revenue_dashboard",
        )
    }
    assert facts == {
        "raw.customers": ("shop.raw.customers", "table", "crm@example.com"),
        "raw.inventory": ("shop.raw.stock", "table", "ingest@example.com"),
        "stg_payments": ("shop.analytics_staging.stg_payments", "view", "payments@example.com"),
        "dim_customers": ("shop.analytics.customers", "table"),
        "fct_orders": ("shop.analytics.fct_orders", "table", "finance@example.com"),
        "customer_value": ("shop.analytics.customer_value_v2", "table", "growth@example.com"),
        "revenue_dashboard": ("revenue_dashboard", "dashboard", "reporting@example.com"),
    }
    assert Column("amount", "DECIMAL(12,2)") in show("stg_payments").asset.columns
    assert str(show("raw.payments").asset.origin) == "models/staging/sources.yml:15"
    assert (show("customer_tiers").asset.history, show("customer_tiers").recipe) == (True, None)
    checks = {check.name: check for check in show("fct_orders").checks}
    amount = checks["not_null_fct_orders_amount"]
    assert (amount.where, amount.warn_if, amount.error_if) == ("status = 'completed'", ">0", ">5")
    assert "revenue_adds_up" in checks
    assert [check.severity for check in show("dim_customers").checks] == ["warn", "error"]


@pytest.mark.usefixtures("without_dbt")
def test_a_bare_manifest_is_scanned_with_its_catalog(shop, folder):
    for name in ("manifest.json", "catalog.json"):
        shutil.copy(shop.root / "target" / name, folder.root)
    folder.workspace.scan()
    assert edges(folder) == EXPECTED
    assert Column("on_hand", "BIGINT") in folder.workspace.show("stock").asset.columns
    with pytest.raises(InputError, match="manifest alone"):
        folder.workspace.recover("fct_orders")


@pytest.mark.parametrize("damage", ["half", "empty", "other", "old", "shape"])
def test_a_bad_manifest_is_explained_and_changes_nothing(shop, folder, damage):
    text = (shop.root / "target" / "manifest.json").read_text()
    folder.write({"manifest.json": text.encode()})
    folder.workspace.scan("manifest.json")
    before = folder.workspace.export()
    broken, said = {
        "half": (text[: len(text) // 2], "half written"),
        "empty": ("", "half written"),
        "other": ('{"name": "app"}', "not a dbt manifest"),
        "old": (text.replace("manifest/v1", "manifest/v", 1), "older than 1.7"),
        "shape": (json.dumps({**json.loads(text), "nodes": {"a": 1}}), "damaged manifest: nodes.a"),
    }[damage]
    folder.write({"manifest.json": broken.encode()})
    for paths in ((), ("manifest.json",)):
        with pytest.raises(InputError, match=said):
            folder.workspace.scan(*paths)
    assert folder.workspace.export() == before


def test_a_stale_manifest_is_compiled_again_into_our_own_folder(shop):
    def their_files():
        paths = (path for name in ("target", "logs") for path in (shop.root / name).rglob("*"))
        return {path: path.read_bytes() for path in paths if path.is_file()}

    theirs = their_files()
    (shop.root / "models/marts/stock_levels.sql").unlink()
    messages = []
    with Workspace(shop.root, on_message=messages.append) as workspace:
        workspace.scan()
        workspace.scan()
    assert messages == ["Compiling shop with dbt (target dev)"]
    assert edges(shop) == EXPECTED - {("stock", "stock_levels")}
    assert their_files() == theirs


@pytest.mark.usefixtures("without_dbt")
def test_without_dbt_a_stale_manifest_is_used_and_said_to_be_stale(shop):
    shop.edit("models/marts/stock_levels.sql", "< 10", "< 12")
    (finding,) = shop.workspace.scan().findings
    assert "may be out of date" in finding.message
    shutil.rmtree(shop.root / "target")
    with pytest.raises(InputError, match="no `dbt` on PATH"):
        shop.workspace.scan()


@pytest.mark.usefixtures("without_dbt")
@pytest.mark.slow
def test_dbt_is_found_in_the_projects_own_environment(shop):
    shutil.rmtree(shop.root / "target")
    (shop.root / ".venv").symlink_to(shop.root.joinpath(shop.program).parent.parent)
    assert "compiled by dbt" in shop.workspace.scan().sources[0].summary


@pytest.mark.slow
def test_when_a_macros_table_is_gone_the_graph_comes_from_parsing(shop):
    shop.write({"models/direct.sql": "select * from raw.stock"})
    shop.workspace.scan()
    shop.change("drop table raw.payments")
    shop.edit("models/marts/stock_levels.sql", "< 10", "< 12")
    (finding,) = shop.workspace.scan().findings
    assert "payments" in finding.message
    assert "dbt parse" in finding.message
    assert edges(shop) == EXPECTED | {("stock", "direct")}


@pytest.mark.parametrize(
    "code",
    [
        "{{ no_such_macro() }}",
        *(
            pytest.param(one, marks=pytest.mark.slow)
            for one in ("{{ ref('nothing') }}", "{% if %}")
        ),
    ],
)
def test_a_compile_error_names_the_model_and_changes_nothing(shop, code):
    shop.workspace.scan()
    before = shop.workspace.export()
    shop.write({"models/broken.sql": f"select * from {code}"})
    with pytest.raises(InputError, match=r"(?s)broken\.sql.*unchanged"):
        shop.workspace.scan()
    assert shop.workspace.export() == before


def test_a_locked_database_names_its_holder_and_changes_nothing(shop):
    shop.workspace.scan()
    before = shop.workspace.export()
    shop.write({"models/new.sql": "select 1"})
    with (
        shop.locked(),
        pytest.raises(InputError, match=r"shop.duckdb is locked by another process.*PID"),
    ):
        shop.workspace.scan()
    assert shop.workspace.export() == before


@pytest.mark.slow
def test_packages_count_and_disabled_nodes_do_not(project):
    project.write(
        {
            "packages.yml": "packages: [{local: vendor}]",
            "vendor/dbt_project.yml": "name: vendor\nconfig-version: 2",
            "vendor/models/dates.sql": "select 1 as day",
            "models/m.sql": "select * from {{ ref('vendor', 'dates') }}",
            "models/off.sql": "{{ config(enabled=false) }} select * from {{ ref('m') }}",
        }
    )
    project.dbt("deps")
    project.workspace.scan()
    assert [asset.name for asset in project.workspace.ls()] == ["shop.main.dates", "shop.main.m"]
    assert (
        project.workspace.show("dates").asset.origin.file == "dbt_packages/vendor/models/dates.sql"
    )
    assert project.recover().status == "succeeded"


def test_a_profiles_password_is_stored_nowhere(project, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2-env")
    settings = "settings: {s3_secret_access_key: \"{{ env_var('SHOP_PASSWORD') }}\"}, password: hunter2-file"
    project.edit("profiles.yml", "threads: 3", settings)
    project.write({"models/m.sql": "select 1 as n"})
    assert len(project.workspace.recover().steps) == 1
    files = [path for path in (project.root / ".lineal").rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
