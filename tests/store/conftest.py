import itertools

import pytest
import servers
from projects import WAREHOUSE, Folder

_NUMBERS = itertools.count()
# The model waits while there is a file called `hold`.
MODEL = """
[assets.model]
kind = "ml_model"
needs = ["total"]
run = "touch started; while test -e hold; do sleep 0.02; done; echo $LINEAL_IDEMPOTENCY_KEY >> keys"
verify = "test -s keys"
"""
TOTAL = "create or replace table total as select sum(n) as n from numbers"


@pytest.fixture
def new_url(database_of_stores):
    return lambda: f"{database_of_stores}?schema=store{next(_NUMBERS)}"


@pytest.fixture
def url(new_url, monkeypatch):
    """LINEAL_STORE, set to a schema that is not there yet."""
    monkeypatch.setenv("LINEAL_STORE", made := new_url())
    return made


@pytest.fixture(scope="session")
def restartable():
    with servers.postgres() as server:
        yield server


@pytest.fixture
def damaged(tmp_path):
    """Makes a folder that has lost a table, and gives it with the approved plan that mends it."""

    def make(settings=""):
        folder = opened[0] = Folder(tmp_path / "here")
        folder.write({"total.sql": TOTAL, "lineal.toml": WAREHOUSE + MODEL + settings})
        folder.sql(f"create table numbers as select range as n from range(5); {TOTAL}")
        folder.workspace.scan()
        folder.sql("drop table total")
        folder.workspace.approve(plan := folder.workspace.recover("total"))
        return folder, plan

    opened = {}
    yield make
    for folder in opened.values():
        folder.workspace.close()


@pytest.fixture
def checkout(tmp_path):
    """Makes another checkout of a folder, in another place."""

    def make(folder):
        opened.append(Folder(folder.checked_out(tmp_path / "far" / f"away{len(opened)}")))
        return opened[-1]

    opened = []
    yield make
    for folder in opened:
        folder.workspace.close()
