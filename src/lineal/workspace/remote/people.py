"""Approve plans on a server, keep its tokens and read its audit log."""

from typing import Any

from lineal.model.access import LogCheck, LogEntry, Token
from lineal.model.errors import InputError
from lineal.model.plans import Plan
from lineal.model.policies import Review
from lineal.model.runs import Approval
from lineal.model.secrets import TOKEN_PREFIX
from lineal.workspace.remote.base import Remote, path_of


class RemotePeople(Remote):
    def approve(self, plan: Plan | str, *, afresh: bool = False) -> Approval:
        return self._post(Approval, path_of("plans", plan, "approve"), afresh=afresh)

    def withdraw(self, plan: Plan | str, **options: Any) -> Review:
        return self._post(Review, path_of("plans", plan, "withdraw"), **options)

    def review(self, plan: Plan | str) -> Review:
        return self._get(Review, path_of("plans", plan, "review"))

    def create_token(
        self, name: str, role: str, *, expires: str | None = None
    ) -> tuple[str, Token]:
        return self._post(tuple[str, Token], "/tokens", name=name, role=role, expires=expires)

    def tokens(self) -> tuple[Token, ...]:
        return self._get(dict[str, tuple[Token, ...]], "/tokens")["tokens"]

    def revoke_token(self, which: str) -> tuple[Token, ...]:
        if TOKEN_PREFIX in which:
            message = "A token's secret is not put into a URL, where a proxy would log it."
            raise InputError(message, "Give its id or its name, as `lineal token list` shows them.")
        path = path_of("tokens", which, "revoke")
        return self._post(dict[str, tuple[Token, ...]], path)["tokens"]

    def log(
        self, match: str = "", *, limit: int = 50, offset: int = 0
    ) -> tuple[list[LogEntry], int]:
        return self._get(
            tuple[list[LogEntry], int], "/log", match=match, limit=limit, offset=offset
        )

    def verify_log(self) -> LogCheck:
        return self._get(LogCheck, "/log/verify")
