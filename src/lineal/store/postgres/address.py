"""Read the URL of a store. No message repeats it, since it may hold a password."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from lineal.clients.postgres import INSTALL
from lineal.model.errors import InputError

_URL = re.compile(r"postgres(?:ql)?(?:\+psycopg2?)?://([^?]*)(?:\?(.*))?", re.I | re.S)
_FORM = (
    "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? or % in the password "
    "percent-encoded. Options follow, as in ?sslmode=require&schema=lineal"
)
_LONGEST_NAME = 63


@dataclass(frozen=True, slots=True)
class Address:
    """`settings` are libpq's, which takes the rest from its variables and files."""

    settings: Mapping[str, str] = field(repr=False)
    schema: str

    @staticmethod
    def of(url: str, called: str) -> "Address":
        """`called` says where the URL was given."""
        if not (found := _URL.fullmatch(url.strip())):
            raise InputError(f"{called} is not a PostgreSQL URL.", _FORM)
        try:
            from psycopg import ProgrammingError
            from psycopg.conninfo import conninfo_to_dict
        except ImportError:
            raise InputError(f"{called} names PostgreSQL, which needs psycopg.", INSTALL) from None
        place, options = found[1], [*filter(None, (found[2] or "").split("&"))]
        schemas = [one for one in options if one.startswith("schema=")]
        others = "&".join(one for one in options if one not in schemas)
        try:
            given = conninfo_to_dict(f"postgresql://{place}{'?' * bool(others)}{others}")
        except (ProgrammingError, UnicodeError):
            message = f"{called} is malformed, or has an option that libpq does not know."
            raise InputError(message, _FORM) from None
        settings = {key: str(value) for key, value in given.items()}
        # A part of the password would be taken for the host or the database, and shown as that.
        is_cut = "@" in settings.get("host", "") or "@" in place.partition("/")[2]
        if is_cut or settings.get("port", "").strip("0123456789,"):
            raise InputError(f"{called} has no valid host and port.", _FORM)
        return Address(settings, _schema(unquote(schemas[-1][7:]) if schemas else "lineal", called))

    @property
    def label(self) -> str:
        def setting(key: str, variable: str) -> str:
            return self.settings.get(key) or os.environ.get(variable, "")

        place = ":".join(filter(None, (setting("host", "PGHOST"), setting("port", "PGPORT"))))
        return f"postgresql://{place}/{setting('dbname', 'PGDATABASE')}?schema={self.schema}"


def _schema(name: str, called: str) -> str:
    is_taken = name in ("public", "information_schema") or name.startswith("pg_")
    if is_taken or not re.fullmatch(rf"[\w-]{{1,{_LONGEST_NAME}}}", name, re.ASCII):
        raise InputError(
            f"The schema in {called} cannot be {name!r}.",
            f"The store needs a schema of its own. Use up to {_LONGEST_NAME} letters, digits, "
            "_ and -, or leave it out for `lineal`.",
        )
    return name
