"""Write an audit as a table, or as one HTML file that loads nothing and runs no script."""

from collections import defaultdict
from dataclasses import asdict, fields
from pathlib import Path

from lineal.files.spreadsheets import sheet
from lineal.model.errors import InputError
from lineal.model.inquiries import Audit, Passage
from lineal.model.words import count
from lineal.plans.report import template


def write(audit: Audit, format: str) -> str:
    writers = {"html": _html, "htm": _html, "csv": _csv}
    if format.lower() not in writers:
        raise InputError(f"An audit cannot be written as {format}.", "Use --format html or csv.")
    return writers[format.lower()](audit)


def _csv(audit: Audit) -> str:
    rows = (asdict(step) | {"owners": "; ".join(step.owners)} for step in audit.steps)
    return sheet([one.name for one in fields(Passage)], rows)


def _html(audit: Audit) -> str:
    stages: dict[str, list[Passage]] = defaultdict(list)
    into: dict[str | None, list[Passage]] = defaultdict(list)
    for step in audit.steps:
        stages[step.stage].append(step)
    for step in stages["flow"]:
        into[step.target].append(step)
    return template(Path(__file__).with_name("audit.html.jinja")).render(
        audit=audit,
        stages=stages,
        into=into,
        assets={name for step in audit.steps for name in (step.source, step.target) if name},
        untagged={(s.target, s.target_column) for s in stages["flow"] if s.tagged is False},
        count=count,
    )
