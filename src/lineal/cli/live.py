"""Show a run as it goes: a line for each step that ends and, in a terminal, those under way."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from lineal.cli.run_views import step_line
from lineal.cli.terminal import Screen
from lineal.model.plans import Plan
from lineal.model.runs import StepResult
from lineal.model.words import some, visible


@contextmanager
def watching(plan: Plan) -> Iterator[Callable[[StepResult], None]]:
    screen = Screen(sys.stderr)
    width = max(len(step.asset or step.id) for step in plan.all_steps)
    bar = Progress(
        SpinnerColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        disable=not screen.is_terminal,
    )
    task = bar.add_task("", total=len(plan.steps) + len(plan.kept))
    running: dict[str, str] = {}

    def on_step(result: StepResult) -> None:
        if not bar.live.is_started and not bar.tasks[0].completed and not running:
            if not plan.fuzz:
                screen.line()
            bar.start()
        if result.status == "running":
            running[result.id] = visible(result.name)
        else:
            running.pop(result.id, None)
            # A campaign has hundreds of steps, and a report of its own.
            if result.role not in ("inline", "campaign") or result.status == "failed":
                # While the bar is shown, Rich stands in for stderr and prints above it.
                step_line(Screen(sys.stderr), result, width)
            bar.advance(task, result.role != "inline")
        bar.update(task, description=some(list(running.values()), 2)[: screen.width - 24])

    try:
        yield on_step
    finally:
        if bar.live.is_started:
            bar.stop()
