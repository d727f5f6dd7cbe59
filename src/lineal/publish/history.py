"""What this workspace's earlier runs have written to DataHub."""

from collections.abc import Collection, Iterator

from lineal.model.catalog import Target
from lineal.model.plans import NONE, WRITE_BACK, Plan, Step
from lineal.plans.documents import load_plan
from lineal.plans.ledger import Ledger
from lineal.plans.runs import Runs
from lineal.publish import steps
from lineal.store.records import Records


def written(runs: Runs, chosen: Collection[str] = ()) -> Iterator[tuple[Ledger, Plan, list[Step]]]:
    """Newest first: each run, and its steps that have begun to write and are not taken back."""
    taken_back: dict[tuple[str, str], int] = {}
    for record in (one for one in runs.runs() if not chosen or one.id in chosen):
        with runs.store.reading() as connection:
            plan = load_plan(Records(connection), record.plan)
        if steps.SITE not in plan.sites:
            continue
        ledger = Ledger(runs.store, record.id)
        begun = [s for s in plan.all_steps if s.role == WRITE_BACK and ledger.attempts[s.id]]
        for step in (one for one in begun if one.reverses and one.id in ledger.done):
            taken_back.setdefault((step.reverses, step.action), ledger.began[step.id])
        # A run may have been resumed since it was taken back.
        since = (s for s in begun if ledger.began[s.id] > taken_back.get((record.id, s.action), 0))
        if left := [step for step in since if not step.reverses]:
            yield ledger, plan, left[::-1]


def left_open(runs: Runs, plan: Plan, address: str) -> Iterator[Target]:
    """Those with an incident from an earlier run, if this plan has all that that run left undone.

    A new plan starts from what is still damaged, and so need not have the asset with the incident.
    """
    if plan.kind != "recover":
        return
    covered, closed = {step.id for step in plan.all_steps}, set[str]()
    for ledger, earlier, begun in written(runs):
        if earlier.sites[steps.SITE].settings["url"] != address:
            continue
        undone = {s.id for s in earlier.work.steps if s.action != NONE} - ledger.done.keys()
        for step in begun:
            if step.action == steps.RESOLVE and step.id in ledger.done:
                closed.update(one.urn for one in step.targets)
            elif step.action == steps.RAISE and undone <= covered:
                yield from (one for one in step.targets if one.urn not in closed)
