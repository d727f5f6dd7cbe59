"""Evidence that other machines can reach."""

from pathlib import Path

import pytest
import servers

from lineal.workspace.oversight import Oversight

pytestmark = pytest.mark.own_store


def test_another_machine_needs_only_the_store_and_the_bucket(url, damaged, checkout, monkeypatch):
    with servers.s3(monkeypatch) as s3:
        s3.create_bucket(Bucket="proof")
        here, plan = damaged('[evidence]\npath = "s3://proof/shop/"')
        run, there = here.workspace.run(plan), checkout(here)
        (there.root / "lineal.toml").unlink()
        assert (run.warnings, there.workspace.verify(run.id).problems) == ((), ())
        report = (Path(run.evidence) / "report.html").read_bytes()
        assert Path(there.workspace.standing(run.id).evidence, "report.html").read_bytes() == report
        with Oversight(there.root) as oversight:
            assert oversight.evidence_file(run.id, "1", "report.html").read_bytes() == report
        assert there.workspace.verify(run.id).problems == ()

        home = f"shop/{run.id}"
        for name in ("1/run.json", "1/more/note.txt", "2/run.json"):
            s3.put_object(Bucket="proof", Key=f"{home}/{name}", Body=b"{}")
        s3.delete_object(Bucket="proof", Key=f"{home}/1/plan.json")
        said = (
            "1/more/note.txt is added",
            "1/plan.json is missing",
            "1/run.json is altered",
            "2 is added",
        )
        for folder in (here, there):
            assert folder.workspace.verify(run.id).problems == tuple(
                f"s3://proof/{home}/{one}" for one in said
            )
        unseen = checkout(here).workspace.standing(run.id)
        assert (unseen.evidence, "not as it was sealed" in unseen.warnings[0]) == (None, True)


def test_evidence_that_s3_cannot_take_is_kept_and_sent_later(damaged, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with servers.s3(monkeypatch) as s3:
        s3.create_bucket(Bucket="later")
        here, plan = damaged('[evidence]\npath = "s3://later"')
        with monkeypatch.context() as down:
            down.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{servers.free_port()}")
            run = here.workspace.run(plan)
            assert (run.status, "only on this machine so far" in run.warnings[0]) == (
                "succeeded",
                True,
            )
            assert here.workspace.standing(run.id).evidence == run.evidence
            (problem,) = here.workspace.verify(run.id).problems
            assert "is yet to be uploaded" in problem
        assert here.workspace.verify(run.id).problems == ()
        keys = {one["Key"] for one in s3.list_objects_v2(Bucket="later")["Contents"]}
        assert {f"{run.id}/1/{name}" for name in ("manifest.json", "run.json")} <= keys


def test_a_shared_folder_serves_too_and_one_that_fails_loses_nothing(
    url, damaged, checkout, tmp_path
):
    here, plan = damaged(f'[evidence]\npath = "{tmp_path}/shared/proof"')
    (tmp_path / "shared").write_text("not a folder")
    first = here.workspace.run(plan)
    assert "only on this machine" in first.warnings[0]
    assert here.workspace.verify(first.id).problems == ()
    (tmp_path / "shared").unlink()
    here.workspace.approve(plan)
    run, there = here.workspace.run(plan), checkout(here)
    assert there.workspace.standing(run.id).evidence == f"{tmp_path}/shared/proof/{run.id}/1"
    Path(run.evidence, "run.json").write_text("{}")
    assert there.workspace.verify(run.id).problems == (f"{run.evidence}/run.json is altered",)
