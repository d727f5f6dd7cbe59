"""Copy a PostgreSQL database for a drill, on its own server, and drop the copy."""

import re
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from lineal.clients.postgres import IS_A_STORE
from lineal.model.errors import InputError, QueryError
from lineal.model.secrets import child_environment
from lineal.warehouses.postgres.database import Postgres
from lineal.warehouses.tables import literal, quoted


def make_copy(database: Postgres, name: str) -> None:
    drop_copy(database, name)
    with closing(database.connect(read_only=False)) as session:
        ((others, encoding, collation, ctype),) = session.query(
            "select (select count(*) from pg_stat_activity where datname = current_database() and "
            "pid <> pg_backend_pid() and usename is not null), pg_encoding_to_char(encoding), "
            "datcollate, datctype from pg_database where datname = current_database()"
        )
        # A template keeps everyone out of the real database while it is copied. A dump does not.
        programs = _programs(session.version)
        if programs is None and others:
            raise InputError(
                f"Cannot copy {database.label} while others are connected to it.",
                f"Put pg_dump and pg_restore, of version {session.version} or later, on PATH.",
            )
        like = (
            f"template template0 encoding {literal(encoding)} lc_collate {literal(collation)} "
            f"lc_ctype {literal(ctype)}"
            if programs
            else f"template {quoted(database.catalog)}"
        )
        settings = session.query(
            "select unnest(setconfig) from pg_db_role_setting join pg_database d on d.oid = "
            "setdatabase where datname = current_database() and setrole = 0"
        )
        stores = session.query(f"select nspname from pg_namespace n where {IS_A_STORE}")
        try:
            session.query(f"create database {quoted(name)} {like}")
            session.query(f"revoke all on database {quoted(name)} from public")
            for key, _, value in (setting.partition("=") for (setting,) in settings):
                text = value if key == "search_path" else literal(value)
                session.query(f"alter database {quoted(name)} set {key} = {text}")
        except QueryError as error:
            hint = "A drill works in a database of its own, and so needs the CREATEDB privilege."
            raise InputError(f"Cannot copy {database.label}: {error.message}", hint) from None
    if programs:
        _dump_into(database, name, [schema for (schema,) in stores], *programs)


def drop_copy(database: Postgres, name: str) -> None:
    with closing(database.connect(read_only=False)) as session:
        force = " with (force)" if session.version >= 13 else ""
        session.query(f"drop database if exists {quoted(name)}{force}")


def _programs(server: int) -> tuple[str, str] | None:
    dump, restore = shutil.which("pg_dump"), shutil.which("pg_restore")
    if not (dump and restore):
        return None
    env = child_environment()
    said = subprocess.run(
        [dump, "--version"], env=env, capture_output=True, text=True, check=False
    ).stdout
    version = re.search(r"\d+", said)
    return (dump, restore) if version and int(version[0]) >= server else None


def _dump_into(database: Postgres, name: str, but: list[str], dump: str, restore: str) -> None:
    from psycopg.conninfo import make_conninfo

    settings = dict(database.settings)
    # Not on the command line, where anyone could read it.
    own = {"PGPASSWORD": settings.pop("password")} if "password" in settings else {}
    role = [f"--role={database.role}"] if database.role else []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "dump")
        for command in (
            [
                dump,
                "-Fc",
                "-Z1",
                "--no-subscriptions",
                "--no-publications",
                *(f"--exclude-schema={quoted(schema)}" for schema in but),
                f"--file={file}",
                "-d",
                make_conninfo("", **settings),
            ],
            [
                restore,
                "--no-owner",
                "--no-privileges",
                "--no-comments",
                "--no-tablespaces",
                "--exit-on-error",
                "-d",
                make_conninfo("", **settings | {"dbname": name}),
                str(file),
            ],
        ):
            program, *rest = command
            done = subprocess.run(
                [program, "--no-password", *role, *rest],
                env=child_environment() | own,
                capture_output=True,
                text=True,
                check=False,
            )
            if done.returncode:
                said = "\n".join(done.stderr.strip().splitlines()[:3])
                raise InputError(f"Cannot copy {database.label}: {said}", "Nothing was changed.")
