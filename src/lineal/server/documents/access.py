"""Who is calling, tokens, and the audit log."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from lineal.model.access import ROLES, LogEntry, Role, Token
from lineal.server.callers import Credential
from lineal.server.documents.base import CountedPage, Document, Order, Text


class Whoami(Document):
    name: str
    role: Role | None
    may: Sequence[Role] = Field(description="The roles whose routes it may use.")
    via: Literal["account", "token", "oidc"] = Field(
        description="`account` if there is no sign-in."
    )
    until: str | None
    csrf: str | None = Field(description="A browser sends it as X-CSRF-Token with each POST.")

    @classmethod
    def of(cls, credential: Credential) -> Self:
        who, csrf = credential.who, credential.csrf or None
        return cls.beside(who, may=[*filter(who.may, ROLES)], until=credential.until, csrf=csrf)


class SignedOut(Document):
    status: Literal["signed out"] = "signed out"


class TokenOrder(Order):
    name: Text
    role: Role
    expires: Text | None = Field(None, description="A length such as 90d. By default, never.")


class NewToken(Document):
    token: str = Field(description="The secret. It is not shown again.")
    id: str
    name: str
    role: Role
    created: str
    expires: str | None


class Tokens(Document):
    tokens: Sequence[Token]


class Log(CountedPage):
    entries: Sequence[LogEntry]
