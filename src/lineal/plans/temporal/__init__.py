"""Run plans on Temporal.

A workflow has one worker conduct the run, with the same executor as ever. Each call of an action
is a small workflow of its own, on the queue that can reach its system. So no history grows with
the plan, and since all content lies in the store, no payload does either.
"""

from importlib.util import find_spec

from lineal.model.errors import InputError

if find_spec("temporalio") is None:
    raise InputError(
        "Temporal cannot be used without its SDK.",
        "Install Lineal with its `temporal` extra: pip install '.[temporal]' in its folder.",
    )
