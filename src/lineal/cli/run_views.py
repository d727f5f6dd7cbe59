"""Show how a run went, in a terminal."""

from collections import Counter
from pathlib import Path

from lineal.cli.terminal import Piece, Screen, here
from lineal.files.folders import relative
from lineal.model.plans import SKIPPED, WRITE_BACK, Plan, Step
from lineal.model.runs import Drill, Run, StepResult
from lineal.model.words import about, count, some, span
from lineal.plans.report import HTML

STATUS_STYLES = {
    "verified": "good",
    "succeeded": "good",
    "failed": "bad",
    "waiting": "warn",
    "blocked": "warn",
}


def step_line(screen: Screen, result: StepResult, width: int) -> None:
    ran = sum(check.status != "skipped" for check in result.checks)
    facts = [
        "kept" if result.role == "kept" else "",
        count(result.rows, "row") if result.rows is not None else "",
        count(ran, "check") if ran else "",
        f"{result.seconds:.1f}s" if ran and result.role != "kept" else "",
        result.message if result.status in ("blocked", "verified") else "",
    ]
    name = result.name
    pieces: list[Piece] = ["  ", (f"{result.status:<10}", STATUS_STYLES.get(result.status, "dim"))]
    pieces += [name, " " * (min(width, 60) - len(name)), "  "]
    screen.beside(pieces, (", ".join(filter(None, facts)), "dim"), 12)


def run(screen: Screen, saved: Plan, finished: Run, root: Path) -> None:
    counts = Counter(result.status for result in finished.steps)
    tally = ", ".join(f"{number:,} {status}" for status, number in counts.items())
    state = "is waiting" if finished.status == "waiting" else finished.status
    screen.line()
    screen.line((f"Run {finished.id} {state}", STATUS_STYLES[finished.status]), f": {tally}.")
    steps = {step.id: step for step in saved.all_steps}
    if finished.drill:
        _drill(screen, finished.drill)
    for result in {result.id: result for result in (*finished.steps, *finished.kept)}.values():
        if not finished.drill and (
            not finished.asked or not result.done or result.id == finished.asked
        ):
            _remarks(screen, result, steps[result.id])
    for warning in finished.warnings:
        screen.paragraph(warning, ("  ! ", "warn"))
    screen.line()
    screen.line(("Evidence: ", "dim"), report_of(finished, root))
    if finished.drill and finished.status != "succeeded":
        screen.paragraph("Nothing real was changed. A table with no backup needs a snapshot.")
        screen.next(["snapshot"])
        return
    if any(result.set_aside for result in finished.steps) and not finished.drill:
        screen.line(("To put the earlier rows back: ", "dim"), f"lineal undo {finished.id}")
    is_only_told = written_back(screen, finished, can_retract=saved.kind != "retract")
    waiting = [r for r in finished.steps if r.status == "waiting" and steps[r.id].confirm]
    if finished.status == "succeeded":
        screen.next(["verify", finished.id])
        return
    unsound = [result.asset or result.id for result in finished.kept if result.status == "failed"]
    if unsound:
        screen.sentence(
            f"The plan takes {some(unsound)} for healthy. Put that right and resume with "
            f"`lineal run {saved.id}`, or plan again with it among the damaged."
        )
        _without_failing_checks(screen, saved, finished)
        screen.next(["recover", *unsound, *saved.about])
        return
    if finished.status == "failed" and saved.kind in ("recover", "undo") and not is_only_told:
        screen.paragraph(
            "Fix the cause and resume: what is verified is built again only if its inputs have "
            "changed. If you change code, plan again with `lineal recover`."
        )
        _without_failing_checks(screen, saved, finished)
    screen.next(["run", saved.id, *(word for r in waiting for word in ("--done", r.asset or r.id))])


def _without_failing_checks(screen: Screen, saved: Plan, finished: Run) -> None:
    """Many a project has tests that always fail, and an incident is no time to mend them."""
    gates = [gate for step in saved.all_steps for gate in step.gates]
    results = (check for one in (*finished.steps, *finished.kept) for check in one.checks)
    failing = {check.name for check in results if check.status == "failed"}
    failing &= {gate.name for gate in gates if gate.kind in ("sql", "dbt")}
    if failing and saved.kind == "recover":
        names = sorted(failing | {gate.name for gate in gates if gate.skip == SKIPPED})
        verb, *assets = about("recover", *saved.about)
        screen.paragraph("If those checks failed before the damage too, plan without them:")
        screen.line("  ", here(verb, *(f"--skip-check={name}" for name in names), *assets))


def report_of(finished: Run, root: Path) -> str:
    """Its path, or its address on the server that ran it."""
    where = f"{finished.evidence}/{HTML}"
    return where if "://" in where else relative(Path(where), root)


def written_back(screen: Screen, finished: Run, *, can_retract: bool = True) -> bool:
    """Says whether the work is done, and only its write-back is not."""
    told = [one for one in finished.steps if one.role == WRITE_BACK]
    work = [one for one in finished.steps if one.role != WRITE_BACK]
    if can_retract and any(one.done for one in told):
        screen.line(("To take it back from DataHub: ", "dim"), f"lineal retract {finished.id}")
    is_left = bool(work) and all(r.done for r in work) and any(r.status == "failed" for r in told)
    if is_left:
        screen.paragraph(
            "The work itself is done, and stands. Only DataHub has not been told: to resume "
            "writes there, and touches no data."
        )
    return is_left


def _remarks(screen: Screen, result: StepResult, step: Step) -> None:
    stopped = result.status in ("failed", "waiting")
    notes = [
        f"{c.name} {c.status}: {c.message}"
        for c in result.checks
        if c.status in ("warned", "skipped")
    ]
    notes += [f"its earlier rows are in {result.set_aside}"] if result.set_aside else []
    if stopped or notes:
        owners = f"  ({', '.join(step.owners)})" if step.owners and stopped else ""
        status = (f"  {result.status}" * stopped, STATUS_STYLES.get(result.status, ""))
        screen.line()
        screen.line("  ", (result.asset or result.id, "name"), status, (owners, "dim"))
        screen.paragraph(result.message if stopped else "", " " * 4)
        screen.paragraph("\n".join(notes), " " * 4, "dim")


def _drill(screen: Screen, drill: Drill) -> None:
    for title, listed in (
        ("Cannot be recovered", drill.unrecoverable),
        ("Would not come back as it is", drill.losses),
        ("Not rehearsed", drill.not_rehearsed),
    ):
        if listed:
            screen.heading(title)
        for name, why in listed.items():
            screen.line("  ", (name, "name"))
            screen.paragraph(why, " " * 4)
    screen.heading(f"Critical path: {span(drill.seconds)}")
    screen.sentence(" -> ".join(drill.critical_path), "  ")
