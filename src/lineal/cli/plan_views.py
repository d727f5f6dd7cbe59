"""Show plans and runs in a terminal."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from lineal.cli.graph_views import statements
from lineal.cli.terminal import Piece, Screen
from lineal.files.folders import relative
from lineal.model.answers import Verification
from lineal.model.plans import CHECK, MANUAL, NONE, Plan, Step
from lineal.model.runs import PlanRecord, Run, RunRecord, StepResult
from lineal.model.words import count, some

STATUS_STYLES = {
    "verified": "good",
    "succeeded": "good",
    "failed": "bad",
    "waiting": "warn",
    "blocked": "warn",
}
_ROLES = {"missing": "missing prerequisite"}
_HOW = {"dbt": "dbt", "sql": "SQL", MANUAL: "by hand", NONE: "", CHECK: "check"}


def no_damage(screen: Screen) -> None:
    screen.line(("No table is missing or emptied.", "bold"))
    screen.paragraph("If one holds wrong rows, name it: lineal recover ASSET")


def plan(screen: Screen, saved: Plan) -> None:
    steps = saved.steps
    waves = max((step.wave for step in steps), default=0)
    title = f"Plan {saved.id}: {count(len(steps), 'step')} in {count(waves, 'wave')}"
    screen.line((title, "bold"))
    for site in saved.sites.values():
        how = f"through dbt, target {site.settings['target']}" if site.action == "dbt" else "by SQL"
        screen.paragraph(f"on {site.settings['database']}, {how}", "  ", "dim")
    width = max((len(step.asset or "") for step in (*steps, *saved.kept)), default=0)
    wave = 0
    for step in steps:
        if step.wave != wave:
            wave = step.wave
            screen.heading(f"Wave {wave}")
        words = _ROLES.get(step.role, step.role), _HOW.get(step.action, step.action)
        _row(screen, step, width, *words)
    if saved.kept:
        screen.heading("Kept: checked before use, and not rebuilt")
        for step in saved.kept:
            _row(screen, step, width)
    if saved.left_out:
        screen.heading("Left out: unrelated, and not touched")
        screen.paragraph(some(saved.left_out, 12), "  ", "dim")
    if warnings := (*saved.warnings, *_also_missing(saved)):
        screen.heading("Before you approve")
        for warning in warnings:
            screen.paragraph(warning, ("  ! ", "warn"))


def _also_missing(saved: Plan) -> list[str]:
    said = f"Also missing, and not in this plan: {some(saved.also_missing, 8)}."
    return [f"{said} `lineal recover`, with no name, plans for all."] if saved.also_missing else []


def _row(screen: Screen, step: Step, width: int, *words: str) -> None:
    checks = sum(not gate.skip for gate in step.gates)
    facts = ", ".join(filter(None, [*words, count(checks, "check") if checks else ""]))
    owners = f"  ({', '.join(step.owners)})" if step.owners else ""
    name = step.asset or step.id
    screen.beside(
        ["  ", (name, "name"), " " * (min(width, 60) - len(name)), "  "], facts + owners, 6
    )
    screen.paragraph(step.note, " " * 6, "warn" if step.action == MANUAL else "dim")
    for gate in step.gates:
        if gate.skip:
            screen.paragraph(f"{gate.name} is not run: {gate.skip}", " " * 6, "dim")


def plan_in_full(screen: Screen, saved: Plan) -> None:
    plan(screen, saved)
    for step in (*saved.steps, *saved.kept):
        if step.gates or step.command or step.statements:
            screen.heading(step.asset or step.id)
        if step.command:
            screen.line("  ", step.command)
        statements(screen, step.statements)
        for gate in step.gates:
            if not gate.skip:
                screen.paragraph(gate.name, ("  check: ", "dim"))
    screen.next(["approve", saved.id], ["run", saved.id])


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
    for result in {result.id: result for result in (*finished.steps, *finished.kept)}.values():
        _remarks(screen, result, steps[result.id])
    for warning in finished.warnings:
        screen.paragraph(warning, ("  ! ", "warn"))
    screen.line()
    screen.line(("Evidence: ", "dim"), relative(Path(finished.evidence), root))
    waiting = [r for r in finished.steps if r.status == "waiting" and steps[r.id].confirm]
    if finished.status == "succeeded":
        screen.next(["verify", finished.id])
        return
    unsound = [result.asset or result.id for result in finished.kept if result.status == "failed"]
    if unsound:
        screen.paragraph(
            f"The plan takes {some(unsound)} for healthy. Put that right and resume with "
            f"`lineal run {saved.id}`, or plan again with it among the damaged."
        )
        damaged = (step.asset or step.id for step in saved.steps if step.role == "damaged")
        screen.next(["recover", *unsound, *damaged])
        return
    if finished.status == "failed":
        screen.paragraph(
            "Fix the cause and resume: what is verified is built again only if its inputs have "
            "changed. If you change code, plan again with `lineal recover`."
        )
    screen.next(["run", saved.id, *(word for r in waiting for word in ("--done", r.asset or r.id))])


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


def plans(screen: Screen, records: Sequence[PlanRecord]) -> None:
    screen.line((count(len(records), "plan"), "bold"))
    screen.table(
        (
            one.id,
            _status(one.status),
            _time(one.created),
            one.kind,
            count(one.steps, "step"),
            some(one.assets, 3),
        )
        for one in records
    )
    screen.next(["plans", records[0].id] if records else ["recover"])


def runs(screen: Screen, records: Sequence[RunRecord]) -> None:
    screen.line((count(len(records), "run"), "bold"))
    screen.table(
        (
            one.id,
            _status(one.status),
            _time(one.started),
            f"plan {one.plan}",
            f"approved by {one.approved_by}",
        )
        for one in records
    )
    if not records:
        screen.next(["recover"])
    elif records[0].status in ("failed", "waiting"):
        screen.next(["run", records[0].plan])
    else:
        screen.next(["verify", records[0].id])


def verification(screen: Screen, result: Verification) -> None:
    if result.problems:
        screen.line((f"The evidence of run {result.run} is not as it was sealed.", "bad"))
    else:
        screen.line((f"The evidence of run {result.run} is intact.", "good"))
    for line in result.problems or result.folders:
        screen.line("  ", line)


def _status(status: str) -> Piece:
    return status, STATUS_STYLES.get(status, "")


def _time(stamp: str) -> Piece:
    return datetime.fromisoformat(stamp).astimezone().strftime("%Y-%m-%d %H:%M"), "dim"
