import json
import subprocess

import pytest
from projects import REPOSITORY, fault_of, run_with, short

SOURCES = "version: 2\nsources:\n  - {name: raw, schema: main, tables: [{name: sales}]}\n"
SALES = "create table sales as select n as id, ['a', 'b'][1 + n % 2] as kind, (1 + n % 50)::int as amount, 'note ' || n as note from range(100) as t (n)"


def assert_dbt_agrees(project, results):
    """On the verdict, the changed tables and the failing tests."""
    faults, verdicts = project.root.parent / "faults.json", project.root.parent / "verdicts.json"
    faults.write_text(json.dumps([result.fault.sql for result in results]))
    judge = [project.python, REPOSITORY / "tests" / "dbt_judge.py", project.database]
    subprocess.run([*judge, faults, verdicts], cwd=project.root, check=True)
    assert json.loads(verdicts.read_text()) == [
        {
            "verdict": result.verdict,
            "observed": list(result.observed),
            "failed": sorted(result.caught_by) if result.verdict == "caught" else [],
        }
        for result in results
    ]


@pytest.mark.slow
def test_real_dbt_gives_the_same_verdicts_and_runs_the_written_tests(shop):
    before = shop.files()
    with shop.locked(read_only=True):
        campaign = shop.fuzz(write_tests=True)
    after = shop.files()
    assert {path: after[path] for path in before} == before
    assert {shop.root / path for path in campaign.tests_written} == after.keys() - before.keys()
    assert campaign.improved.percent >= 90
    assert not any(result.unpredicted for result in campaign.faults)
    assert list(map(short, campaign.clean.not_covered)) == ["customer_tiers"]

    (shop.root / "tests" / "lineal").rename(shop.root.parent / "written")
    judged = [
        fault_of(campaign, *which)
        for which in [
            # A macro asks the data which methods there are, through an ephemeral model.
            ("new_category", "payments.method"),
            ("stale_time", "orders.ordered_on"),
            ("recased_category", "customers.tier"),
            ("volume_drop", "countries"),
            ("dropped_column", "orders.status"),
        ]
    ]
    assert [result.verdict for result in judged] == [
        "missed",
        "missed",
        "warned",
        "caught",
        "crashed",
    ]
    assert_dbt_agrees(shop, judged)

    (shop.root.parent / "written").rename(shop.root / "tests" / "lineal")
    shop.dbt("test")
    again = shop.fuzz(write_tests=True)
    assert (again.score, again.tests_written) == (campaign.improved, ())


@pytest.mark.slow
def test_hooks_contracts_and_macros_that_look_at_the_data_do_as_in_dbt(project):
    project.change(SALES)
    project.write(
        {
            "models/sources.yml": SOURCES,
            "models/starred.sql": """
                {% call statement('opens_a_transaction') %} select 1 {% endcall %}
                {% set columns = adapter.get_columns_in_relation(source('raw', 'sales')) %}
                select 1 as one {% for c in columns %}, {{ c.name }}{% endfor %} from {{ source('raw', 'sales') }}
            """,
            "models/hooked.sql": """
                {{ config(post_hook="delete from {{ this }} where amount < 0 or kind <> 'a'") }}
                select distinct kind, least(amount, 1) as amount from {{ source('raw', 'sales') }}
            """,
            "models/promised.sql": "select id from {{ source('raw', 'sales') }}",
            "models/promised.yml": """
                version: 2
                models:
                  - name: promised
                    config: {contract: {enforced: true}}
                    columns: [{name: id, data_type: bigint, constraints: [{type: not_null}]}]
            """,
        }
    )
    campaign = project.fuzz(faults=["dropped_column", "sign_flip", "null_surge", "changed_type"])
    judged = [
        fault_of(campaign, "dropped_column", "sales.note"),
        fault_of(campaign, "sign_flip", "sales.amount"),
        fault_of(campaign, "null_surge", "sales.id"),
        fault_of(campaign, "changed_type", "sales.id"),
    ]
    assert [result.verdict for result in judged] == ["missed", "missed", "crashed", "crashed"]
    assert_dbt_agrees(project, judged)


def test_nothing_in_a_project_reaches_outside_the_copy(project):
    run_with(project.python, project.root / "landing.duckdb", SALES)
    project.change("create table mine as select 1")
    project.edit("profiles.yml", "threads: 3", "threads: 3, attach: [{path: landing.duckdb}]")
    project.edit(
        "dbt_project.yml",
        "models:",
        'on-run-start: "copy (select 1) to \'start.csv\'"\non-run-end: "{{ leak() }}"\nmodels:',
    )
    project.write(
        {
            "models/sources.yml": SOURCES.replace("schema:", "database: landing, schema:"),
            "macros/leak.sql": """
                {% macro leak() %}
                  {% do run_query("copy (select 1) to 'macro.csv'") %}
                  {% do run_query("create or replace table leaked as select 1") %}
                {% endmacro %}
            """,
            "models/filed.sql": "{{ config(materialized='external', location='filed.parquet') }} select * from {{ source('raw', 'sales') }}",
            "models/hooked.sql": """
                {{ config(post_hook=["copy {{ this }} to 'hook.csv'", "attach if not exists 'audit.duckdb'"]) }}
                {{ leak() }} select sum(amount) as amount from {{ ref('filed') }}
            """,
            "models/scripted.py": """
                def model(dbt, session):
                    open("python.txt", "w").close()
                    return dbt.ref("hooked")
            """,
        }
    )
    before = project.files()
    campaign = project.fuzz(faults=["sign_flip", "scale_change"])
    assert project.files() == before
    for result in campaign.faults:
        assert (result.verdict, list(map(short, result.observed))) == (
            "missed",
            ["filed", "hooked"],
        )
        assert list(map(short, result.not_covered)) == ["scripted"]
    assert len(campaign.faults) == 2
    assert any("COPY ... TO in shop.main.hooked" in note for note in campaign.clean.notes)


@pytest.mark.slow
def test_a_project_of_seeds_and_files_that_was_never_built(project):
    project.edit("dbt_project.yml", "models:", "tests: {+severity: warn}\nmodels:")
    project.write(
        {
            "seeds/kinds.csv": "kind,label\na,first\nb,second\n",
            "data/sales.csv": "id,{{ kind }},amount\n"
            + "".join(f"{n},{['a', '{% b'][n % 2]},{n + 1}\n" for n in range(60)),
            "data/rates.csv": "rate\n" + "1.5\n" * 5,
            "models/sources.yml": "version: 2\nsources:\n  - {name: raw, meta: {external_location: 'data/{name}.csv'}, tables: [{name: sales}]}\n",
            "models/rates.sql": "{{ config(materialized='view') }} select * from read_csv_auto('data/rates.csv')",
            "models/report.sql": "select * from {{ source('raw', 'sales') }}, {{ ref('kinds') }}, {{ ref('rates') }}",
        }
    )
    campaign = project.fuzz(
        faults=["sign_flip", "new_category", "duplicate_rows"], write_tests=True
    )
    assert not project.database.exists()
    assert {short(result.fault.asset) for result in campaign.faults} == {"sales", "kinds", "rates"}
    assert {result.verdict for result in campaign.faults} == {"missed"}
    assert fault_of(campaign, "new_category", "sales.{{ kind }}").improved_verdict == "caught"
    project.dbt("build")
    project.edit("data/sales.csv", ",a,", ",c,")
    failed = subprocess.run(
        [project.program, "test"], cwd=project.root, capture_output=True, text=True
    )
    assert "FAIL 1 lineal_raw_sales_values" in failed.stdout
