"""Serve the built console: its one page at every address of a view, and the files that it loads."""

import re
from pathlib import Path

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response

from lineal.server.problems import on_unrouted

BUILT = Path(__file__).parents[1] / "static"

_OWN = "".join(f"{kind}-src 'self'; " for kind in ("script", "style", "font", "connect", "worker"))
_PAGE_HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; {_OWN}img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}
# A machine's own table may call a script plain text, and a browser would then not run it.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".woff2": "font/woff2",
    ".woff": "font/woff",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".md": "text/plain",
}
_FILE = re.compile(r"\w[\w.-]{0,200}", re.ASCII)
_HASHED = re.compile(r".+-[\w-]{8}\.\w+")
_NOT_A_VIEW = re.compile(r"/(api|static)(/|$)|/openapi\.json")
_NOT_BUILT = """\
Lineal is running, but this installation has no console: it was not built.

Install Lineal again without LINEAL_SKIP_CONSOLE or, in a checkout, run `npm ci && npm run build`
in console/. The rest works: OpenLineage events go to /api/v1/lineage, and /openapi.json describes
every route.
"""

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def page() -> Response:
    try:
        return HTMLResponse((BUILT / "index.html").read_bytes(), headers=_PAGE_HEADERS)
    except FileNotFoundError:
        return PlainTextResponse(_NOT_BUILT)


@router.api_route("/static/{name}", methods=["GET", "HEAD"])
async def file(name: str) -> Response:
    path = BUILT / "static" / name
    if not (_FILE.fullmatch(name) and path.is_file()):
        raise HTTPException(404)
    lasting = {"Cache-Control": "public, max-age=31536000, immutable"}
    # A worker runs under the policy that its own file came with.
    headers = _PAGE_HEADERS | (lasting if _HASHED.fullmatch(name) else {})
    media_type = _MEDIA_TYPES.get(path.suffix, "application/octet-stream")
    return FileResponse(path, headers=headers, media_type=media_type)


async def page_or_problem(request: Request, error: Exception) -> Response:
    """A route for every path would turn each unknown POST's 404 into a 405."""
    assert isinstance(error, HTTPException)
    is_a_page = error.status_code == 404 and is_a_view(request.method, request.scope["path"])
    return await (page() if is_a_page else on_unrouted(request, error))


def is_a_view(method: str, path: str) -> bool:
    """Of an address that no route has."""
    return method in ("GET", "HEAD") and not _NOT_A_VIEW.match(path)
