"""What the demo says in the terminal: its whole story, or the way to the console."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lineal.cli import documents, fuzz_views, graph_views, plan_views, run_views, snapshot_views
from lineal.cli.browser import open_page
from lineal.cli.live import watching
from lineal.cli.terminal import Screen, print_json
from lineal.demo import DAMAGED, DASHBOARD, INCIDENT, SCORES, Demo
from lineal.model.plans import Plan
from lineal.model.runs import Run
from lineal.workspace import Workspace

# Enough to show a campaign, and few enough not to wait for it.
_FAULTS = 40


def set_up(screen: Screen, folder: Path, seed: int) -> None:
    demo = _make(screen, folder, seed)
    demo.snapshot()
    screen.line("It is scanned, and has a healthy snapshot.")
    screen.line()
    demo.damage()
    screen.paragraph(INCIDENT, ("Incident: ", "bad"))


def invite(screen: Screen, url: str) -> None:
    screen.line()
    screen.line(
        "Open ", (f"{url}/", "name"), " to see the damage and recover it. Ctrl-C stops the server."
    )
    open_page(f"{url}/")


def cause_outage(screen: Screen, demo: Demo) -> None:
    demo.damage()
    screen.paragraph(INCIDENT, ("Incident: ", "bad"))
    screen.next(("-C", str(demo.folder), "recover"))


def reset(screen: Screen, demo: Demo) -> None:
    with _telling_of_edits(screen, demo):
        demo.reset()
        screen.line(("The shop is at its healthy start, and has a snapshot of that.", "good"))
    screen.next(("-C", str(demo.folder), "demo", "--break"))


def tell(folder: Path, seed: int, json: bool) -> bool:
    """Whether everything came back as it was."""
    screen = Screen(sys.stderr if json else None, suggests=False)

    def typed(*words: str) -> None:
        screen.line()
        screen.line((f"$ lineal {shlex.join(words)}", "warn"))

    demo = _make(screen, folder, seed)
    tables, files = demo.tables(), demo.files()
    with Workspace(folder) as workspace:
        typed("scan")
        graph_views.scan(screen, workspace.scan())
        typed("snapshot")
        snapshot_views.taken(screen, demo.snapshot())
        screen.line()
        cause_outage(screen, demo)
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
    demo.damage()
    screen.line()
    screen.paragraph("The shop is broken again, for you to recover: in the console, or here with")
    screen.line("  ", shlex.join(["lineal", "-C", str(folder), "recover"]))
    Screen(sys.stderr if json else None).next(("-C", str(folder), "serve"))
    if json:
        more = {"folder": str(workspace.root), "differing": differing}
        print_json({**documents.run(run), **more, "fuzz": documents.run(fuzzed)})
    return run.status == fuzzed.status == "succeeded" and not differing


def _make(screen: Screen, folder: Path, seed: int) -> Demo:
    with _telling_of_edits(screen, Demo(folder)):
        demo = Demo.at(folder, seed)
        made_of = "DuckDB, SQL, a churn model, a dashboard and a lineal.toml"
        screen.paragraph(f"A small shop is in {folder}: {made_of}.")
    return demo


@contextmanager
def _telling_of_edits(screen: Screen, demo: Demo) -> Iterator[None]:
    earlier = demo.set_aside()
    yield
    for folder in demo.set_aside()[len(earlier) :]:
        screen.paragraph(f"The files that had been edited are kept in {folder}.")


def _run(workspace: Workspace, plan: Plan) -> Run:
    workspace.approve(plan, afresh=True)
    with watching(plan) as on_step:
        return workspace.run(plan, on_step=on_step)
