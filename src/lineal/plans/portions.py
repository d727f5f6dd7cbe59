"""Run a plan a step at a time, as an orchestrator does."""

from collections.abc import Collection

from lineal.graph.order import closure
from lineal.model.plans import Plan


def portion(plan: Plan, id: str, asked: Collection[str], done: Collection[str]) -> set[str]:
    """The steps that are run, or checked, when one is asked for.

    They are the step, what it keeps, and whatever else one of its checks must wait for. The last
    to be asked for also checks the kept assets that no step reads.
    """
    steps = {step.id: step for step in plan.all_steps}
    unlisted = {step.id for step in plan.all_steps if not step.listed}
    kept_above = {step.id: unlisted.intersection(step.parents) for step in plan.all_steps}
    own = closure([id], kept_above)
    if all(step.id in asked for step in plan.steps):
        own |= unlisted.difference(done)
    waits = {s.id: {other for gate in s.gates for other in gate.after} for s in steps.values()}
    needs = {one: waits[one].union(steps[one].parents).difference(done) for one in steps}
    return own | closure({other for one in own for other in waits[one].difference(done)}, needs)
