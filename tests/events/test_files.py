import gzip
import json
import os
from pathlib import Path

import pytest
from lineage import about, event, lines, take

from lineal.scan.recorder import StoreRecorder
from lineal.sources.openlineage import files

EVENTS = [
    event("j", "1", "START", 0, ["café"]),
    event("j", "1", minute=1, writes=["b"]),
    event("k", "2", reads=["b"], writes=["c"]),
]
PRETTY = [json.dumps(one, indent=2, ensure_ascii=False) for one in EVENTS]
FEEDS = {("café", "b"), ("b", "c")}
SAVED = {
    "lines.jsonl": lines(EVENTS).encode(),
    "array.json": json.dumps(EVENTS).encode(),
    "pretty.json": json.dumps(EVENTS, indent=1).encode(),
    "one after another.json": "\n".join(PRETTY).encode(),
    "run together.json": "".join(map(json.dumps, EVENTS)).encode(),
    "an event to a line.json": ("[\n" + ",\n".join(map(json.dumps, EVENTS)) + "\n]").encode(),
    "batches.jsonl": f"{json.dumps(EVENTS[:2])}\n{json.dumps(EVENTS[2:])}\n".encode(),
    "marquez.json": json.dumps({"events": EVENTS, "totalCount": 3}).encode(),
    "two members.jsonl.gz": gzip.compress(lines(EVENTS[:1]).encode())
    + gzip.compress(lines(EVENTS[1:]).encode()),
    "array.json.gz": gzip.compress(json.dumps(EVENTS).encode()),
    "WINDOWS.NDJSON": ("\r\n" + lines(EVENTS).replace("\n", "\r\n\r\n") + "\x1a").encode(
        "utf-8-sig"
    ),
    "powershell.jsonl": lines(EVENTS).replace("\n", "\r\n").encode("utf-16"),
    "powershell.json": "\r\n".join(PRETTY).encode("utf-16"),
    "ansi.jsonl": lines(EVENTS).encode("cp1252"),
    "ansi.json": "\n".join(PRETTY).encode("cp1252"),
    "old mac.jsonl": lines(EVENTS).replace("\n", "\r").encode(),
    "nan.jsonl": lines([EVENTS[0] | {"mean": float("nan")}, *EVENTS[1:]]).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_is_saved(folder, name):
    folder.write({name: SAVED[name]})
    assert folder.workspace.scan().findings == ()
    assert (folder.feeds(), folder.workspace.summary().events) == (FEEDS, 3)


def test_an_array_is_read_across_the_pieces_in_which_it_is_held(folder, monkeypatch):
    monkeypatch.setattr(files, "MEGABYTE", 700)
    monkeypatch.setattr(files, "_HEAD", 20)
    many = [about(f"t{n}") | {"note": "é\\" * n, "n": n * 1e-7, "ok": True} for n in range(300)]
    folder.write({"a.json": json.dumps([*many, {"eventTime": 5}], indent=0)})
    (finding,) = folder.workspace.scan().findings
    assert [one.event for one in folder.workspace.events(limit=None)] == many
    assert finding.origin.line == json.dumps(many, indent=0).count("\n") + 1


def test_a_bad_line_is_a_finding_and_the_rest_is_read(folder, lineal):
    no_name = EVENTS[0] | {"inputs": [{"namespace": "x"}]}
    folder.write(
        {"e.jsonl": '{"eventTime": "20\n' + lines([EVENTS[0], no_name, *EVENTS[1:]]) + "[" * 5000}
    )
    result = lineal(folder, "scan", "e.jsonl", "--json")
    assert (result.status, folder.feeds()) == (0, FEEDS)
    assert [(one["file"], one["line"], one["message"]) for one in result.json["findings"]] == [
        ("e.jsonl", 1, "This is not JSON: unterminated string starting at column 15."),
        ("e.jsonl", 3, "inputs[0].name is required."),
        ("e.jsonl", 6, "The event is nested over the limit of 200 levels."),
    ]


def test_what_comes_before_a_cut_is_kept(folder):
    whole = gzip.compress(lines([*EVENTS, *(about(f"t{n}") for n in range(3000))]).encode())
    folder.write(
        {
            "cut.jsonl.gz": whole[: len(whole) // 2],
            "cut.json": json.dumps([event("m", "3", reads=["c"], writes=["d"])] * 2)[:-30],
        }
    )
    assert sorted(one.origin.file for one in folder.workspace.scan().findings) == [
        "cut.json",
        "cut.jsonl.gz",
    ]
    assert folder.feeds() == FEEDS | {("c", "d")}


def test_an_event_over_the_limit_costs_only_its_line(folder):
    huge = json.dumps(about("big") | {"note": "x" * (17 << 20)})
    folder.write(
        {"e.jsonl.gz": gzip.compress(f"{lines(EVENTS[:1])}{huge}\n{lines(EVENTS[1:])}".encode(), 1)}
    )
    (finding,) = folder.workspace.scan().findings
    assert (finding.origin.line, "16 MB" in finding.message, folder.feeds()) == (2, True, FEEDS)


def test_a_named_file_with_no_good_event_is_an_error_and_other_json_is_passed_over(folder, lineal):
    folder.write(
        {
            "e.json": json.dumps(EVENTS[0] | {"eventTime": "yesterday"}),
            "package.json": '{"job": {}}',
            "rows.jsonl": '{"a": 1}',
        }
    )
    result = lineal(folder, "scan", "e.json")
    assert (result.status, "e.json:1: eventTime must be a time" in result.err) == (2, True)
    assert [one.origin.file for one in folder.workspace.scan().findings] == ["e.json"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"eventTime": None}, "eventTime must be a string, not null."),
        (
            {"eventType": "DONE"},
            "eventType must be one of START, RUNNING, COMPLETE, ABORT, FAIL, OTHER.",
        ),
        (
            {"a": '\\"' + "]" * 300, "b": json.loads("[" * 200 + "]" * 200)},
            "The event is nested over the limit of 200 levels.",
        ),
        ({"run": {}}, "run.runId is required."),
        ({"job": None}, "job is required."),
        ({"job": {"namespace": "n", "name": 5}}, "job.name must be a string, not a number."),
        ({"outputs": {}}, "outputs must be an array, not an object."),
        ({"outputs": [{"namespace": "n", "name": ""}]}, "outputs[0].name is empty."),
        ({"run": {"runId": "1", "facets": []}}, "run.facets must be an object, not an array."),
    ],
)
def test_a_rejected_event_has_its_field_named(folder, change, reason):
    report = folder.workspace.ingest([EVENTS[2], EVENTS[0] | change])
    assert ([(one.index, one.reason) for one in report.rejected], report.new) == ([(1, reason)], 1)


def test_only_changed_files_are_read_again_and_events_outlive_their_file(folder):
    folder.write({"a.jsonl": lines(EVENTS[:2]) + "oops\n", "b.jsonl": lines(EVENTS[:1])})
    assert folder.workspace.scan().sources[0].summary == "3 events in 2 files, 2 new"
    folder.write({"b.jsonl": lines(EVENTS)})
    report = folder.workspace.scan()
    assert (report.sources[0].summary, len(report.findings)) == (
        "3 events in 1 file, 1 new; 1 file as at the last scan",
        1,
    )
    (folder.root / "a.jsonl").unlink()
    (folder.root / "b.jsonl").unlink()
    folder.write({"x.sql": "select 1"})
    assert (folder.workspace.scan().findings, folder.feeds()) == ((), FEEDS)


def test_a_scan_that_is_killed_before_it_joins_the_events_is_finished_by_the_next(
    folder, monkeypatch
):
    folder.write({"a.jsonl": lines(EVENTS)})
    with monkeypatch.context() as patch:
        patch.setattr(StoreRecorder, "settle", lambda *_: None)
        folder.workspace.scan()
    assert folder.feeds() == set()
    folder.workspace.scan()
    assert folder.feeds() == FEEDS


def test_a_scan_of_a_workspace_that_has_only_been_sent_events_reports_them(folder):
    take(folder, *EVENTS)
    assert (folder.workspace.scan().assets, folder.feeds()) == (5, FEEDS)


EXAMPLES = {
    "LINEAL_OPENLINEAGE": (
        "spec/tests/example_full_event.json",
        "client/python/tests/*.json",
        "proxy/fluentd/docker/*.json",
    ),
    "LINEAL_MARQUEZ": (
        "api/src/test/resources/apples/*.json",
        "api/src/test/resources/open_lineage/**/*.json",
    ),
}


@pytest.mark.parametrize("checkout", EXAMPLES)
def test_the_example_events_of_other_projects_load(folder, checkout):
    if checkout not in os.environ:
        pytest.skip(f"{checkout} names no checkout")
    found = (
        path for pattern in EXAMPLES[checkout] for path in Path(os.environ[checkout]).glob(pattern)
    )
    paths = [path for path in found if '"eventTime"' in path.read_text()]
    report = folder.workspace.scan(*paths)
    assert (len(report.sources), report.findings) == (len(paths), ())
    assert folder.workspace.summary().events > 4


def test_a_named_file_is_read_though_a_scan_of_its_folder_passes_over_it(folder):
    folder.write({"a.jsonl": lines(EVENTS[:2]), "events.log": lines(EVENTS)})
    folder.workspace.scan()
    folder.workspace.scan("events.log")
    assert folder.feeds() == FEEDS
