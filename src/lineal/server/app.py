"""Assemble the routes, and what every request passes on its way to one."""

from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic.alias_generators import to_camel
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from lineal.server.bodies import Bodies
from lineal.server.callers import COOKIE
from lineal.server.console import demo, evidence, pages, sign_in
from lineal.server.console import graph as console_graph
from lineal.server.console import migration as console_migration
from lineal.server.console import work as console_work
from lineal.server.documents.base import Failure
from lineal.server.gate import CSRF_HEADER, Gate
from lineal.server.guard import Guard
from lineal.server.parameters import ensure_known
from lineal.server.passage import Passages
from lineal.server.permissions import need_of
from lineal.server.problems import Problems, on_invalid
from lineal.server.routes import (
    access,
    collector,
    exports,
    graph,
    history,
    inquiries,
    migration,
    operations,
    plans,
    runs,
)
from lineal.server.services import Services

_SCHEMES = {
    "token": {
        "type": "http",
        "scheme": "bearer",
        "description": "A token of Lineal's, or a JWT. `x-role` is each operation's least role.",
    },
    "session": {
        "type": "apiKey",
        "in": "cookie",
        "name": COOKIE,
        "description": f"A signed-in browser, which also sends {CSRF_HEADER} with each POST.",
    },
}


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """An answer has every field, default or not, so that a client need check for none."""
        whole = super().openapi()
        for name, schema in whole["components"]["schemas"].items():
            if not name.endswith("Order"):
                schema["required"] = list(schema["properties"])
        whole["components"]["securitySchemes"] = _SCHEMES
        for path, methods in whole["paths"].items():
            for method, operation in methods.items():
                need = operation["x-role"] = need_of(method.upper(), path)
                operation["security"] = [] if need == "anyone" else [{one: []} for one in _SCHEMES]
        return whole


def create_app(services: Services, proxies: frozenset[str] = frozenset()) -> FastAPI:
    app = _Application(
        title="Lineal",
        version=operations.VERSION,
        summary="Lineage you can run.",
        # Both pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        # FastAPI would report to any OpenTelemetry collector that the environment names.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        generate_unique_id_function=_operation_id,
        responses={
            "4XX": {"model": Failure, "description": "Wrong input, or refused."},
            "5XX": {"model": Failure, "description": "With 503, ask again after Retry-After."},
        },
        middleware=[
            Middleware(Passages, services.metrics),
            Middleware(Guard, proxies, services.is_exposed),
            Middleware(Problems),
            Middleware(Gate, services.callers),
            Middleware(Bodies, collector.LIMITS),
        ],
        exception_handlers={
            RequestValidationError: on_invalid,
            HTTPException: pages.page_or_problem,
        },
    )
    app.state.services = services
    # A producer may add parameters for a proxy, and must not lose its events for that.
    app.include_router(collector.router)
    for routes in (
        graph,
        exports,
        history,
        inquiries,
        migration,
        plans,
        runs,
        access,
        console_graph,
        console_migration,
        console_work,
        evidence,
        demo,
    ):
        app.include_router(routes.router, dependencies=[Depends(ensure_known)])
    app.include_router(operations.router)
    app.include_router(sign_in.router)
    app.include_router(evidence.files)
    app.include_router(pages.router)
    return app


def _operation_id(route: APIRoute) -> str:
    return to_camel(route.name)
