"""Tokens and the audit log, as they are stored."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import create_engine
from sqlalchemy.exc import DBAPIError

from lineal import Workspace
from lineal.model.access import Identity
from lineal.model.secrets import scrub
from lineal.store.access import Sessions, Tokens
from lineal.store.audit_log import AuditLog
from lineal.store.migrations import m0001_initial, m0009_access
from lineal.store.records import Records
from lineal.store.votes import Reviews

ANA = Identity("Ana", ("viewer",), "oidc")


def test_a_token_is_shown_once_listed_without_its_secret_and_revoked(lineal, tmp_path):
    first = lineal(tmp_path, "token", "create", "ana", "--role", "viewer").out.strip()
    second = lineal(
        tmp_path, "token", "create", "ana", "--role", "admin", "--expires", "90d", "--json"
    ).json
    shown = "".join(
        lineal(tmp_path, *words).out for words in (["token", "list", "--json"], ["log", "--json"])
    )
    kept = b"".join(path.read_bytes() for path in (tmp_path / ".lineal").iterdir())
    for secret in (first, second["token"]):
        assert secret[-20:] not in shown
        assert secret[-20:].encode() not in kept
        assert scrub(f"curl said {secret}.") == "curl said *****."

    def statuses():
        return [one["status"] for one in lineal(tmp_path, "token", "list", "--json").json["tokens"]]

    lineal(tmp_path, "token", "revoke", first)
    assert statuses() == ["active", "revoked"]
    lineal(tmp_path, "token", "revoke", "ANA")
    assert statuses() == ["revoked", "revoked"]
    assert lineal(tmp_path, "log", "revoked", "--json").json["total"] == 2


@pytest.mark.parametrize(
    "words",
    [
        ["create", "ana", "--role", "boss"],
        ["create", "ana"],
        ["create", "ana, ben", "--role", "admin"],
        ["create", "ana\n", "--role", "admin"],
        ["create", "", "--role", "admin"],
        ["create", "ana", "--role", "admin", "--expires", "90"],
        ["create", "ana", "--role", "admin", "--expires", "0d"],
        ["revoke", "nobody"],
    ],
)
def test_a_wrong_token_command_changes_nothing(lineal, tmp_path, words):
    assert (lineal(tmp_path, "token", *words).status, list(tmp_path.iterdir())) == (2, [])


@pytest.mark.own_store
@pytest.mark.parametrize(
    "edit",
    ["update audit_log set actor = 'x' where seq = 2", "delete from audit_log where seq = 2"],
)
def test_the_chain_shows_an_edit_by_someone_who_dropped_the_triggers(lineal, tmp_path, edit):
    with Workspace(tmp_path) as workspace:
        for name in "abc":
            workspace.create_token(name, "viewer")
    assert lineal(tmp_path, "log", "--verify").status == 0
    with closing(sqlite3.connect(tmp_path / ".lineal/store.sqlite")) as connection:
        connection.executescript(
            f"drop trigger audit_log_no_update; drop trigger audit_log_no_delete; {edit}"
        )
    result = lineal(tmp_path, "log", "--verify", "--json")
    assert (result.status, result.json["broken_at"]) == (1, 2 if "update" in edit else 3)


@pytest.fixture(params=["sqlite", "postgres"])
def engine(request, tmp_path):
    if request.param == "sqlite":
        yield (made := create_engine(f"sqlite:///{tmp_path}/store.sqlite"))
    else:
        with request.getfixturevalue("postgres").database() as url:
            yield (made := create_engine(url.replace("postgresql:", "postgresql+psycopg:")))
    made.dispose()


def test_the_migration_keeps_approvals_and_makes_a_log_that_only_grows(engine):
    with engine.begin() as connection:
        m0001_initial.upgrade(connection)
        connection.exec_driver_sql("insert into plans values ('p', '{}', 'then')")
        approval = Records(connection).approve("p", "old hand")
        m0009_access.upgrade(connection)
        assert [vote.by for vote in Reviews(connection).votes(approval.id)] == ["old hand"]
        secret, token = Tokens(connection).create("ana", "viewer", "root", None)
        assert Tokens(connection).find(secret) == token
        assert Sessions(connection).find(Sessions(connection).open(ANA, "9999")) == (ANA, "9999")
        AuditLog(connection).add(ANA, "scan", "100%", f"with {secret}\0")
        AuditLog(connection).add(ANA, "scan", "1000")
    emptying = ["truncate audit_log"] * (engine.name == "postgresql")
    for statement in ["update audit_log set actor = 'x'", "delete from audit_log", *emptying]:
        with pytest.raises(DBAPIError, match="append-only"), engine.begin() as connection:
            connection.exec_driver_sql(statement)
    with engine.begin() as connection:
        log = AuditLog(connection)
        assert [entry.detail for entry in log.entries("00%", 9, 0)[0]] == ["with *****"]
        assert (log.entries("ana", 1, 0)[1], log.check().broken_at) == (2, None)
