"""Walk through the demo, showing each command's own output."""

import shlex
import sys
from pathlib import Path

from lineal.cli import documents, fuzz_views, graph_views, plan_views, run_views, snapshot_views
from lineal.cli.live import watching
from lineal.cli.terminal import Screen, print_json
from lineal.demo import DAMAGED, DASHBOARD, SCORES, Demo
from lineal.model.plans import Plan
from lineal.model.runs import Run
from lineal.workspace import Workspace

# Enough to show a campaign, and few enough not to wait for it.
_FAULTS = 40


def tell(folder: Path, seed: int, json: bool) -> bool:
    """Whether everything came back as it was."""
    screen = Screen(sys.stderr if json else None, suggests=False)

    def typed(*words: str) -> None:
        screen.line()
        screen.line((f"$ lineal {shlex.join(words)}", "warn"))

    demo = Demo.at(folder, seed)
    screen.paragraph(
        f"A small shop is in {folder}: DuckDB, SQL, a churn model, a dashboard and a lineal.toml."
    )
    tables, files = demo.tables(), demo.files()
    with Workspace(folder) as workspace:
        typed("scan")
        graph_views.scan(screen, workspace.scan())
        typed("snapshot")
        snapshot_views.taken(screen, workspace.snapshot())
        screen.line()
        screen.paragraph(demo.damage(), ("Incident: ", "bad"))
        typed("impact", DAMAGED)
        graph_views.lineage(screen, workspace.impact(DAMAGED), "downstream")
        typed("recover", "--yes")
        plan = workspace.recover()
        assert plan is not None
        plan_views.plan(screen, plan)
        run = _run(workspace, plan)
        run_views.run(screen, plan, run, workspace.root)
        before, after = {**tables, **files}, {**demo.tables(), **demo.files()}
        differing = sorted(name for name in before if after.get(name) != before[name])
        screen.line()
        if differing:
            screen.paragraph(f"These are not as they were: {', '.join(differing)}", style="bad")
        else:
            said = f"All {len(tables)} tables and {len(files)} files are exactly as they were."
            screen.line((said, "good"))
            screen.table(
                [("the dashboard", str(folder / DASHBOARD)), ("the scores", str(folder / SCORES))]
            )
        screen.line()
        screen.paragraph("That incident was loud. Which faults in the data would go unnoticed?")
        typed("fuzz", "--max-faults", str(_FAULTS), "--yes")
        campaign = workspace.fuzz(max_faults=_FAULTS)
        fuzz_views.plan(screen, campaign)
        fuzzed = _run(workspace, campaign)
        fuzz_views.report(screen, fuzzed, workspace.root)
    Screen(sys.stderr if json else None).next(("-C", str(folder), "fuzz", "--write-tests"))
    if json:
        more = {"folder": str(workspace.root), "differing": differing}
        print_json({**documents.run(run), **more, "fuzz": documents.run(fuzzed)})
    return run.status == fuzzed.status == "succeeded" and not differing


def _run(workspace: Workspace, plan: Plan) -> Run:
    workspace.approve(plan, afresh=True)
    with watching(plan) as on_step:
        return workspace.run(plan, on_step=on_step)
