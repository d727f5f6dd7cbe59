"""Find all that has to be thought of to move one asset."""

from lineal.graph.order import children_of, closure
from lineal.migrate.needs import Needs


def scope_of(needs: Needs, start: str) -> set[str]:
    """What it needs, what needs it, what runs the code that writes those, and what all that needs.

    A cluster or a module that it needs does not bring in all else that uses them.
    """
    above = closure([start], needs.parents)
    below = closure([start], children_of(needs.parents))
    writers = {writer for id in above for writer in needs.writers.get(id, ())}
    return closure(above | below | closure(writers, needs.users), needs.parents)
