"""What the server asks about tokens and sessions. It is no part of the Python API."""

from lineal.config import FILE, OidcSection, load_config
from lineal.model.access import Action, Identity, Token
from lineal.model.errors import InputError
from lineal.store.access import Sessions, Tokens
from lineal.store.audit_log import AuditLog
from lineal.workspace.acting import Acting


class Doorway(Acting):
    def issuer(self) -> OidcSection | None:
        try:
            return load_config(self.root).oidc
        except InputError:
            # A file that is being mended is no reason to lose events, unless it may name an issuer.
            file = self.root / FILE
            if not file.is_file() or b"oidc" in file.read_bytes().lower().replace(b"\0", b""):
                raise
            return None

    def has_tokens(self) -> bool:
        """Whether one was ever made."""
        with self._store().reading() as connection:
            return Tokens(connection).exist()

    def token(self, secret: str) -> Token | None:
        with self._store().reading() as connection:
            return Tokens(connection).find(secret)

    def session(self, secret: str) -> tuple[Identity, str] | None:
        with self._store().reading() as connection:
            return Sessions(connection).find(secret)

    def sign_in(self, who: Identity, until: str) -> str:
        with self._store(create=True).writing() as connection:
            AuditLog(connection).add(who, "signed.in", detail=f"as {who.role}")
            return Sessions(connection).open(who, until)

    def sign_out(self, who: Identity, secret: str) -> None:
        with self._store().writing() as connection:
            AuditLog(connection).add(who, "signed.out")
            Sessions(connection).close(secret)

    def note(self, who: Identity, action: Action, subject: str = "", detail: str = "") -> None:
        self._note(who, action, subject, detail)
