"""Compile the plan that puts back what a run set aside."""

from collections import defaultdict

from lineal.model.backups import Backup
from lineal.model.errors import InputError
from lineal.model.names import join_name
from lineal.model.plans import RESTORE, Gate, Plan, Site, Step
from lineal.model.words import some
from lineal.plans.ledger import Ledger
from lineal.recover.actions.protection import Protection


def compile_undo(original: Plan, ledger: Ledger, protection: Protection) -> Plan | None:
    """None if the run overwrote nothing that it could not make again."""
    run = ledger.run
    copies: dict[str, list[Backup]] = defaultdict(list)
    for id, backup in protection.first_copies(run):
        copies[id].append(backup)
    steps, sites = [], {}
    for old in (step for step in original.all_steps if step.id in copies):
        settings = original.sites[old.site].settings
        site = f"{RESTORE}:{settings['warehouse']}"
        own = {key: settings[key] for key in ("warehouse", "database")}
        sites[site] = Site(RESTORE, (settings["warehouse"],), own)
        backups, others = tuple(copies[old.id]), [join_name(b.table) for b in copies[old.id][1:]]
        steps.append(
            Step(
                id=old.id,
                asset=old.asset,
                action=RESTORE,
                role="damaged",
                wave=1,
                owners=old.owners,
                site=site,
                table=backups[0].table,
                file=old.file,
                backups=backups,
                limits=old.limits,
                note=f"restored with {some(others)}" if others else "",
                # What comes back may be what failed the table's own checks.
                gates=() if old.file else (Gate("exists", "exists", site),),
            )
        )
    gone = [one.set_aside for id, one in ledger.last.items() if one.set_aside and id not in copies]
    lost = f"What run {run} set aside is not among Lineal's files: {some(gone)}."
    if gone and not steps:
        raise InputError(lost, "If it ran on another machine, undo it there. Nothing was changed.")
    if not steps:
        return None
    rest = [step.asset or step.id for step in original.steps if step.acts and step.id not in copies]
    stay = (
        f"These stay as the run left them, since it set nothing of them aside: {some(rest, 8)}. "
        "`lineal recover ASSET` rebuilds one from its inputs."
    )
    return Plan(
        "undo",
        tuple(steps),
        sites,
        warnings=(stay,) * bool(rest) + (lost,) * bool(gone),
        undoes=run,
    )
