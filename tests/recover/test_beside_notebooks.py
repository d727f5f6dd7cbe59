"""A SQL project that also holds notebooks, which Lineal reads and cannot run."""

import pytest
from projects import short

from lineal import InputError

pytestmark = pytest.mark.only("duckdb")

HEAD = "# Databricks notebook source\n"
CODE = {
    "lib.py": "def save(frame, name):\n    frame.write.saveAsTable(name)\n",
    "look.py": f'{HEAD}display(spark.table("mart.stg"))\n',
    "score.py": f'{HEAD}from lib import save\nsave(spark.table("mart.revenue"), "mart.scores")\n',
    # Into an input and into a table with a recipe: neither may make the project a cycle.
    "back.py": f'{HEAD}spark.table("mart.top").write.insertInto("raw.customers")\n'
    'spark.table("mart.counts").write.insertInto("mart.stg")\n',
    "far.py": f'{HEAD}spark.table("lake.events").join(spark.table("mart.levels")).write.saveAsTable("lake.daily")\n',
}


@pytest.fixture
def mixed(estate):
    estate.sql("create table mart.scores as select * from mart.revenue")
    estate.write(CODE)
    estate.workspace.scan()
    assert "score.py" in [one.asset.name for one in estate.workspace.impact("raw.orders").assets]
    return estate


def actions(plan):
    return {short(step.asset): step.action for step in plan.steps}


def test_code_is_never_a_step_and_what_it_makes_is_left_to_a_person(mixed):
    plan = mixed.workspace.recover("mart.stg")
    rebuilt = dict.fromkeys(("stg", "revenue", "top", "counts"), "sql")
    assert actions(plan) == rebuilt | {"scores": "manual"}
    assert "run score.py again" in next(s.note for s in plan.steps if s.action == "manual")
    assert any("also written by back.py" in warning for warning in plan.warnings)
    assert plan.also_missing == ()
    with pytest.raises(InputError, match="is code"):
        mixed.workspace.recover("score.py")


def test_a_table_that_the_warehouse_never_had_is_no_damage_and_holds_nothing_up(mixed):
    assert "lake." not in " ".join(mixed.workspace.snapshot().warnings)
    assert mixed.workspace.recover() is None
    mixed.sql("drop table mart.levels")
    plan = mixed.workspace.recover()
    assert actions(plan) == {"levels": "sql", "daily": "none"}
    assert "run far.py" in plan.steps[-1].note
    mixed.workspace.approve(plan)
    assert mixed.workspace.run(plan).status == "succeeded"


def test_what_a_recipe_reads_from_a_script_is_waited_for(mixed):
    mixed.write({"late.sql": "create or replace table mart.late as select * from lake.daily"})
    mixed.workspace.scan()
    assert actions(mixed.workspace.recover("mart.levels"))["daily"] == "manual"
    assert actions(mixed.workspace.drill("mart.levels"))["daily"] == "not rehearsed"


@pytest.mark.parametrize(
    "command", ['run = "python ./score.py"', 'run = "python -m score"', 'call = "score:main"']
)
def test_what_a_command_of_the_plan_writes_is_checked_after_it(mixed, command):
    section = f'[assets."ml.model"]\nkind = "ml_model"\nneeds = ["mart.revenue"]\n{command}\n'
    mixed.write({"lineal.toml": (mixed.root / "lineal.toml").read_text() + section})
    mixed.workspace.scan()
    steps = {short(step.asset): step for step in mixed.workspace.recover("mart.revenue").steps}
    assert steps["scores"].action == "check"
    assert steps["model"].id in steps["scores"].parents


def test_a_campaign_is_the_same_with_notebooks_as_without(estate):
    def campaign():
        plan = estate.workspace.fuzz(max_faults=12)
        return plan.all_steps, plan.warnings, plan.fingerprint

    estate.sql("create table mart.scores as select * from mart.revenue")
    before = campaign()
    estate.write(CODE)
    estate.workspace.scan()
    assert estate.workspace.ls(kind="notebook")
    assert campaign() == before
