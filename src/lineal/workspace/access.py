"""Make and revoke tokens, and read the audit log."""

import re

from lineal.model.access import ROLES, LogCheck, LogEntry, Token, person
from lineal.model.errors import InputError
from lineal.model.secrets import TOKEN_PREFIX
from lineal.model.stamps import micros_of, now, stamp_of
from lineal.model.times import seconds_in
from lineal.store.access import Tokens
from lineal.store.audit_log import AuditLog
from lineal.workspace.acting import Acting

_NAME = re.compile(r"@?\w([\w.@+/' -]{0,126}\w)?")


class AccessOperations(Acting):
    def create_token(
        self, name: str, role: str, *, expires: str | None = None
    ) -> tuple[str, Token]:
        """The secret, which is not kept, and its record. `expires` is a length such as `90d`."""
        who = self._permitted("admin", "create a token")
        if not _NAME.fullmatch(name) or TOKEN_PREFIX in name:
            hint = "Use up to 128 letters, digits and . @ + - _ /, such as ana@example.com."
            raise InputError(f"{name[:200] or 'Nothing'} cannot be a token's name.", hint)
        if (known := next((one for one in ROLES if one == role), None)) is None:
            raise InputError(f"There is no role {role}.", f"The roles are: {', '.join(ROLES)}.")
        end = None if expires is None else _after(expires)
        with self._store(create=True).writing() as connection:
            secret, token = Tokens(connection).create(name, known, who.name, end)
            until = f", until {end[:19]}Z" if end else ""
            AuditLog(connection).add(who, "token.created", token.id, f"{name}, {role}{until}")
        return secret, token

    def tokens(self) -> tuple[Token, ...]:
        """Newest first, with those that have expired or are revoked."""
        self._permitted("admin", "list tokens")
        with self._store().reading() as connection:
            return tuple(Tokens(connection).all())

    def revoke_token(self, which: str) -> tuple[Token, ...]:
        """Revoke one token by its id or its secret, or all those of a name. Gives them."""
        who = self._permitted("admin", "revoke a token")
        with self._store().writing() as connection:
            tokens = Tokens(connection)
            every, own = tokens.all(), tokens.find(which)
            found = [token for token in every if token.id == (own.id if own else which)]
            found = found or [token for token in every if person(token.name) == person(which)]
            if not found:
                raise InputError(f"There is no token {which}.", "`lineal token list` lists them.")
            for token in found:
                if not token.revoked:
                    tokens.revoke(token.id)
                    about = f"{token.name}, {token.role}"
                    AuditLog(connection).add(who, "token.revoked", token.id, about)
            ids = {token.id for token in found}
            return tuple(token for token in tokens.all() if token.id in ids)

    def log(
        self, match: str = "", *, limit: int = 50, offset: int = 0
    ) -> tuple[list[LogEntry], int]:
        """Entries of the audit log that hold `match`, newest first; and how many do in all."""
        self._permitted("viewer", "read the audit log")
        with self._store().reading() as connection:
            return AuditLog(connection).entries(match, limit, offset)

    def verify_log(self) -> LogCheck:
        """Compare the audit log with its chain of hashes."""
        self._permitted("viewer", "read the audit log")
        with self._store().reading() as connection:
            return AuditLog(connection).check()


def _after(length: str) -> str:
    # A bare number could be meant as days as well as seconds.
    if length.strip()[-1:].isdigit() or not (seconds := seconds_in(length)):
        hint = "Write a length of up to ten years, such as 12h or 90d."
        raise InputError(f"A token cannot expire after {length or 'no time'}.", hint)
    return stamp_of(micros_of(now()) + round(seconds * 1e6))
