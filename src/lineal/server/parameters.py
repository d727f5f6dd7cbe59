"""Refuse a query string that the route would not wholly read."""

from collections import Counter
from typing import Any

from fastapi import Request
from fastapi.openapi.utils import get_openapi

from lineal.model.words import did_you_mean
from lineal.server.problems import HttpError

_TAKEN: dict[tuple[str, str], dict[str, dict[str, Any]]] = {}


async def ensure_known(request: Request) -> None:
    """A misspelt `depth` that was passed over would give an answer to another question."""
    given = Counter(name for name, _ in request.query_params.multi_items())
    if not given:
        return
    path, taken = request.scope["path"], _taken(request)
    for name, times in given.items():
        if name not in taken:
            close = did_you_mean(name, taken)
            none = "It takes none" + " in the query: use the JSON body" * (request.method == "POST")
            hint = f"{close} It takes {', '.join(taken)}.".lstrip() if taken else f"{none}."
            raise HttpError(400, f"{path} has no parameter {name}.", hint)
        if times > 1 and taken[name].get("type") != "array":
            raise HttpError(400, f"{name} is given {times} times.", f"{path} takes it once.")


def _taken(request: Request) -> dict[str, dict[str, Any]]:
    """Each parameter's schema, as /openapi.json has it. To make all of that would take a second."""
    route, method = request.scope["route"], request.method.lower()
    if (route.path, method) not in _TAKEN:
        operation = get_openapi(title="-", version="-", routes=[route])["paths"][route.path][method]
        listed = (one for one in operation.get("parameters", ()) if one["in"] == "query")
        _TAKEN[route.path, method] = {one["name"]: one["schema"] for one in listed}
    return _TAKEN[route.path, method]
