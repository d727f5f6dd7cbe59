"""Sign browsers in and out, keep tokens, and show the audit log."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from lineal.model.access import LogCheck
from lineal.model.stamps import micros_of, now, stamp_of
from lineal.server.callers import COOKIE, Credential
from lineal.server.documents.access import Log, NewToken, SignedOut, TokenOrder, Tokens, Whoami
from lineal.server.documents.base import Paging
from lineal.server.native import Show
from lineal.server.passage import Caller, Presented
from lineal.server.problems import HttpError, looking_up
from lineal.server.services import Served

_SESSION_SECONDS = 12 * 3600

router = APIRouter(prefix="/api/v1", tags=["access"])


@router.get("/whoami")
async def whoami(credential: Presented) -> Whoami:
    """The caller's name and role."""
    return Whoami.of(credential)


@router.post("/sign-in")
def sign_in(served: Served, credential: Presented, response: Response) -> Whoami:
    """Trade the bearer token for a browser's cookie, which lasts 12 hours and never outlasts it."""
    if credential.who.via == "account":
        return Whoami.of(credential)
    if credential.session:
        raise HttpError(400, "A session cannot begin another.", "Send Authorization: Bearer TOKEN.")
    end = stamp_of(micros_of(now()) + _SESSION_SECONDS * 10**6)
    until = min(end, credential.until or end)
    secret = served.callers.doorway.sign_in(credential.who, until)
    # Lax, so that a link in a chat opens its page. No GET changes anything.
    response.set_cookie(
        COOKIE, secret, _SESSION_SECONDS, secure=True, httponly=True, samesite="lax"
    )
    return Whoami.of(Credential(credential.who, until, secret))


@router.post("/sign-out")
def sign_out(served: Served, credential: Presented, response: Response) -> SignedOut:
    """End the browser's session, on every server. Its token still works."""
    if credential.session:
        served.callers.doorway.sign_out(credential.who, credential.session)
    response.delete_cookie(COOKIE, secure=True, httponly=True)
    return SignedOut()


@router.get("/tokens")
def list_tokens(served: Served, caller: Caller) -> Tokens:
    """Newest first, without their secrets."""
    with served.own_workspace(caller) as workspace:
        return Tokens(tokens=workspace.tokens())


@router.post("/tokens", status_code=201)
def create_token(served: Served, caller: Caller, show: Show, order: TokenOrder) -> NewToken:
    """Make a token. A name may have several, so that one can replace another."""
    with served.own_workspace(caller) as workspace:
        secret, token = workspace.create_token(order.name, order.role, expires=order.expires)
    return show((secret, token), lambda: NewToken.beside(token, token=secret))


@router.post("/tokens/{token}/revoke")
def revoke_token(
    served: Served,
    caller: Caller,
    token: Annotated[str, Path(description="A token's id; or a name, for all of its tokens.")],
) -> Tokens:
    """End a token at once, with its browsers' sessions and the approvals that it gave."""
    with served.own_workspace(caller) as workspace, looking_up():
        return Tokens(tokens=workspace.revoke_token(token))


@router.get("/log")
def get_log(
    served: Served,
    caller: Caller,
    show: Show,
    window: Paging,
    match: Annotated[
        str, Query(max_length=1000, pattern=r"^[^\x00]*$", description="A name, action or id.")
    ] = "",
) -> Log:
    """The audit log, newest first."""
    with served.own_workspace(caller) as workspace:
        entries, total = workspace.log(match, limit=window.limit, offset=window.offset)
    return show((entries, total), lambda: Log(entries=entries, **window.among(total)))


@router.get("/log/verify")
def verify_log(served: Served, caller: Caller) -> LogCheck:
    """Compare the audit log with its chain of hashes."""
    with served.own_workspace(caller) as workspace:
        return workspace.verify_log()
