import json
import os
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
import servers
from filelock import FileLock
from hypothesis import settings
from moved_store import sitecustomize
from projects import EXAMPLE, DbtProject, Folder, PostgresFolder, PostgresProject

from lineal.cli.app import invoke
from lineal.workspace import folder as workspace_folder

SMALL = "name: small\nprofile: small\nconfig-version: 2\nmodels:\n  +materialized: table\n"
_OTHERS_SETTINGS = (
    "DBT_",
    "AWS_",
    "PG",
    "DATABRICKS_",
    "DATAHUB_",
    "BUNDLE_VAR_",
    "ARM_",
    "GOOGLE_",
)
_OWN_SETTINGS = "LINEAL_DBT LINEAL_STORE LINEAL_TOKEN LINEAL_SERVER LINEAL_ENGINE".split()
# LINEAL_TEST_STORE=postgres runs every test on that store. Otherwise these run on it as well.
_ALL_ON_POSTGRES = os.environ.get("LINEAL_TEST_STORE") == "postgres"
_ON_BOTH_STORES = (
    "tests/store/test_pruning.py",
    "tests/store/test_either_store.py",
    "test_a_dropped_table_leaves_the_graph_unless_a_job_still_reads_it",
    "test_runs_commits_and_schema_changes_are_on_one_timeline",
    "test_a_change_of_schema_is_laid_to_the_commit_of_that_table",
    "test_lineage_at_a_time_is_that_of_the_runs_until_then",
    "test_scans_record_what_changes_in_the_warehouse_once",
    "test_a_later_source_gives_an_earlier_one_the_columns_that_it_lacked",
)

settings.register_profile("lineal", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("lineal")

for name in list(os.environ):
    if name.startswith(_OTHERS_SETTINGS) or name in _OWN_SETTINGS:
        del os.environ[name]
os.environ.update(
    DO_NOT_TRACK="1",
    DBT_SEND_ANONYMOUS_USAGE_STATS="false",
    AWS_EC2_METADATA_DISABLED="true",
    DATAHUB_TELEMETRY_ENABLED="false",
    FASTMCP_CHECK_FOR_UPDATES="off",
    no_proxy="*",
)
# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
sitecustomize.move_stores(workspace_folder)


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    is_chosen = any(name in test.nodeid for name in _ON_BOTH_STORES)
    if is_chosen and not _ALL_ON_POSTGRES and not test.get_closest_marker("own_store"):
        metafunc.parametrize("kind_of_store", ["in-sqlite", "in-postgres"], indirect=True)


def pytest_collection_modifyitems(items):
    def is_wanted(item):
        kind = getattr(item, "callspec", None) and item.callspec.params.get("warehouse")
        return all(kind in (None, *mark.args) for mark in item.iter_markers("only"))

    items[:] = filter(is_wanted, items)
    for item in items:
        if "dbt_program" in item.fixturenames:
            item.add_marker(pytest.mark.dbt)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def lineal(capsys):
    """Run a command line in a folder."""

    def run(folder, *words):
        capsys.readouterr()
        status = invoke(
            ["-C", str(folder.root if isinstance(folder, Folder) else folder), *map(str, words)]
        )
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def folder(tmp_path):
    with Folder(tmp_path / "project") as made:
        yield made


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def database_of_stores(postgres):
    with postgres.database(servers.IN_ENGLISH) as url:
        yield url


@pytest.fixture(scope="session", autouse=True)
def all_stores(request):
    """Before any fixture that outlasts a test."""
    with pytest.MonkeyPatch.context() as patch:
        if _ALL_ON_POSTGRES:
            _move_stores(request, patch)
        yield


@pytest.fixture(autouse=True)
def kind_of_store(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.node.get_closest_marker("own_store"):
            patch.delenv(sitecustomize.DATABASE, raising=False)
        elif getattr(request, "param", "") == "in-postgres":
            _move_stores(request, patch)
        yield


@pytest.fixture(autouse=True)
def no_lineage_settings_left():
    """OpenLineage's client copies its settings into more variables."""
    before = set(os.environ)
    yield
    for name in set(os.environ) - before:
        if name.startswith("OPENLINEAGE__"):
            del os.environ[name]


def _move_stores(request, patch):
    patch.setenv(sitecustomize.DATABASE, request.getfixturevalue("database_of_stores"))
    patch.setenv("PYTHONPATH", str(Path(sitecustomize.__file__).parent), prepend=os.pathsep)


@pytest.fixture
def postgres_folder(postgres, tmp_path):
    with postgres.database() as url, PostgresFolder(tmp_path / "project", url) as made:
        yield made


@pytest.fixture(params=["duckdb", "postgres"])
def warehouse(request):
    """An empty folder over each kind of warehouse."""
    return request.getfixturevalue("folder" if request.param == "duckdb" else "postgres_folder")


@pytest.fixture(scope="session")
def dbt_program():
    if not os.environ.get("LINEAL_TEST_DBT"):
        pytest.skip("LINEAL_TEST_DBT names no dbt; scripts/test installs one")
    return os.environ["LINEAL_TEST_DBT"]


@pytest.fixture
def dbt_on_path(dbt_program, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(dbt_program) + os.pathsep + os.environ["PATH"])  # noqa: PTH120


@pytest.fixture(scope="session")
def built_example(dbt_program, tmp_path_factory):
    """The example project, built once for all the workers."""
    base = tmp_path_factory.getbasetemp()
    root = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "example"
    with FileLock(f"{root}.lock"):
        if not (root / "target" / "catalog.json").exists():
            leftovers = shutil.ignore_patterns("target", "*.duckdb", ".lineal", "logs")
            shutil.copytree(EXAMPLE, root, ignore=leftovers, dirs_exist_ok=True)
            project = DbtProject(root, dbt_program)
            project.dbt("run-operation", "load_raw")
            project.dbt("build")
            project.dbt("docs", "generate")
            (root / "target" / "partial_parse.msgpack").unlink()
    return root


@pytest.fixture
def shop(built_example, dbt_program, dbt_on_path, tmp_path):
    shutil.copytree(built_example, tmp_path / "shop")
    with DbtProject(tmp_path / "shop", dbt_program) as project:
        yield project


@pytest.fixture
def project(dbt_program, dbt_on_path, tmp_path):
    """A dbt project with no models yet."""
    with DbtProject(tmp_path / "small", dbt_program) as made:
        made.write(
            {
                "dbt_project.yml": SMALL,
                "profiles.yml": "small:\n  target: dev\n  outputs:\n"
                "    dev: {type: duckdb, path: shop.duckdb, threads: 3}\n",
            }
        )
        yield made


@pytest.fixture
def postgres_project(dbt_program, dbt_on_path, postgres, tmp_path, monkeypatch):
    if not list(Path(dbt_program).parents[1].glob("lib/*/*/dbt/adapters/postgres")):
        pytest.skip("this dbt has no dbt-postgres")
    monkeypatch.setenv("DBT_ENV_SECRET_PG", servers.PASSWORD)
    with postgres.database() as url, PostgresProject(tmp_path / "small", url, dbt_program) as made:
        target = (
            f"type: postgres, host: 127.0.0.1, port: {postgres.port}, user: owner, threads: 3, schema: public, "
            f"dbname: {url.rpartition('/')[2]}, pass: \"{{{{ env_var('DBT_ENV_SECRET_PG') }}}}\""
        )
        made.write(
            {
                "dbt_project.yml": SMALL,
                "profiles.yml": f"small:\n  target: dev\n  outputs:\n    dev: {{{target}}}\n",
            }
        )
        yield made
