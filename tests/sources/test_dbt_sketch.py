"""A dbt project on a machine that cannot run it."""

import json
import re

import pytest
from repositories import Repository

from lineal import InputError

PROJECT = {
    "dbt_project.yml": """
name: shop
profile: shop
vars: {rate: 100, shop: {units: [eur, usd]}}
models:
  shop:
    +meta: {owner: data@example.com}
    marts: {+materialized: table, +schema: marts, +tags: [gold]}
    old: {+enabled: "{{ target.name == 'museum' }}"}
""",
    "requirements.txt": "dbt-bigquery==1.9",
    ".dbtignore": "draft_*",
    "macros/money.sql": """
{# {% macro cents(column) %} unused {% endmacro %} #}
{% macro cents(column) %}{{ return(adapter.dispatch('cents')(column)) }}{% endmacro %}
{% macro default__cents(column) %}{{ column }} / {{ var('rate') }}{% endmacro %}
""",
    "seeds/rates.csv": "unit,rate\neur,1\n",
    "models/shop.yml": """
sources:
  - name: raw
    database: lake
    tables:
      - {name: sales, identifier: sales_v3, columns: [{name: id, tests: [unique]}]}
models:
  - name: totals
    latest_version: 2
    versions: [{v: 1}, {v: 2}]
    columns:
      - name: id
        data_tests:
          - relationships: {to: "ref('orders')", field: id, config: {severity: warn}}
exposures:
  - {name: board, type: dashboard, owner: {email: cfo@example.com}, depends_on: ["ref('totals')"]}
""",
    "models/orders.sql": "select id, {{ cents('cents') }} as paid from {{ source('raw', 'sales') }}",
    "models/priced.sql": """{{ config(materialized='ephemeral') }}
with orders as (select * from {{ ref('orders') }})
select {{ dbt_utils.generate_surrogate_key(['id']) }} as id
{% for unit in var('units') %}, paid as {{ unit }}{% endfor %}
from orders cross join {{ ref('orders') }} as again using (id, paid)""",
    "models/marts/totals_v1.sql": "select 1 as id",
    "models/marts/totals.sql": """select {{ dbt_utils.star(ref('priced'), except=['usd']) }}
from {{ ref('priced') }}""",
    "models/marts/wide.sql": """select {{ packaged.pivot('unit') }} from {{ ref('rates') }}
{% if execute %} join {{ ref('totals', v=1) }} {% endif %}""",
    "models/scores.py": "def model(dbt, session):\n    return dbt.ref('orders')",
    "models/old/gone.sql": "select * from {{ ref('orders') }}",
    "models/draft_idea.sql": "select * from {{ ref('orders') }}",
    "snapshots/kept.sql": """{% snapshot kept %}
{{ config(target_schema='history', unique_key='id', strategy='check', check_cols='all') }}
select * from {{ ref('orders') }}
{% endsnapshot %}""",
}
PROFILE = "shop: {target: dev, outputs: {dev: {type: bigquery, project: acme, dataset: core}}}"


@pytest.fixture(autouse=True)
def no_dbt(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LINEAL_DBT", str(tmp_path / "absent"))


def names(lineage):
    return {one.asset.name: one.columns for one in lineage.assets}


def test_a_bare_checkout_gives_the_graph_that_its_files_show(folder):
    folder.write(PROJECT)
    report = folder.workspace.scan()
    assert folder.feeds() == {
        ("lake.raw.sales_v3", "orders"),
        ("orders", "priced"),
        ("orders", "scores"),
        ("orders", "history.kept"),
        ("priced", "marts.totals_v2"),
        ("marts.totals_v2", "board"),
        ("rates", "marts.wide"),
        ("marts.totals_v1", "marts.wide"),
    }
    assert names(folder.workspace.trace("totals_v2.eur"))["orders"] == ("id", "paid")
    reached = names(folder.workspace.impact("sales_v3.cents"))
    assert ("eur" in reached["marts.totals_v2"], "usd" in reached["marts.totals_v2"]) == (
        True,
        False,
    )
    shown = folder.workspace.show("totals_v2")
    assert (shown.asset.owners, shown.asset.tags) == (("data@example.com",), ("gold",))
    assert [check.severity for check in shown.checks] == ["warn"]
    assert len(folder.workspace.show("sales_v3").checks) == 1
    (finding,) = report.findings
    assert finding.code == "uncompiled"
    for said in ("no profiles.yml", "by table in 1 model", "packaged.pivot", "--profiles-dir"):
        assert said in finding.message


def test_names_follow_the_profile_and_the_projects_own_rule(folder):
    folder.write({**PROJECT, "profiles.yml": PROFILE})
    folder.workspace.scan()
    assert ("acme.core.rates", "acme.core_marts.wide") in folder.feeds()
    rule = "{% macro generate_schema_name(name, node) %} {{ name or target.schema }} {% endmacro %}"
    folder.write({"macros/names.sql": rule})
    folder.workspace.scan()
    assert ("acme.core.rates", "acme.marts.wide") in folder.feeds()


def test_no_plan_rests_on_it_but_questions_do(folder, lineal):
    folder.write(PROJECT)
    assert lineal(folder, "scan").status == 0
    for words in (("recover", "orders"), ("snapshot",), ("fuzz",), ("scan", "--target", "prod")):
        result = lineal(folder, *words)
        assert (result.status, "no profiles.yml" in result.err) == (2, True)
    result = lineal(folder, "why", "orders")
    assert (result.status, "changed" in result.out + result.err) == (0, False)


def test_a_dbt_that_lacks_its_packages_is_done_without(folder, monkeypatch):
    said = "dbt found 2 package(s) specified in packages.yml, but only 0 package(s) installed in x."
    folder.write({**PROJECT, "profiles.yml": PROFILE, "dbt": f"#!/bin/sh\necho '{said}'; exit 2"})
    (folder.root / "dbt").chmod(0o755)
    monkeypatch.setenv("LINEAL_DBT", str(folder.root / "dbt"))
    (finding,) = folder.workspace.scan().findings
    assert "Run `dbt deps`" in finding.message


def manifest(raw, compiled=None):
    def model(name, **more):
        place = {"database": "db", "schema": "s", "package_name": "shop", "resource_type": "model"}
        return {
            "unique_id": name,
            "name": name,
            "original_file_path": f"{name}.sql",
            **place,
            **more,
        }

    about = {"adapter_type": "snowflake", "project_name": "shop"}
    nodes = [
        model("a", raw_code="select 1 as k", compiled_code="select 1 as k"),
        model("b", raw_code=raw, compiled_code=compiled, depends_on={"nodes": ["a"]}),
    ]
    document = {
        "metadata": {"dbt_schema_version": "/dbt/manifest/v12.json", **about},
        "nodes": {node["name"]: node for node in nodes},
    }
    return {"manifest.json": json.dumps(document)}


def test_a_graph_from_dbt_is_not_given_up_for_a_rougher_one(folder, lineal):
    folder.write({**PROJECT, "target/manifest.json": manifest("select 1 as k")["manifest.json"]})
    folder.workspace.scan()
    (folder.root / "target" / "manifest.json").unlink()
    assert lineal(folder, "scan").status == 2
    assert folder.feeds() == {("db.s.a", "db.s.b")}


def test_a_manifest_that_is_only_parsed_has_columns_where_its_jinja_is_plain(folder):
    folder.write(manifest("select a.k + 1 as n from {{ ref('a') }}"))
    assert folder.workspace.scan().findings == ()
    assert names(folder.workspace.trace("b.n")) == {"db.s.a": ("k",)}
    # The project's variables are not in a manifest.
    folder.write(manifest("select {{ var('column', 'k') }} as n from {{ ref('a') }}"))
    (finding,) = folder.workspace.scan().findings
    assert (finding.code, "dbt compile" in finding.message) == ("uncompiled", True)


def test_a_macro_that_finds_no_columns_does_not_say_that_there_are_none(folder):
    raw = "select {{ listed() }} from {{ ref('a') }}"
    folder.write(manifest(raw, "select from db.s.a"))
    (finding,) = folder.workspace.scan().findings
    assert "selects no columns" in finding.message
    for compiled in ("select k from db.s.a", "select from db.s.a"):
        folder.write(manifest(raw, compiled))
        assert folder.workspace.scan().findings == ()
        assert names(folder.workspace.trace("b.k")) == {"db.s.a": ("k",)}


def test_a_models_name_qualifies_its_columns(folder):
    folder.write(manifest("...", "select a.k, s.a.k as again from db.s.a"))
    assert folder.workspace.scan().findings == ()
    assert folder.column_lineage()[0] == {"db.s.b.k": {"db.s.a.k"}, "db.s.b.again": {"db.s.a.k"}}


@pytest.mark.parametrize(
    "jinja",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% set n = range(999)|list %}" + "{% for a in n %}" * 5 + "{% endfor %}" * 5,
        "{% for a in 'abcdefghij' %}" * 12 + "{% endfor %}" * 12,
        "{{ 'a' * 10 ** 12 }}",
        "{{ 9 ** (9 ** 99) }}",
        "{{ ref.__globals__.os.getcwd() }}",
        "{% if %}",
    ],
)
def test_jinja_that_runs_away_costs_only_its_models_columns(folder, jinja):
    folder.write(manifest(f"select k{jinja} from {{{{ ref('a') }}}}"))
    assert [one.code for one in folder.workspace.scan().findings] == ["uncompiled"]
    assert folder.feeds() == {("db.s.a", "db.s.b")}


BARE = {"dbt_project.yml": "name: shop\nprofile: shop\n", "models/a.sql": "select 1 as k"}


def test_a_setting_that_runs_away_is_an_error(folder):
    folder.write({**BARE, "dbt_project.yml": "name: '{{ 9 ** (9 ** 99) }}'\nprofile: shop"})
    with pytest.raises(InputError, match="over 300,000 steps"):
        folder.workspace.scan()


def test_a_model_that_runs_away_keeps_its_name(folder):
    rule = "{% macro generate_schema_name(name, node) %}{{ 'MARTS'.lower() }}{% endmacro %}"
    model = "select * from {{ ref('a') }} {{ 'a' * 10 ** 12 }}"
    folder.write({**BARE, "macros/names.sql": rule, "models/b.sql": model})
    folder.workspace.scan()
    assert folder.feeds() == {("marts.a", "marts.b")}


def test_what_only_dbt_would_have_checked_does_not_stop_it(folder):
    said = """
sources:
  - name: raw
    loaded_at_field: at
    freshness: {warn_after: {count: "{{ var('hours') }}", period: hour}, error_after: 3}
    tables: [{name: t, tests: [{not_null: {where: true}}]}]
"""
    model = "select * from {{ source('raw', 't') }}"
    files = {"models/raw.yml": said, "models/b.sql": model, "models/old.sql": model}
    folder.write({**BARE, **files, ".dbtignore": "!\nbuild\\\nold.sql\n"})
    folder.workspace.scan()
    assert folder.feeds() == {("raw.t", "b")}


def test_no_credential_in_the_environment_reaches_an_expression(folder, monkeypatch):
    for name in ("REGION", "DB_PWD", "API_TOKEN"):
        monkeypatch.setenv(name, f"value_of_{name}")
        model = f"select k || '{{{{ env_var('{name}') }}}}' as k from {{{{ ref('a') }}}}"
        folder.write({**BARE, f"models/{name.lower()}.sql": model})
    folder.workspace.scan()
    kept = b"".join(f.read_bytes() for f in folder.root.glob(".lineal/**/*") if f.is_file())
    assert set(re.findall(rb"value_of_[A-Z]+", kept)) == {b"value_of_REGION"}


def test_a_diff_does_not_go_by_the_columns_that_a_star_found_in_the_warehouse(folder):
    raw = "{# get_columns_in_relation #} select {{ dbt_utils.star(ref('a')) }} from {{ ref('a') }}"
    folder.write(manifest(raw, "select k from db.s.a"))
    Repository(folder.root).commit("Start")
    text = (folder.root / "manifest.json").read_text()
    folder.write({"manifest.json": text.replace("1 as k", "1 as n")})
    review = folder.workspace.diff("HEAD")
    assert ("db.s.b", "n", "added") in {(c.asset, c.column, c.change) for c in review.changes}
    assert "breaks" not in {one.effect for one in review.assets}
