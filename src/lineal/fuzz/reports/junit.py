"""The report as JUnit XML: a suite for each table, in which a fault that goes unnoticed fails."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lineal.fuzz.reports import story
from lineal.model.faults import UNNOTICED, Campaign, FaultResult
from lineal.model.runs import Run
from lineal.model.words import some


def junit(campaign: Campaign, run: Run) -> str:
    root, seconds = Element("testsuites", name="lineal fuzz"), {s.id: s.seconds for s in run.steps}
    by_table: dict[str, list[FaultResult]] = defaultdict(list)
    for result in campaign.faults:
        by_table[result.fault.asset].append(result)
    for table, results in sorted(by_table.items()):
        suite = SubElement(root, "testsuite", name=_text(table))
        for result in results:
            _case(suite, result, seconds[result.fault.id])
    if stopped := [step for step in run.steps if step.status == "failed"]:
        suite = SubElement(root, "testsuite", name="campaign")
        for step in stopped:
            case = SubElement(suite, "testcase", classname="campaign", name=_text(step.id))
            SubElement(case, "error", message=_text(step.message))
    for parent in (*root, root):
        tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        for attribute, tag in tags.items():
            parent.set(attribute, str(len(list(parent.iter(tag)))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(suite: Element, result: FaultResult, seconds: float) -> None:
    fault = result.fault
    name = _text(" ".join(filter(None, [fault.kind, fault.column, fault.other])))
    case = SubElement(suite, "testcase", classname=_text(fault.asset), name=name, time=str(seconds))
    if result.verdict in UNNOTICED:
        message = _text(story.what_happens(result))
        failure = SubElement(case, "failure", type=result.verdict, message=message)
        failure.text = "\n".join(f"{_text(sql)};" for sql in fault.sql)
    elif result.verdict in ("harmless", "invalid"):
        SubElement(case, "skipped", message=_text(f"{result.verdict} {result.message}".strip()))
    said = [f"{result.verdict}: {some(result.caught_by)}"] * bool(result.caught_by)
    said += [f"LINEAGE BUG: it changed {some(result.unpredicted)}"] * bool(result.unpredicted)
    if said:
        SubElement(case, "system-out").text = "\n".join(map(_text, said))


def _text(text: str) -> str:
    """XML cannot hold a control character, even escaped."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
