"""Choose what runs a plan."""

import os

from lineal.model.errors import InputError

LOCAL, TEMPORAL = "local", "temporal"


def engine_named(name: str | None) -> str:
    given = name or os.environ.get("LINEAL_ENGINE") or LOCAL
    if (engine := given.strip().lower()) not in (LOCAL, TEMPORAL):
        where = "" if name else ", as LINEAL_ENGINE has it"
        raise InputError(f"There is no engine called {given}{where}.", "Give local or temporal.")
    return engine
