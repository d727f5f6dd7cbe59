"""A database, by its URL or as a file."""

from pathlib import Path

from lineal.files.folders import absolute, relative
from lineal.model.assets import Origin
from lineal.model.errors import InputError, QueryError, UnreachableError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.sources.base import Context
from lineal.sources.database.catalog import Catalog
from lineal.sources.database.urls import FILES, DatabaseUrl, is_database
from lineal.sources.remote import UrlSource


class DatabaseSource(UrlSource):
    def address(self, url: str, *, named: bool) -> str | None:
        return DatabaseUrl.of(url).public if is_database(url, named=named) else None

    def find(self, path: Path, root: Path) -> list[Path]:
        """Only a file that is named: one in a folder is as likely a cache or a copy."""
        return [path] if path.is_file() and _engine_of(path) else []

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        from lineal.sources.database.fragment import draft_of, summary_of

        if spec.is_url:
            url = DatabaseUrl.of(context.typed.get(spec.id, spec.path))
        else:
            url = DatabaseUrl(
                _engine_of(context.path(spec)) or "duckdb", "", "", f"/{spec.path}", ()
            )
        try:
            catalog = _catalog(url, context.root)
        except UnreachableError as error:
            is_locked_out = not url.secrets and "password" in error.message.lower()
            hint = _how_to_sign_in(url) if is_locked_out else error.hint
            raise InputError(url.gist(error.message), hint) from None
        except QueryError as error:
            message = f"Cannot read the catalog of {url.public}: {url.gist(error.message)}"
            raise InputError(message, "Nothing was changed. Scan it again.") from None
        draft = draft_of(catalog, Origin(spec.path), context.progress)
        return draft.fragment(summary_of(catalog))


def _engine_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            head = file.read(16)
    except OSError:
        return ""
    return "duckdb" if head[8:12] == b"DUCK" else "sqlite" * (head == b"SQLite format 3\0")


def _catalog(url: DatabaseUrl, root: Path) -> Catalog:
    from lineal.sources.database import duckdb, inspected, postgres

    if url.engine not in FILES:
        return (postgres.read_server if url.engine == "postgresql" else inspected.read_server)(url)
    path = absolute(root, Path(url.where[1:]).expanduser())
    if not path.is_file():
        hint = "After three slashes a path starts at the workspace. An absolute one takes four."
        raise InputError(f"{path} is not a file.", hint)
    read = duckdb.read_file if url.engine == "duckdb" else inspected.read_file
    return read(path, f"{url.engine}://{relative(path, root)}")


def _how_to_sign_in(url: DatabaseUrl) -> str:
    others = ", or set PGPASSWORD, or use ~/.pgpass" * (url.engine == "postgresql")
    return (
        "Lineal stores no password. Give it in the URL again, or write the URL under [[sources]] "
        f"in lineal.toml with ${{NAME}} for the password{others}."
    )
