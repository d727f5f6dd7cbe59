"""Serve the sign-in page. It is one file, so that nothing else need be open to strangers."""

import base64
import hashlib
import re
from pathlib import Path

from fastapi import APIRouter
from starlette.responses import HTMLResponse

_PAGE = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")


def _allowing(tag: str) -> str:
    (text,) = re.findall(rf"<{tag}>(.*)</{tag}>", _PAGE, re.S)
    return f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


_POLICY = (
    f"default-src 'none'; {_allowing('script')}; {_allowing('style')}; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

router = APIRouter(include_in_schema=False)


@router.api_route("/sign-in", methods=["GET", "HEAD"])
async def sign_in_page() -> HTMLResponse:
    return HTMLResponse(_PAGE, headers={"Content-Security-Policy": _POLICY})
