"""The rows of tokens and of browsers' sessions. Of each secret, only a hash is kept."""

import hashlib
import secrets
from typing import Any

from sqlalchemy import Connection, Row, bindparam, column, delete, insert, select, table, update

from lineal.model.access import Identity, Role, Token
from lineal.model.secrets import TOKEN_BYTES, TOKEN_PREFIX
from lineal.model.stamps import now

tokens = table(
    "tokens",
    *map(column, "id digest name role created_at created_by expires_at revoked_at".split()),
)
_sessions = table("sessions", *map(column, "digest name roles token_id expires_at".split()))

# Every request asks one of these, and to build a query takes longer than to run it.
_ANY = select(tokens.c.id).limit(1)
_TOKEN = select(tokens).where(tokens.c.digest == bindparam("digest"))
_SESSION = (
    select(_sessions, tokens.c.revoked_at)
    .outerjoin(tokens, tokens.c.id == _sessions.c.token_id)
    .where(_sessions.c.digest == bindparam("digest"))
)


class Tokens:
    """No row is ever removed, so a store that has had a token asks for one for good."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def exist(self) -> bool:
        return self._connection.execute(_ANY).first() is not None

    def create(self, name: str, role: Role, by: str, expires: str | None) -> tuple[str, Token]:
        secret = TOKEN_PREFIX + secrets.token_hex(TOKEN_BYTES)
        token = Token(secrets.token_hex(6), name, role, now(), by, expires, None, "active")
        row = {"id": token.id, "digest": _hashed(secret), "name": name, "role": role}
        times = {"created_at": token.created, "expires_at": expires}
        self._connection.execute(insert(tokens).values(**row, **times, created_by=by))
        return secret, token

    def find(self, secret: str) -> Token | None:
        row = self._connection.execute(_TOKEN, {"digest": _hashed(secret)}).first()
        return _token(row) if row else None

    def all(self) -> list[Token]:
        """Newest first."""
        query = select(tokens).order_by(tokens.c.created_at.desc())
        return [_token(row) for row in self._connection.execute(query)]

    def revoke(self, id: str) -> None:
        self._connection.execute(update(tokens).where(tokens.c.id == id).values(revoked_at=now()))


class Sessions:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def open(self, who: Identity, expires: str) -> str:
        """Gives the secret for the browser's cookie."""
        self._connection.execute(delete(_sessions).where(_sessions.c.expires_at <= now()))
        secret = secrets.token_urlsafe(32)
        row = {"name": who.name, "roles": " ".join(who.roles), "token_id": who.token}
        statement = insert(_sessions).values(**row, digest=_hashed(secret), expires_at=expires)
        self._connection.execute(statement)
        return secret

    def find(self, secret: str) -> tuple[Identity, str] | None:
        """Whose it is and when it ends, unless it has ended or its token has been revoked."""
        row = self._connection.execute(_SESSION, {"digest": _hashed(secret)}).first()
        if row is None or row.revoked_at or row.expires_at <= now():
            return None
        roles = tuple(row.roles.split())
        who = Identity(row.name, roles, "token" if row.token_id else "oidc", row.token_id)
        return who, row.expires_at

    def close(self, secret: str) -> None:
        self._connection.execute(delete(_sessions).where(_sessions.c.digest == _hashed(secret)))


def _hashed(secret: str) -> str:
    """A secret is long and random, so neither a salt nor a slow hash would add anything."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(row: Row[Any]) -> Token:
    is_expired = row.expires_at is not None and row.expires_at <= now()
    return Token(
        row.id,
        row.name,
        row.role,
        row.created_at,
        row.created_by,
        row.expires_at,
        row.revoked_at,
        "revoked" if row.revoked_at else "expired" if is_expired else "active",
    )
