"""A run's evidence as one HTML page, which loads nothing and runs no script."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from lineal.model.plans import Plan
from lineal.model.runs import Approval, Run
from lineal.model.stamps import now
from lineal.model.words import count, span

if TYPE_CHECKING:
    from jinja2 import Template

HTML = "report.html"

_TITLES = {
    "recover": "Recovery",
    "drill": "Drill",
    "undo": "Undo",
    "migrate": "Lineage table",
    "publish": "Publication",
    "retract": "Retraction",
}


def template(path: Path) -> "Template":
    """It escapes all that it is given, and may include `page.css`."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    jinja = Environment(
        loader=FileSystemLoader([path.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return jinja.get_template(path.name)


def html(plan: Plan, run: Run, approval: Approval) -> str:
    steps = {step.id: step for step in plan.all_steps}
    results = {result.id: result for result in (*run.steps, *run.kept)}
    return template(Path(__file__).with_name("evidence.html.jinja")).render(
        title=_TITLES.get(plan.kind, plan.kind),
        plan=plan,
        run=run,
        approval=approval,
        sealed=now(),
        steps=steps,
        results=results,
        stopped=[result for result in results.values() if result.status in ("failed", "waiting")],
        tally=Counter(result.status for result in run.steps),
        checks=Counter(check.status for result in results.values() for check in result.checks),
        count=count,
        span=span,
    )
