"""Hop's records, logs and events become the runs of the scanned files."""

import gzip
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hop_files import Scanned, insert, pipeline, query, rdbms
from hop_runs import HopRun

from lineal.sources.hop.runs.logs import read_log

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
COPY = pipeline(query("select a from src"), insert("dst"), name="copier")
PROJECT = {f"etl/{name}": text for name, text in {**rdbms(), "load/p.hpl": COPY}.items()}
DST = {"namespace": "postgres://db.example.com:5432", "name": "shop.public.dst"}


def runs_of(folder, asset="p.hpl"):
    return folder.workspace.show(asset).runs


@pytest.mark.parametrize("caching", [False, True])
@pytest.mark.parametrize("order", [("etl", "runs"), ("runs", "etl")])
def test_a_record_is_a_run_of_its_file_whichever_is_scanned_first(folder, caching, order):
    folder.write(PROJECT)
    told = HopRun("load/p.hpl", NOON, "failed", "etl-7", 42, address="10.0.0.7", error="No room")
    told.write_record(folder.root / "runs", caching=caching)
    for path in order:
        found = Scanned(folder, None, path)
    (run,) = runs_of(folder)
    assert (run.id, run.job, run.status, run.error) == (
        told.id,
        "file:etl/load/p.hpl",
        "failed",
        "No room",
    )
    assert (run.started[:19], run.ended[:19]) == ("2026-03-01T12:00:00", "2026-03-01T12:01:00")
    assert (run.host, run.user, run.rows_read, run.rows_written, run.errors) == (
        "etl-7",
        "hop",
        42,
        0,
        1,
    )
    assert {("etl-7", "load/p.hpl"), ("10.0.0.7", "load/p.hpl")} <= found.edges("uses")
    assert not found.of_kind("job")


def test_a_run_ends_when_its_record_or_its_log_does_and_counts_once(folder):
    recorded, logged = (HopRun("load/p.hpl", NOON + timedelta(hours=n), "running") for n in (0, 1))
    for status in ("running", "complete", "complete"):
        replace(recorded, status=status).write_record(folder.root / "runs")
        folder.write({"hop.log": replace(logged, status=status).log()})
        Scanned(folder, PROJECT)
        assert [run.status for run in runs_of(folder)] == [status, status]
    assert runs_of(folder)[0].started[:19] == "2026-03-01T13:00:00"
    folder.write({"hop.log.1.gz": gzip.compress(replace(logged, status="complete").log().encode())})
    Scanned(folder)
    assert folder.workspace.summary().events == 4


@pytest.mark.parametrize("namespace", ["hop", "production"])
def test_a_run_that_has_events_and_a_record_is_one_with_the_facts_of_both(folder, namespace):
    told = HopRun("load/p.hpl", NOON, name="copier")
    told.write_record(folder.root / "runs")
    folder.workspace.ingest(told.events(outputs=[DST], namespace=namespace))
    Scanned(folder, PROJECT)
    for asset in ("p.hpl", "dst"):
        (run,) = runs_of(folder, asset)
        assert (run.host, run.rows_written, run.outputs[0].name) == (
            "etl-1",
            100,
            "shop.public.dst",
        )
    assert folder.workspace.summary().statuses == {"complete": 1}


def test_files_with_one_name_are_told_apart_by_path_but_not_by_name_alone(folder):
    HopRun("other/p.hpl", NOON, name="copier").write_record(folder.root / "runs")
    folder.workspace.ingest(HopRun("", NOON, name="copier").events())
    found = Scanned(folder, PROJECT | {"etl/other/p.hpl": COPY})
    assert (len(runs_of(folder, "etl/other/p.hpl")), len(runs_of(folder, "etl/load/p.hpl"))) == (
        1,
        0,
    )
    assert "The runs of copier could be those of" in found.messages


def test_events_of_transforms_and_actions_are_no_runs_of_the_whole(folder):
    whole = HopRun("", NOON, name="copier")
    source = {"dataSource": {"uri": "s3://bucket/in/a.csv"}}
    events = whole.events(inputs=[{"namespace": "hop", "name": "a.csv", "facets": source}])
    for name in ("copier/Write", "copier"):
        for event in HopRun("", NOON, name=name).events():
            event["run"]["facets"]["parent"] = {"run": {"runId": whole.id}, "job": events[0]["job"]}
            events.append(event)
    folder.workspace.ingest(events)
    found = Scanned(folder, PROJECT)
    assert [run.id for run in runs_of(folder)] == [whole.id]
    assert [run.parent for run in runs_of(folder, "p.hpl#Write")] == [whole.id]
    assert ("s3://bucket/in/a.csv", "etl/load/p.hpl") in found.edges("reads")


def test_another_producers_job_is_not_a_pipeline_of_its_name_and_has_its_commit(folder):
    job = {
        "namespace": "airflow",
        "name": "copier",
        "facets": {"sourceCodeLocation": {"version": "abc123"}},
    }
    folder.workspace.ingest([{"eventTime": NOON.isoformat(), "run": {"runId": "r"}, "job": job}])
    Scanned(folder, PROJECT)
    assert not runs_of(folder)
    assert [run.commit for run in folder.workspace.recorded_runs()] == ["abc123"]


@pytest.mark.own_store
def test_a_broken_record_is_a_finding_and_an_error_keeps_no_credential(folder):
    error = "No jdbc:postgresql://u:sesame1@h/d?password=sesame2 with Encrypted sesame3"
    HopRun("load/p.hpl", NOON, "failed", error=error).write_record(folder.root / "runs")
    state = HopRun("load/p.hpl", NOON, id="cut").write_record(folder.root / "runs") / "state.json"
    state.write_text(json.dumps(json.loads(state.read_text()))[:80])
    assert Scanned(folder, PROJECT).findings == [("unparsed", "runs/cut/state.json", 1)]
    stored = b"".join(p.read_bytes() for p in (folder.root / ".lineal").rglob("*") if p.is_file())
    assert b"jdbc" in stored
    assert b"sesame" not in stored
    assert b"2be98afc" not in stored


def logged(*lines):
    runs = read_log(f"etl | 2026/03/01 12:00:{n:02} - {line}\r\n" for n, line in enumerate(lines))
    return [
        (r.name, r.end, (r.ended - r.started) // 10**6, r.facts.get("rowsWritten")) for r in runs
    ]


def counts(step, output=0, errors=0):
    return f"{step}.0 - Finished processing (I=0, O={output}, R=0, W=0, U=0, E={errors})"


def test_a_transformation_in_kitchen_ends_at_its_last_step():
    assert logged(
        "Kitchen - Start of run.",
        "nightly - all - Start of job execution",
        "nightly - all - Starting entry [One]",
        "one - Dispatching started for transformation [one]",
        counts("Write", 5),
        "nightly - all - Starting entry [Two]",
        "two - Dispatching started for transformation [two]",
        "Write.0 - ERROR (version 9.4, build 1 from 2022-11-08 by x) : No table",
        counts("Write", errors=1),
        "nightly - all - Finished job entry [Two] (result=[false])",
        "nightly - all - Finished job entry [One] (result=[false])",
        "nightly - all - Job execution finished",
    ) == [("nightly - all", "FAIL", 10, None), ("one", "COMPLETE", 1, 5), ("two", "FAIL", 2, 0)]


def test_rows_are_not_guessed_where_two_pipelines_ran_at_once():
    assert logged(
        "outer - Execution started for pipeline [outer]",
        "inner - Execution started for pipeline [inner]",
        counts("Whose", 5),
        "inner - Pipeline duration : 2 seconds",
        "outer - Pipeline detected one or more transforms with errors.",
        "outer - Pipeline duration : 5 seconds",
    ) == [("outer", "FAIL", 5, None), ("inner", "COMPLETE", 2, None)]
