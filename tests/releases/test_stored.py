"""What each release stored, opened by this version. scripts/keep_release.py makes the files."""

import json
import tarfile
from pathlib import Path

import psycopg
import pytest
from projects import Folder

HERE = Path(__file__).parent

pytestmark = pytest.mark.own_store


@pytest.fixture(params=sorted(path.stem for path in HERE.glob("*.json")))
def release(request):
    return request.param


@pytest.fixture
def kept(release):
    return json.loads((HERE / f"{release}.json").read_text())


@pytest.fixture(params=["sqlite", "postgres"])
def shop(request, release, tmp_path, monkeypatch):
    with tarfile.open(HERE / f"{release}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    if request.param == "sqlite":
        with Folder(tmp_path / "shop") as folder:
            yield folder
        return
    (tmp_path / "shop" / ".lineal" / "store.sqlite").unlink()
    with request.getfixturevalue("postgres").database() as url:
        with psycopg.connect(url) as connection:
            connection.execute((tmp_path / "shop" / "store.sql").read_bytes())
        monkeypatch.setenv("LINEAL_STORE", url)
        with Folder(tmp_path / "shop") as folder:
            yield folder


def narrowed(now, then):
    """Less the fields that have been added since, and as it was where the clock decides."""
    if isinstance(now, dict) and isinstance(then, dict):
        of_today = ("age_seconds", "summary") if "age_seconds" in then else ("made",)
        same = {key: then[key] for key in of_today if key in then and key in now}
        return {key: narrowed(now[key], then[key]) for key in then if key in now} | same
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def test_every_answer_is_as_that_release_gave_it(shop, kept, lineal):
    for question, then in kept["answers"].items():
        result = lineal(shop, *question.split(), "--json")
        now = json.loads(result.out.replace(str(shop.root), "ROOT"))
        assert (result.status, narrowed(now, then)) == (0, then), question
    assert len(shop.workspace.standing(kept["campaign"]).campaign.faults) == 3
    assert shop.workspace.standing(kept["drill"]).drill.critical_path[0] == "raw.orders"


def test_its_approval_runs_its_run_resumes_and_its_rows_come_back(shop, kept, lineal, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("LINEAL_TOKEN", f"lineal_tk_{kept['token']}")
        run = lineal(shop, "run", kept["approved"], "--json").json
    assert run["status"] == "succeeded"
    assert run.keys() >= kept["run"].keys()
    assert run["steps"][0].keys() >= kept["run"]["steps"][0].keys()
    assert shop.sql("select count(*), sum(units) from raw.stock") == [(9, 45)]

    shop.sql("create table raw.rates as select 21 as rate")
    assert shop.workspace.run(kept["waiting"]).status == "succeeded"
    assert shop.sql("from prices") == [(42,)]

    assert lineal(shop, "undo", kept["restored"], "--yes").status == 0
    assert shop.sql("select count(*) from raw.orders where amount < 0") == [(5,)]
    assert lineal(shop, "log", "--verify").status == 0


def test_altered_evidence_of_it_is_still_found_out(shop, kept, lineal):
    shop.edit(f".lineal/evidence/{kept['restored']}/1/report.txt", "succeeded", "failed")
    result = lineal(shop, "verify", kept["restored"])
    assert (result.status, "report.txt is altered" in result.out) == (1, True)
