"""What a picture of a plan needs, beyond its steps."""

from lineal.model.plans import Plan


def shown_parents(plan: Plan) -> dict[str, list[str]]:
    """Each step's parents, looking through those that are inlined and so are never shown."""
    inlined = {step.id for step in plan.all_steps if step.role == "inline"}
    found: dict[str, list[str]] = {}
    for step in plan.all_steps:
        through = (found.get(id, []) if id in inlined else [id] for id in step.parents)
        found[step.id] = sorted({id for ids in through for id in ids})
    return {id: parents for id, parents in found.items() if id not in inlined}
