"""`lineal demo --break` and `--reset`, and what they must leave alone."""

import json
import shutil
import socket
import subprocess
import sys

import duckdb
import httpx2
import pytest

from lineal.demo import Demo
from lineal.workspace.folder import locks_of


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    demo = Demo.at(tmp_path_factory.mktemp("made") / "shop", seed=3)
    demo.snapshot()
    return demo.folder, demo.tables(), demo.files()


@pytest.fixture
def shop(made, tmp_path):
    return shutil.copytree(made[0], tmp_path / "shop")


def real_database(path):
    with duckdb.connect(path) as db:
        db.execute("create schema raw; create table raw.orders as select 1 as id")
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_breaking_and_recovering_works_again_and_again(made, shop, lineal):
    for _ in range(2):
        assert lineal(shop, "demo", "--break", "--yes", "--json").json["is_broken"]
        assert "raw.orders" not in Demo(shop).tables()
        assert lineal(shop, "recover", "--yes").status == 0
        assert (Demo(shop).tables(), Demo(shop).files()) == made[1:]


def test_a_reset_mends_any_state_and_keeps_edited_code(made, shop, lineal):
    (shop / "lineal.toml").write_text("[not toml")
    (shop / "sql" / "mine.sql").write_text("create table mine as select 1")
    shutil.rmtree(shop / "data")
    shutil.rmtree(shop / "out")
    with duckdb.connect(shop / "warehouse.duckdb") as db:
        db.execute("drop table raw.customers; update raw.orders set quantity = 0")
    result = lineal(shop.parent, "demo", "shop", "--reset", "--yes")
    assert (result.status, Demo(shop).tables(), Demo(shop).files()) == (0, *made[1:])
    (kept,) = shop.glob(".lineal/before-reset/*")
    assert sorted(path.name for path in kept.iterdir()) == ["lineal.toml", "sql"]
    assert kept.name in result.out
    assert lineal(shop, "recover", "--json").json["plan"] is None


def copied_marker(shop, elsewhere):
    real_database(elsewhere / "warehouse.duckdb")
    shutil.copy(shop / ".lineal-demo", elsewhere)
    return elsewhere


def linked_warehouse(shop, elsewhere):
    (shop / "warehouse.duckdb").unlink()
    (shop / "warehouse.duckdb").symlink_to(real_database(elsewhere / "real.duckdb"))
    return shop


def replaced_warehouse(shop, elsewhere):
    real_database(elsewhere / "real.duckdb").replace(shop / "warehouse.duckdb")
    return shop


def pointed_elsewhere(shop, elsewhere):
    real = real_database(elsewhere / "real.duckdb")
    (shop / "lineal.toml").write_text(f'[warehouse]\nurl = "duckdb:///{real}"\n')
    return shop


@pytest.mark.parametrize(
    "disguise", [copied_marker, linked_warehouse, replaced_warehouse, pointed_elsewhere]
)
def test_what_the_demo_did_not_make_is_refused_and_untouched(shop, tmp_path, lineal, disguise):
    (tmp_path / "elsewhere").mkdir()
    folder = disguise(shop, tmp_path / "elsewhere")
    before = {path: data for path, data in contents(tmp_path).items() if path.suffix != ".lock"}
    for words in (["--break", "--yes"], ["--reset", "--yes"], [".", "--no-serve"]):
        assert lineal(folder, "demo", *words).status == 3
    assert before == {p: data for p, data in contents(tmp_path).items() if p.suffix != ".lock"}


@pytest.mark.parametrize("flag", ["--break", "--reset"])
def test_nothing_changes_without_a_confirmation_or_during_a_run(made, shop, lineal, flag):
    assert lineal(shop, "demo", flag).status == 3
    with locks_of(shop) as locks, locks.running("0123456789abcdef"):
        result = lineal(shop, "demo", flag, "--yes")
    assert (result.status, "under way" in result.err) == (3, True)
    assert Demo(shop).tables() == made[1]


def test_the_demo_ends_in_the_server_on_a_free_port_if_the_usual_one_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        code = (
            f"import lineal.cli.demo_commands as d, lineal.cli; d.PORT = {port}; lineal.cli.main()"
        )
        command = [sys.executable, "-c", code, "-C", tmp_path, "demo", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                said = json.loads("".join(process.stdout.readline() for _ in range(6)))
                state = httpx2.get(f"{said['url']}/api/console/demo", trust_env=False).json()
            finally:
                process.terminate()
    assert said["port"] != port
    assert (state, process.returncode) == ({"is_demo": True, "is_broken": True}, 0)
