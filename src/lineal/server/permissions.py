"""The least role that each route takes. One that is not listed here is denied to everyone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute

from lineal.model.access import Role
from lineal.server.console.pages import is_a_view

# `anyone` needs no token, and `known` needs one of any role.
Need = Literal["anyone", "known"] | Role

# For the console's page, which is at every address of a view; and for addresses with no route.
VIEW, NOWHERE = "/{view}", "(no route)"

_ROUTES: dict[Need, str] = {
    "anyone": """
        GET /api/health
        GET /api/ready
        GET /sign-in
    """,
    "known": """
        GET /api/v1/whoami
        POST /api/v1/sign-out
    """,
    "producer": """
        POST /api/v1/lineage
        POST /api/v1/lineage/batch
        POST /api/v1/lineage_events
    """,
    "viewer": """
        GET /
        GET /static/{name}
        GET /openapi.json
        GET /metrics
        POST /api/v1/sign-in
        GET /api/v1/log
        GET /api/v1/log/verify
        GET /api/v1/assets
        GET /api/v1/show
        GET /api/v1/impact
        GET /api/v1/trace
        GET /api/v1/path
        GET /api/v1/why
        GET /api/v1/history
        GET /api/v1/audit
        GET /api/v1/export
        POST /api/v1/query
        GET /api/v1/summary
        GET /api/v1/recorded-runs
        GET /api/v1/events
        GET /api/v1/migration
        GET /api/v1/migration/export
        GET /api/v1/snapshots
        GET /api/v1/plans
        GET /api/v1/plans/{plan}
        GET /api/v1/plans/{plan}/review
        GET /api/v1/runs
        GET /api/v1/runs/{run}
        GET /api/v1/runs/{run}/log
        GET /api/v1/runs/{run}/verify
        GET /api/console/revision
        GET /api/console/overview
        GET /api/console/estate
        GET /api/console/findings
        GET /api/console/search
        GET /api/console/assets
        GET /api/console/asset
        GET /api/console/neighbours
        GET /api/console/link
        GET /api/console/path
        POST /api/console/neighbourhood
        POST /api/console/subgraph
        POST /api/console/layout
        POST /api/console/export
        GET /api/console/migration
        GET /api/console/condition
        GET /api/console/why
        GET /api/console/activity
        GET /api/console/mendings
        GET /api/console/fault-kinds
        GET /api/console/plans/{plan}
        GET /api/console/runs/{run}/remarks
        GET /api/console/runs/{run}/evidence
        GET /api/console/runs/{run}/evidence/{number}/{name}
        GET /api/console/demo
    """,
    # With all that scans on the way, since a scan may start dbt.
    "operator": """
        POST /api/v1/scan
        POST /api/v1/snapshots
        POST /api/v1/recover
        POST /api/v1/drill
        POST /api/v1/fuzz
        POST /api/v1/publish
        POST /api/v1/retract
        POST /api/v1/plans/{plan}/run
        GET /api/v1/plans/{plan}/export
        POST /api/v1/runs/{run}/stop
        POST /api/v1/runs/{run}/undo
        POST /api/console/condition
        POST /api/console/plans/{plan}/freshness
    """,
    "approver": """
        POST /api/v1/plans/{plan}/approve
        POST /api/v1/plans/{plan}/withdraw
    """,
    "admin": """
        GET /api/v1/tokens
        POST /api/v1/tokens
        POST /api/v1/tokens/{token}/revoke
        POST /api/console/demo/break
        POST /api/console/demo/reset
    """,
}
_NEEDS = {line.strip(): need for need, text in _ROUTES.items() for line in text.strip().split("\n")}


def need_of(method: str, template: str) -> Need | None:
    return _NEEDS.get(f"{'GET' if method == 'HEAD' else method} {template}")


@dataclass(frozen=True, slots=True)
class Destination:
    """The route that a request will reach. Its `template` holds nothing that the caller sent."""

    template: str
    need: Need | None

    @property
    def is_a_page(self) -> bool:
        return self.template in ("/", VIEW)


class Destinations:
    """Finds a route as the router will, so that a caller is known before its body is read."""

    def __init__(self, routes: Iterable[BaseRoute]) -> None:
        self._routes: list[tuple[re.Pattern[str], set[str] | None, str]] = [
            (route.path_regex, route.methods, route.path_format or "")
            for route in iter_route_contexts(list(routes))
        ]

    def find(self, method: str, path: str) -> Destination:
        for pattern, methods, template in self._routes:
            if (methods is None or method in methods) and pattern.match(path):
                return Destination(template, need_of(method, template))
        if is_a_view(method, path):
            return Destination(VIEW, "viewer")
        return Destination(NOWHERE, "known")
