"""Call `module:function` or `file.py:function`, with whichever of a step's facts it asks for."""

from __future__ import annotations

import asyncio
import functools
import importlib
import inspect
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace


def main() -> None:
    place, _, name = sys.argv[1].rpartition(":")
    sys.path[0] = str(Path.cwd())
    if place.endswith(".py"):
        sys.path.insert(0, str(Path(place).resolve().parent))
        place = Path(place).stem
    function = functools.reduce(getattr, name.split("."), importlib.import_module(place))
    facts = {
        "key": os.environ["LINEAL_IDEMPOTENCY_KEY"],
        "idempotency_key": os.environ["LINEAL_IDEMPOTENCY_KEY"],
        "asset": os.environ["LINEAL_ASSET"],
        "run": os.environ["LINEAL_RUN"],
        "attempt": int(os.environ["LINEAL_ATTEMPT"]),
        "warehouse": os.environ.get("LINEAL_WAREHOUSE"),
        "drill": os.environ.get("LINEAL_DRILL"),
        "settings": json.loads(os.environ["LINEAL_SETTINGS"]),
    }
    assert callable(function), f"{sys.argv[1]} is not a function"
    positional, named = [], {}
    for one in inspect.signature(function).parameters.values():
        if one.kind is one.VAR_KEYWORD:
            named.update(facts)
        elif one.name in facts and one.kind is not one.POSITIONAL_ONLY:
            named[one.name] = facts[one.name]
        elif one.default is one.empty and one.kind is not one.VAR_POSITIONAL:
            value = facts.get(one.name, SimpleNamespace(**facts))
            if one.kind is one.POSITIONAL_ONLY:
                positional.append(value)
            else:
                named[one.name] = value
    result = function(*positional, **named)
    if inspect.iscoroutine(result):
        asyncio.run(result)


if __name__ == "__main__":
    main()
