import subprocess
import sys

import pytest

from lineal.demo import Demo


def test_the_demo_recovers_what_it_breaks_and_can_be_run_again(tmp_path, lineal):
    first = lineal(tmp_path, "demo", "shop", "--no-serve")
    assert first.status == 0
    assert max(len(line) for line in first.out.splitlines() if str(tmp_path) not in line) <= 100
    again = lineal(tmp_path, "demo", "shop", "--no-serve", "--json").json
    assert (again["status"], again["differing"]) == ("succeeded", [])
    faults = again["fuzz"]["faults"]
    misses = {
        f["summary"]
        for f in faults
        if (f["verdict"], f["improved_verdict"]) == ("missed", "caught")
    }
    assert {"amount_cents x100", "ordered_on 45 days stale", "order_id fills with nulls"} < misses
    assert {step["status"] for step in again["steps"]} == {"verified"}
    steps = lineal(tmp_path / "shop", "plans", again["plan"], "--json").json["steps"]
    assert [(step["wave"], step["asset"], step["action"]) for step in steps] == [
        (1, "raw.orders", "restore"),
        (2, "analytics.stg_orders", "sql"),
        (3, "analytics.customer_revenue", "sql"),
        (4, "features.customer_value", "sql"),
        (5, "churn_model", "command"),
        (5, "revenue_dashboard", "command"),
    ]


@pytest.mark.slow
def test_a_drill_runs_the_jobs_and_leaves_their_spoiled_files_which_verify_rejects(
    tmp_path, lineal
):
    shop = Demo.at(tmp_path / "shop", seed=7).folder
    assert lineal(shop, "snapshot").status == 0
    model, page = shop / "out" / "churn_model.json", shop / "out" / "revenue.html"
    model.write_text('{"weights": {"weeks_silent": -1}, "held_out_auc": 0.99}')
    page.write_text(page.read_text().replace("<b>$", "<b>$1"))
    drill = lineal(shop, "drill", "--yes", "--json").json
    assert {step["status"] for step in drill["steps"]} == {"verified"}
    for job, said in (("churn", "below 0.7"), ("dashboard", "does not show")):
        verify = [sys.executable, f"jobs/{job}.py", "verify"]
        done = subprocess.run(verify, cwd=shop, capture_output=True, text=True)
        assert (done.returncode, said in done.stderr) == (1, True)


def test_the_demo_leaves_someone_elses_folder_alone(folder, lineal):
    folder.write({"mine.txt": "keep"})
    assert lineal(folder, "demo", ".").status == 2
    assert [path.name for path in folder.root.iterdir()] == ["mine.txt"]
