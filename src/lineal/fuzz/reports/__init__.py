"""A campaign's report, in each of its forms."""

import json
from collections.abc import Callable
from pathlib import PurePath

from lineal.fuzz.reports.document import campaign_document
from lineal.fuzz.reports.html import html
from lineal.fuzz.reports.junit import junit
from lineal.fuzz.reports.markdown import markdown
from lineal.model.errors import InputError
from lineal.model.faults import Campaign
from lineal.model.runs import Run
from lineal.plans.report import HTML

__all__ = ["HTML", "campaign_document", "evidence_files", "report_for"]


def _json(campaign: Campaign, _run: Run) -> str:
    return json.dumps(campaign_document(campaign), indent=2) + "\n"


_FORMS: dict[str, Callable[[Campaign, Run], str]] = {
    HTML: html,
    "report.md": markdown,
    "junit.xml": junit,
    "campaign.json": _json,
}


def evidence_files(run: Run) -> dict[str, str]:
    """The reports, and the new tests whether or not they were written into the project."""
    assert run.campaign is not None
    tests = {f"tests/{PurePath(test.path).name}": test.text for test in run.campaign.new_tests}
    return {name: form(run.campaign, run) for name, form in _FORMS.items()} | tests


def report_for(file: PurePath) -> str:
    """The name in the evidence of the report that a file's extension calls for."""
    for name in _FORMS:
        if PurePath(name).suffix == file.suffix.lower():
            return name
    endings = ", ".join(PurePath(name).suffix for name in _FORMS)
    raise InputError(
        f"Cannot tell what kind of report {file} is to be.", f"End its name in one of {endings}"
    )
