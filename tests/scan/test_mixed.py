"""One folder with every kind of source, among all that is not a source."""

import json
import subprocess

import pytest

from lineal.files.folders import walk
from lineal.files.mirrors import mirror

STRAY = "create table stray as select * from raw.orders"


def git(root, *words):
    who = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    subprocess.run(["git", "-C", root, *who, *words], check=True, capture_output=True)


def walked(root):
    files = (at / name for at, names in walk(root, lambda _: False) for name in names)
    return {file.relative_to(root).as_posix() for file in files if file.suffix == ".sql"}


def test_a_bare_scan_reads_each_kind_and_a_table_is_one_asset(folder, lineal, monkeypatch):
    monkeypatch.setenv("LINEAL_DBT", str(folder.root / "absent"))
    cell = "spark.table('marts.orders').write.saveAsTable('ml.features')"
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": cell}], "nbformat": 4})
    place = "snowflake://acme"
    event = {
        "eventType": "COMPLETE",
        "eventTime": "2026-01-01T00:00:00Z",
        "run": {"runId": "0190c0de-0000-7000-8000-000000000001"},
        "job": {"namespace": "airflow", "name": "export"},
        "inputs": [{"namespace": place, "name": "SHOP.MARTS.ORDERS"}],
        "outputs": [{"namespace": place, "name": "SHOP.OUT.FEED"}],
    }
    target = "{type: snowflake, account: acme, database: shop, schema: marts}"
    folder.write({".gitignore": "scratch/"})
    git(folder.root, "init")
    folder.write(
        {
            "dbt/dbt_project.yml": "name: shop\nprofile: shop",
            "dbt/profiles.yml": f"shop: {{target: dev, outputs: {{dev: {target}}}}}",
            "dbt/models/raw.yml": "sources: [{name: raw, tables: [{name: orders}]}]",
            "dbt/models/orders.sql": "select * from {{ source('raw', 'orders') }}",
            "build/raw.sql": "create table raw.orders (id int, amount int)",
            "target/report.sql": "create view bi.sums as select sum(amount) s from marts.orders",
            "notebooks/features.ipynb": notebook,
            "events/airflow.jsonl": json.dumps(event),
            "pyproject.toml": "",
            "env/pyvenv.cfg": "",
            ".git/info/exclude": "mine.sql",
            "notebooks/.ipynb_checkpoints/features.ipynb": notebook.replace("ml.", "stray."),
        }
    )
    strays = "dbt/target/run/a scratch/a mine env/a build/lib/shop/a shop.egg-info/a"
    folder.write({f"{name}.sql": STRAY for name in strays.split()})
    assert lineal(folder, "scan").status == 0
    assert folder.feeds() == {
        ("shop.raw.orders", "shop.marts.orders"),
        ("shop.marts.orders", "bi.sums"),
        ("shop.marts.orders", "ml.features"),
        ("shop.marts.orders", "SHOP.OUT.FEED"),
    }
    traced = {one.asset.name: one.columns for one in folder.workspace.trace("sums.s").assets}
    assert traced == {"shop.marts.orders": ("amount",), "shop.raw.orders": ("amount",)}


@pytest.mark.parametrize(
    ("copy", "sign"),
    [
        ("build/lib/a.sql", "setup.py"),
        ("build/lib.linux-x86_64-cpython-311/a.sql", "pyproject.toml"),
        ("build/resources/main/a.sql", "build.gradle"),
        ("target/classes/a.sql", "pom.xml"),
        ("target/a.sql", "target/CACHEDIR.TAG"),
        ("state/compiled/shop/a.sql", "state/manifest.json"),
        ("state/run/shop/a.sql", "state/run_results.json"),
        ("dist/a.sql", "dist/index.js"),
        ("dist/a.sql", "dist/shop.whl pyproject.toml"),
        ("bin/Debug/a.sql", "bin/Debug/shop.dacpac"),
        ("obj/a.sql", "shop.sqlproj"),
    ],
)
def test_a_folder_is_build_output_only_by_a_sign_of_the_build(folder, copy, sign):
    folder.write({copy: ""})
    assert walked(folder.root) == {copy}
    folder.write(dict.fromkeys(sign.split(), ""))
    assert walked(folder.root) == set()


def test_the_walk_ignores_what_git_does(folder):
    kept = {"a.sql", "forced.tmp.sql", "lib/real.sql", "other/b.tmp.sql"}
    ignored = {"b.tmp.sql", "lib/copy.sql", "lib/deep/copy.sql", "old/a.sql", "mine.sql"}
    folder.write({f"team/sql/{name}": "" for name in kept | ignored})
    root = folder.root / "team" / "sql"
    git(folder.root, "init")
    git(root / "other", "init")
    rules = {".gitignore": "*.tmp.sql\nlib/", "team/.gitignore": "/sql/old"}
    folder.write(rules | {".git/info/exclude": "mine.sql"})
    git(root, "add", "--force", "forced.tmp.sql", "lib/real.sql")
    assert walked(root) == kept
    # One that is named is wanted.
    assert walked(root / "old") == {"a.sql"}

    git(folder.root, "commit", "-m", "Start")
    git(folder.root, "worktree", "add", "tree")
    folder.write({"tree/mine.sql": ""})
    assert walked(folder.root / "tree") == {"team/sql/forced.tmp.sql", "team/sql/lib/real.sql"}


def test_a_diffs_copy_has_the_database_in_dbts_target_and_not_its_manifest(
    folder, tmp_path_factory
):
    folder.write(dict.fromkeys(("dbt_project.yml", "target/a.duckdb", "target/manifest.json"), ""))
    git(folder.root, "init")
    into = tmp_path_factory.mktemp("mirror") / "side"
    copy = mirror(folder.root, folder.root, [folder.root], {}, into)
    assert [file.name for file in (copy / "target").iterdir()] == ["a.duckdb"]
