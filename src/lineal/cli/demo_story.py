"""Walk through the demo, showing each command's own output."""

import shlex
import sys
from pathlib import Path

from lineal.cli import graph_views, plan_views
from lineal.cli.live import watching
from lineal.cli.terminal import Screen, print_json
from lineal.demo import DAMAGED, Demo
from lineal.plans.evidence import run_document
from lineal.workspace import Workspace


def tell(folder: Path, seed: int, json: bool) -> bool:
    """Whether everything came back as it was."""
    screen = Screen(sys.stderr if json else None, suggests=False)

    def typed(*words: str) -> None:
        screen.line()
        screen.line((f"$ lineal {shlex.join(words)}", "warn"))

    demo = Demo.at(folder, seed)
    screen.paragraph(f"A small shop's warehouse is in {folder}: SQL, a lineal.toml and DuckDB.")
    before = demo.contents()
    with Workspace(folder) as workspace:
        typed("scan")
        graph_views.scan(screen, workspace.scan())
        screen.line()
        screen.paragraph(demo.damage(), ("Incident: ", "bad"))
        typed("impact", DAMAGED)
        graph_views.lineage(screen, workspace.impact(DAMAGED), "downstream")
        typed("recover", DAMAGED, "--yes")
        plan = workspace.recover(DAMAGED)
        assert plan is not None
        plan_views.plan(screen, plan)
        workspace.approve(plan, afresh=True)
        with watching(plan) as on_step:
            run = workspace.run(plan, on_step=on_step)
        plan_views.run(screen, plan, run, workspace.root)
    after = demo.contents()
    differing = sorted(name for name in before if after.get(name) != before[name])
    screen.line()
    if differing:
        screen.paragraph(f"These are not as they were: {', '.join(differing)}", style="bad")
    else:
        screen.line((f"All {len(before)} tables hold exactly the rows they held before.", "good"))
    Screen(sys.stderr if json else None).next(("-C", str(folder), "impact", "raw.orders"))
    if json:
        print_json({**run_document(run), "folder": str(workspace.root), "differing": differing})
    return run.status == "succeeded" and not differing
