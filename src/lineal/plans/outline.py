"""What a page about a plan needs to know of its steps."""

from lineal.model.plans import Plan


def shown_parents(plan: Plan) -> dict[str, list[str]]:
    """Each step's parents, looking through those that are inlined and so are never shown."""
    inlined = {step.id for step in plan.all_steps if step.role == "inline"}
    found: dict[str, list[str]] = {}
    for step in plan.all_steps:
        through = (found.get(id, []) if id in inlined else [id] for id in step.parents)
        found[step.id] = sorted({id for ids in through for id in ids})
    return {id: parents for id, parents in found.items() if id not in inlined}


def definitions(plan: Plan) -> dict[str, list[str]]:
    """For each restore, the statements that make its tables again."""
    return {
        step.id: [sql for one in step.backups if one.shape for sql in one.shape.statements]
        for step in plan.steps
        if step.backups
    }
