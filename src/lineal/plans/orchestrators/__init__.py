"""Write a plan as a file for an orchestrator, in which each task asks Lineal to run one step."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from lineal.model.errors import InputError
from lineal.model.plans import Plan, Step

FORMATS = ("airflow", "dagster", "prefect")

_LONGEST_NAME = 100


def ensure_exportable(plan: Plan, format: str) -> None:
    if format.lower() not in FORMATS:
        hint = f"The formats of a plan are: {', '.join(FORMATS)}."
        raise InputError(f"A plan cannot be exported as {format}.", hint)
    if plan.is_on_a_copy:
        message = f"Plan {plan.id} works on a copy that lasts for one invocation."
        raise InputError(message, f"Run all of it in one task: `lineal run {plan.id}`.")


def source(plan: Plan, format: str, root: Path) -> str:
    """It holds only ids and paths. What a step does is read from the workspace when it runs."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    steps = [step for step in plan.all_steps if step.listed]
    names, parents = _task_names(steps), plan.parents_among(steps)
    tasks = {names[s.id]: (s.id, [names[id] for id in parents[s.id]]) for s in steps}
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["literal"] = ascii
    return templates.get_template(f"{format.lower()}.py.jinja").render(
        plan=plan.id,
        name=f"lineal_{plan.kind}_{plan.id}",
        python=sys.executable,
        workspace=str(root),
        tasks=tasks,
    )


def _task_names(steps: Iterable[Step]) -> dict[str, str]:
    """Dagster's rules are the strictest. The wave in front keeps clear of its reserved words."""
    ids: dict[str, str] = {}
    for step in steps:
        words = re.findall(r"[a-z0-9]+", (step.asset or step.id).lower())
        name = stem = "_".join([f"w{step.wave}", *words])[:_LONGEST_NAME]
        number = 1
        while name in ids:
            number += 1
            name = f"{stem}__{number}"
        ids[name] = step.id
    return {id: name for name, id in ids.items()}
