import ast
import json
import re

import pytest
from orchestrators import Orchestrator
from projects import WAREHOUSE
from waiting import wait_until

ODD = '-it\'s "{{ 1 / 0 }}"\n$(exit) {x} %s é'
CONFIG = f"""{WAREHOUSE}
[assets.lows]
checks = ["select * from lows where n < 0"]

[assets.{json.dumps(ODD)}]
needs = ["joined"]
run = "sh publish.sh --token hunter2-typed"
"""


@pytest.fixture
def diamond(folder):
    folder.write(
        {
            "lineal.toml": CONFIG,
            "publish.sh": 'printf %s "$LINEAL_ASSET" > published',
            "sql/base.sql": "create or replace table base as select n from numbers",
            "sql/lows.sql": "create or replace table lows as select n from base where n < 5",
            "sql/highs.sql": "create or replace table highs as select n from base where n >= 5",
            "sql/joined.sql": "create or replace table joined as from lows union all from highs",
        }
    )
    folder.sql("create table numbers as select range as n from range(10)")
    for name in ("base", "lows", "highs", "joined"):
        folder.sql((folder.root / "sql" / f"{name}.sql").read_text())
    folder.workspace.scan()
    return folder


def approved(folder):
    plan = folder.workspace.recover("base")
    folder.workspace.approve(plan, afresh=True)
    return plan


def tasks_in(source):
    assigned = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
    return next(ast.literal_eval(node.value) for node in assigned if node.targets[0].id == "TASKS")


def test_each_step_is_a_task_whatever_its_name(diamond, lineal):
    twins = ("a b", "a-b", "a b  2", "表", "図", "x" * 300, "x" * 301)
    more = "".join(f'[assets."{name}"]\nkind = "dashboard"\nneeds = ["joined"]\n' for name in twins)
    diamond.write({"lineal.toml": CONFIG + more})
    plan = approved(diamond)
    names = {step.id: step.asset.rpartition(".")[2] for step in plan.steps}
    for format in ("airflow", "dagster", "prefect"):
        source = lineal(diamond, "export", plan.id, "--format", format).out
        tasks = tasks_in(source)
        assert all(re.fullmatch(r"[a-z]\w{0,249}", task, re.A) for task in tasks)
        assert {names[id]: {names[tasks[t][0]] for t in after} for id, after in tasks.values()} == {
            "base": set(),
            "lows": {"base"},
            "highs": {"base"},
            "joined": {"lows", "highs"},
            **{name: {"joined"} for name in (ODD, *twins)},
        }
        assert "hunter2" not in source
    words = ("export", plan.id[:6], "--format", "Prefect", "--json")
    assert lineal(diamond, *words).json == {"plan": plan.id, "format": "prefect", "source": source}
    assert lineal(diamond, *words, "-o", "flow.py").json["file"] == str(diamond.root / "flow.py")
    assert (diamond.root / "flow.py").read_text() == source


def test_only_a_plan_that_may_run_a_step_at_a_time_is_exported(diamond, lineal):
    def refusal(*words):
        error = lineal(diamond, "export", *words, "-o", "dag.py", "--json").json["error"]
        assert not (diamond.root / "dag.py").exists()
        return f"{error['status']} {error['message']}"

    plan, airflow = diamond.workspace.recover("base"), ("--format", "airflow")
    assert re.match("3 .*not approved", refusal(plan.id, *airflow))
    diamond.workspace.approve(plan)
    assert re.match("2 .*for an orchestrator", refusal(plan.id))
    assert re.match("2 .*luigi", refusal(plan.id, "--format", "luigi"))
    assert re.match("2 Only a plan", refusal(*airflow))
    assert re.match("2 .*on a copy", refusal(diamond.workspace.drill("base").id, *airflow))
    diamond.workspace.run(plan)
    assert re.match("3 .*no longer approved", refusal(plan.id, *airflow))
    diamond.workspace.approve(plan)
    diamond.edit("sql/lows.sql", "n < 5", "n < 4")
    assert re.match("3 .*stale", refusal(plan.id, *airflow))


@pytest.mark.orchestrator
@pytest.mark.parametrize("name", ["airflow", "dagster", "prefect"])
def test_a_real_orchestrator_runs_the_plan(name, diamond, tmp_path):
    tool, workspace = Orchestrator(name, tmp_path / "home"), diamond.workspace
    before, published = diamond.contents(), diamond.root / "published"

    def exported():
        plan = approved(diamond)
        # As if it had been exported on another machine.
        source = workspace.export_plan(plan, name).replace(str(diamond.root), str(tmp_path / "no"))
        tool.file.write_text(source)
        tool.env["LINEAL_WORKSPACE"] = str(diamond.root)
        return f"lineal_recover_{plan.id}"

    with tool.ready():
        diamond.sql("drop table base; drop table lows; drop table highs; drop table joined")
        diamond.sql("insert into numbers values (-1)")
        job = exported()
        assert not tool.succeeds(job), tool.output
        assert "select * from lows where n < 0" in tool.output
        assert set(diamond.contents()) - {"main.lows"} == {
            "main.numbers",
            "main.base",
            "main.highs",
        }
        # One invocation of Lineal for each of three tasks: none is retried, none follows a failure.
        (failed,) = workspace.runs()
        assert len(workspace.verify(failed.id).folders) == 3

        diamond.edit("sql/highs.sql", "n >= 5", "n > 4")
        assert not tool.succeeds(job)
        assert "Lineal refused" in tool.output
        assert len(workspace.verify(failed.id).folders) == 3

        diamond.sql("delete from numbers where n < 0")
        assert tool.succeeds(exported()), tool.output
        assert diamond.contents() == before
        assert published.read_text() == ODD
        assert [run.status for run in workspace.runs() if run.id != failed.id] == ["succeeded"]

        published.unlink()
        diamond.write({"publish.sh": "touch published; sleep 300"})
        with tool.running(exported()) as process:
            wait_until(published.exists, 120)
            assert workspace.runs()[0].status == "running"
            process.terminate()
            wait_until(lambda: workspace.runs()[0].status == "failed", 30)
        stopped = workspace.verify(workspace.runs()[0].id)
        assert (len(stopped.folders), stopped.problems) == (5, ())
