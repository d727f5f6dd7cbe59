"""Show plans and runs in a terminal."""

from collections.abc import Iterator, Sequence

from lineal.cli.graph_views import statements
from lineal.cli.run_views import STATUS_STYLES
from lineal.cli.terminal import Piece, Screen, local_time
from lineal.clients.datahub.urns import parse
from lineal.model.answers import Verification
from lineal.model.plans import CHECK, MANUAL, NONE, NOT_REHEARSED, Plan, Step
from lineal.model.policies import Review
from lineal.model.runs import PlanRecord, RunRecord
from lineal.model.words import count, some

_ROLES = {"missing": "missing prerequisite"}
_HOW = {"dbt": "dbt", "sql": "SQL", MANUAL: "by hand", NONE: "", CHECK: "check", "http": "HTTP"}


def no_damage(screen: Screen) -> None:
    screen.line(("No damage was found.", "bold"))
    screen.paragraph(
        "No table is missing, emptied, changed in its columns, or failing a check. If one holds "
        "wrong rows all the same, name it: lineal recover ASSET"
    )


def plan(screen: Screen, saved: Plan) -> None:
    steps = saved.work.steps
    waves = max((step.wave for step in saved.steps), default=0)
    title = f"Plan {saved.id}: {count(len(saved.steps), 'step')} in {count(waves, 'wave')}"
    screen.line((title, "bold"))
    for line in dict.fromkeys(_places(saved)):
        screen.paragraph(line, "  ", "dim")
    width = max((len(step.asset or "") for step in (*steps, *saved.kept)), default=0)
    wave = 0
    for step in steps:
        if step.wave != wave:
            wave = step.wave
            screen.heading(f"Wave {wave}")
        role = _ROLES.get(step.role, step.role)
        if step.role == "damaged" and saved.kind != "recover":
            role = "destroyed" if saved.kind == "drill" and step.action != NOT_REHEARSED else ""
        _row(screen, step, width, role, _HOW.get(step.action, step.action))
    write_backs(screen, saved)
    if saved.kept:
        screen.heading("Kept: checked before use, and not rebuilt")
        for step in saved.kept:
            _row(screen, step, width)
    if saved.left_out:
        screen.heading("Left out: unrelated, and not touched")
        screen.sentence(some(saved.left_out, 12), "  ", "dim")
    if warnings := (*saved.warnings, *_also_missing(saved)):
        screen.heading("Before you approve")
        for warning in warnings:
            screen.paragraph(warning, ("  ! ", "warn"))


def write_backs(screen: Screen, saved: Plan) -> None:
    if steps := saved.write_backs:
        screen.heading(f"Written to DataHub at {saved.sites[steps[0].site].settings['url']}")
    for step in steps:
        screen.line("  ", (step.id, "name"), (f"  wave {step.wave}", "dim"))
        screen.paragraph(step.note, " " * 6)


def targets(screen: Screen, step: Step) -> None:
    for target in step.targets:
        screen.line("  ", target.urn, ("  new" * bool(target.new), "dim"))
        for urn in target.upstreams:
            screen.line(("    from ", "dim"), urn)
        for urn, column, to in target.flows:
            screen.line(f"    {to}", (" from ", "dim"), f"{parse(urn).name}.{column}")


def _places(saved: Plan) -> Iterator[str]:
    if saved.undoes:
        yield f"puts back what run {saved.undoes} set aside; the present rows are set aside in turn"
    for binding in saved.bindings:
        yield f"from DataHub at {binding.source.path}, which is read again before it runs"
    on = "on a copy of" if saved.kind == "drill" else "on"
    for site in (one for one in saved.sites.values() if "database" in one.settings):
        how = f"through dbt, target {site.settings['target']}" if site.action == "dbt" else "by SQL"
        yield f"{on} {site.settings['database']}, {how}"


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
    screen.paragraph(step.finding, " " * 6, "bad" if step.role == "damaged" else "dim")
    if step.backups:
        screen.sentence(f"from {step.backups[0].source}", " " * 6)
    if step.command and not step.node:
        screen.paragraph(step.command, " " * 6)
    screen.paragraph(step.note, " " * 6, "warn" if step.action == MANUAL or step.backups else "dim")
    for gate in step.gates:
        if gate.skip:
            screen.sentence(f"{gate.name} is not run: {gate.skip}", " " * 6, "dim")
        elif gate.kind == "verify":
            screen.paragraph(gate.name, " " * 6)


def plan_in_full(screen: Screen, saved: Plan) -> None:
    plan(screen, saved)
    for step in (*saved.steps, *saved.kept):
        if step.gates or step.command or step.statements:
            screen.heading(step.asset or step.id)
        if step.command:
            screen.line("  ", step.command)
        statements(screen, step.statements)
        targets(screen, step)
        for backup in step.backups:
            made = backup.shape.statements if backup.shape else ()
            screen.paragraph("\n".join(f"{sql.rstrip(';')};" for sql in made), "  ")
            screen.sentence(backup.location, ("  rows: ", "dim"))
        for gate in step.gates:
            if not gate.skip:
                screen.paragraph(gate.name, ("  check: ", "dim"))


def review(screen: Screen, standing: Review) -> None:
    """With no policy, there is nothing to say that the plan's status does not."""
    if not standing.policy:
        return
    rows: list[tuple[Piece, Piece]] = [
        ("policy", "; ".join(standing.policy)),
        ("compiled by", ", ".join(standing.authors) or "nobody known"),
    ]
    for vote in standing.votes:
        until = f", until {local_time(vote.expires)[0]}" if vote.expires else ""
        void = (f"{vote.by}, which does not count: {vote.void}", "dim")
        rows.append(("approved by", void if vote.void else (vote.by + until, "good")))
    screen.heading("Approval")
    screen.table([*rows, *(("still needs", (need, "warn")) for need in standing.needs)])


def plans(screen: Screen, records: Sequence[PlanRecord]) -> None:
    screen.line((count(len(records), "plan"), "bold"))
    screen.table(
        (
            one.id,
            _status(one.status),
            local_time(one.created),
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
            local_time(one.started),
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
    for line in result.problems:
        screen.line("  ", line)
    for folder, hash in () if result.problems else zip(result.folders, result.hashes, strict=True):
        screen.beside(["  ", folder, "  "], (hash, "dim"), 4)


def _status(status: str) -> Piece:
    return status, STATUS_STYLES.get(status, "")
