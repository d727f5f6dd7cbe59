"""Show a run's evidence: only the files that its sealed manifests list."""

from pathlib import Path

from fastapi import APIRouter
from starlette.responses import FileResponse

from lineal.server.console.work_documents import Evidence, EvidenceFolder
from lineal.server.problems import looking_up
from lineal.server.services import Served

# A file may have been altered, so it gets an origin of its own and runs nothing.
_SANDBOX = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

router = APIRouter(prefix="/api/console", tags=["console"])
files = APIRouter(prefix="/api/console", include_in_schema=False)


@router.get("/runs/{run}/evidence")
def list_evidence(served: Served, run: str) -> Evidence:
    """A folder for each invocation that ended, oldest first."""
    with looking_up():
        found = served.oversight.evidence(run)
    folders = [
        EvidenceFolder(
            folder=folder,
            number=Path(folder).name,
            files={name: path.stat().st_size for name, path in paths.items()},
        )
        for folder, paths in found.items()
    ]
    return Evidence(folders=folders)


@files.get("/runs/{run}/evidence/{number}/{name:path}")
def get_evidence_file(served: Served, run: str, number: str, name: str) -> FileResponse:
    with looking_up():
        path = served.oversight.evidence_file(run, number, name)
    media_type = "text/html" if path.suffix == ".html" else "text/plain"
    return FileResponse(path, media_type=media_type, headers={"Content-Security-Policy": _SANDBOX})
