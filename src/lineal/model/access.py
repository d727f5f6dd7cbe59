"""Who is acting, what each role may do, and what is recorded of it."""

import os
import sys
import unicodedata
from dataclasses import dataclass
from typing import Literal, get_args

from lineal.model.errors import RefusedError

Role = Literal["producer", "viewer", "operator", "approver", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)

# Each includes the one before. A producer stands apart, so that a job's token can read nothing.
_LADDER = ROLES[1:]

Action = Literal[
    "token.created",
    "token.revoked",
    "signed.in",
    "signed.out",
    "refused",
    "plan.compiled",
    "plan.approved",
    "plan.withdrawn",
    "policy.reset",
    "run.started",
    "run.stopped",
    "scan",
    "snapshot",
    "store.pruned",
    "demo.changed",
]


class NotPermittedError(RefusedError):
    """The caller may not do this, though someone else may."""


def holders(needed: Role) -> tuple[Role, ...]:
    """The roles that may do what `needed` may."""
    return (needed, "admin") if needed == "producer" else _LADDER[_LADDER.index(needed) :]


@dataclass(frozen=True, slots=True)
class Identity:
    """A name that has been authenticated. `token` is the id of the token that proved it."""

    name: str
    roles: tuple[Role, ...]
    via: Literal["account", "token", "oidc", "temporal"]
    token: str = ""

    @property
    def role(self) -> Role | None:
        """The highest."""
        return max(self.roles, key=ROLES.index, default=None)

    def may(self, needed: Role) -> bool:
        return any(role in self.roles for role in holders(needed))

    def refusal(self, needed: Role, deed: str) -> NotPermittedError:
        has = f"the role {self.role}" if self.role else "no role"
        return NotPermittedError(
            f"{self.name} has {has}, and may not {deed}.",
            f"That takes the role {' or '.join(holders(needed))}.",
        )


def account() -> Identity:
    """The operating system's, and not $USER, which anyone can set.

    It is an admin, since it opens the store itself and could write anything there.
    """
    if sys.platform == "win32":
        return Identity(os.getlogin(), ("admin",), "account")
    import pwd

    try:
        name = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # A container's user may have no name.
        name = f"uid-{os.getuid()}"
    return Identity(name, ("admin",), "account")


def person(name: str) -> str:
    """The same for each spelling of one name. CODEOWNERS writes an @ before it."""
    return unicodedata.normalize("NFKC", name).casefold().strip().removeprefix("@")


@dataclass(frozen=True, slots=True)
class Token:
    """All that is kept of a token, but its hash."""

    id: str
    name: str
    role: Role
    created: str
    created_by: str
    expires: str | None
    revoked: str | None
    status: Literal["active", "expired", "revoked"]

    @property
    def holder(self) -> Identity:
        return Identity(self.name, (self.role,), "token", self.id)


@dataclass(frozen=True, slots=True)
class LogEntry:
    """A line of the audit log. `hash` covers it and every line before it."""

    seq: int
    at: str
    actor: str
    # How the actor was known: `account`, `oidc`, `temporal`, or `token` and its id.
    via: str
    action: str
    subject: str
    detail: str
    hash: str


@dataclass(frozen=True, slots=True)
class LogCheck:
    """`head` is the newest hash. `broken_at` is the first entry that its hash does not fit."""

    entries: int
    head: str
    broken_at: int | None
