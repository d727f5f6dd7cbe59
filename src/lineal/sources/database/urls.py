"""Take a database's URL apart, and keep its password out of what is stored."""

import posixpath
import re
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from urllib.parse import parse_qsl, quote, unquote, urlencode

from lineal.model.errors import InputError
from lineal.model.secrets import MASK, is_secret_name, scrub_by_form

FILES = ("duckdb", "sqlite")
# Known even if their driver is missing, so that the error can say so.
_SERVERS = frozenset(
    "postgresql mysql mariadb mssql oracle snowflake redshift trino clickhouse cockroachdb db2 "
    "hive teradatasql vertica".split()
)
# Sources of their own.
_OTHERS = frozenset({"aws", "bigquery", "databricks", "http", "https"})
_HIDING = frozenset({"pwd", "odbc_connect", "sig", "passcode", "passphrase"})
_HOST = re.compile(r"(\[[^]]*\]|[^:]*)(:\d*)?")
_WITH_QUERY = re.compile(r"(?:[^@]*@)?[^:/?@]*(?::\d*)?(?:/[^?@]*)?\?\w+=")


@dataclass(frozen=True, slots=True)
class DatabaseUrl:
    """`where` is the host, port and database, or a file's path after a slash."""

    scheme: str
    user: str
    password: str = field(repr=False)
    where: str
    query: tuple[tuple[str, str], ...] = field(repr=False)

    @staticmethod
    def of(url: str) -> "DatabaseUrl":
        """People paste passwords as they are, with any of `@ / ? #` in them."""
        scheme, _, rest = url.partition("://")
        scheme = re.sub(r"^postgres(ql)?(\+.*)?$", "postgresql", scheme.lower())
        if scheme.partition("+")[0] in FILES:
            path = rest.partition("?")[0]
            if not path.startswith("/") or path[1:] in ("", ":memory:"):
                hint = f"Write {scheme}:///FILE, with a fourth slash for an absolute path."
                raise InputError(f"This {scheme} URL names no file.", hint)
            return DatabaseUrl(scheme, "", "", f"/{posixpath.normpath(path[1:])}", ())
        # An @ in a parameter does not end a password.
        end = found.end() if (found := _WITH_QUERY.match(rest)) else len(rest)
        at = rest.rfind("@", 0, end)
        user, _, password = rest[: max(at, 0)].partition(":")
        where, _, query = rest[at + 1 :].partition("?")
        host, slash, database = where.partition("/")
        if not all(map(_HOST.fullmatch, host.split(","))) or ";" in where:
            hint = f"Write {scheme}://USER:PASSWORD@HOST:PORT/DATABASE."
            raise InputError(f"This {scheme} URL has no valid host and port.", hint)
        pairs = parse_qsl(query.replace("+", "%2B") if scheme == "postgresql" else query)
        where = f"{host}{slash}{database}".rstrip("/")
        return DatabaseUrl(scheme, unquote(user), unquote(password), where, tuple(sorted(pairs)))

    @property
    def engine(self) -> str:
        return self.scheme.partition("+")[0]

    @property
    def secrets(self) -> list[str]:
        return list(filter(None, [self.password, *(v for k, v in self.query if _hides(k, v))]))

    @property
    def public(self) -> str:
        return self._spelled("", [pair for pair in self.query if not _hides(*pair)])

    @property
    def whole(self) -> str:
        return self._spelled(self.password, list(self.query))

    def gist(self, error: object) -> str:
        """The first line of a driver's error, less the password."""
        said = str(error).strip().partition("\n")[0]
        for secret in self.secrets:
            for spelling in (secret, quote(secret, safe="")):
                said = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", MASK, said)
        return said

    def _spelled(self, password: str, query: list[tuple[str, str]]) -> str:
        who = quote(self.user, safe="") + (f":{quote(password, safe='')}" if password else "")
        rest = f"?{urlencode(query, quote_via=quote)}" if query else ""
        return f"{self.scheme}://{who}{'@' * bool(who)}{self.where}{rest}"


def is_database(url: str, *, named: bool) -> bool:
    engine = url.partition("://")[0].lower().partition("+")[0]
    if engine in (*FILES, *_SERVERS, "postgres"):
        return True
    if named:
        return engine not in ("http", "https")
    return engine not in _OTHERS and engine in entry_points(group="sqlalchemy.dialects").names


def _hides(key: str, value: str) -> bool:
    return is_secret_name(key) or key.lower() in _HIDING or scrub_by_form(value) != value
