import json
import random
import sqlite3
from contextlib import closing

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from lineage import EVENTS, about, at, change, columns, dataset, event, names, schema, take

from lineal.explore.questions import whole_graph
from lineal.scan.recorder import StoreRecorder, ingest
from lineal.sources.openlineage.events import read_event
from lineal.store.database import Store
from lineal.store.graph import GraphReader
from lineal.store.history import HistoryReader


@pytest.mark.parametrize("order", [1, -1])
def test_the_events_of_a_run_add_up(folder, order):
    events = [
        event("j", "r", "START", 0, reads=["a"]),
        event("j", "r", "RUNNING", 1, reads=["b"]),
        event("j", "r", "COMPLETE", 2, writes=["c"]),
        event("j", "r", "OTHER", 3, writes=["d"]),
    ]
    for one in events[::order]:
        take(folder, one)
    assert folder.feeds() == {("a", "c"), ("b", "c"), ("a", "d"), ("b", "d")}
    (run,) = folder.workspace.recorded_runs()
    assert (run.status, run.started[11:16], run.ended[11:16]) == ("complete", "00:00", "00:02")
    assert [one.event["eventType"] for one in folder.workspace.events(run="r")] == [
        e["eventType"] for e in events[::order]
    ]


def test_an_event_counts_once_however_it_is_written(folder):
    first = event("j", "r", reads=["a"], writes=["b"])
    again = json.dumps(
        first | {"eventTime": "2026-02-28T19:00:00.000-05:00"}, indent=3, sort_keys=True
    )
    assert folder.workspace.ingest([first, again]).new == 1
    assert folder.workspace.ingest(again).new == 0
    assert folder.workspace.summary().events == 1


def test_a_newer_complete_run_takes_an_edge_from_the_graph_and_not_from_history(folder):
    # As text the older time sorts later.
    old = event("j", "old", reads=["a", "b"], writes=["c"]) | {
        "eventTime": "2026-03-01T09:00:00+09:00"
    }
    take(folder, event("j", "new", minute=1, reads=["a"], writes=["c"]), old)
    assert folder.feeds() == {("a", "c")}
    assert folder.workspace.impact("b").assets == ()
    assert [run.id for run in folder.workspace.recorded_runs("c", source="b")] == ["old"]
    assert [run.id for run in folder.workspace.recorded_runs("c", source="a")] == ["new", "old"]


@pytest.mark.parametrize("kind", ["FAIL", "ABORT", "START"])
def test_a_run_that_did_not_complete_adds_and_removes_nothing(folder, kind):
    take(
        folder,
        event("j", "1", reads=["a", "b"], writes=["c"]),
        event("j", "2", kind, 1, ["x"], ["c"]),
    )
    assert folder.feeds() == {("a", "c"), ("b", "c"), ("x", "c")}
    take(folder, event("j", "3", minute=2, reads=["a"], writes=["c"]))
    assert folder.feeds() == {("a", "c")}


def test_a_complete_run_that_names_no_dataset_removes_nothing(folder):
    take(folder, event("j", "1", reads=["a"], writes=["c"]), event("j", "2", minute=1))
    assert folder.feeds() == {("a", "c")}


def test_a_job_event_declares_lineage_and_is_no_run(folder):
    take(
        folder,
        event("j", "1", reads=["a"], writes=["c"]),
        event("j", None, minute=1, reads=["b"], writes=["c"]),
    )
    assert folder.feeds() == {("b", "c")}
    assert (folder.workspace.summary().events, folder.workspace.summary().runs) == (2, 1)


def test_two_jobs_that_share_a_run_id_keep_their_own_datasets(folder):
    take(
        folder,
        event("one", "r", reads=["a"], writes=["b"]),
        event("two", "r", reads=["c"], writes=["d"]),
    )
    assert folder.feeds() == {("a", "b"), ("c", "d")}


def test_a_dropped_table_leaves_the_graph_unless_a_job_still_reads_it(folder, lineal):
    dropped = dataset("tmp", lifecycleStateChange=change("DROP"))
    take(
        folder,
        event("make", "1", reads=["a"], writes=["tmp"]),
        event("use", "2", minute=1, reads=["tmp"], writes=["b"]),
    )
    take(folder, event("drop", "3", "START", 2, writes=[dropped]))
    assert lineal(folder, "show", "tmp", "--json").json["dropped"] is False
    take(folder, event("drop", "3", minute=3))
    assert lineal(folder, "show", "tmp", "--json").json["dropped"] is True
    assert folder.feeds() == {("a", "tmp"), ("tmp", "b")}
    take(folder, event("use", "4", minute=4, reads=["a"], writes=["b"]))
    assert (names(folder, "table"), folder.feeds()) == (["a", "b"], {("a", "b")})
    take(folder, event("make", "5", minute=5, reads=["a"], writes=["tmp"]))
    assert folder.feeds() == {("a", "b"), ("a", "tmp")}


def test_a_failed_drop_drops_nothing(folder):
    take(
        folder,
        event("make", "1", writes=["t"]),
        event("drop", "2", "FAIL", 1, writes=[dataset("t", lifecycleStateChange=change("DROP"))]),
    )
    assert names(folder, "table") == ["t"]


@pytest.mark.parametrize("by_a_run", [True, False])
def test_lineage_follows_a_rename_until_the_old_name_is_used_again(folder, by_a_run):
    renamed = dataset("s.new", lifecycleStateChange=change("RENAME", "s.old"))
    take(
        folder,
        event("make", "1", reads=["a"], writes=["s.old"]),
        event("use", "2", minute=1, reads=["s.old"], writes=["b"]),
    )
    take(folder, event("move", "3", minute=2, writes=[renamed]) if by_a_run else about(renamed, 2))
    assert folder.feeds() == {("a", "s.new"), ("s.new", "b")}
    assert folder.workspace.show("s.old").asset.name == "s.new"
    take(folder, event("make", "4", minute=3, reads=["a"], writes=["s.old"]))
    assert names(folder, "table") == ["a", "b", "s.new", "s.old"]


def test_a_run_keeps_its_error_its_figures_and_its_parent(folder, lineal):
    tested = dataset("a") | {
        "inputFacets": {
            "dataQualityAssertions": {
                "assertions": [{"assertion": "not_null", "column": "id", "success": False}]
            }
        }
    }
    written = dataset("b", version={"datasetVersion": str(2**63 - 1)}) | {
        "outputFacets": {"outputStatistics": {"rowCount": 1200, "size": 64}}
    }
    told = {
        "errorMessage": {"message": "disk full\nat line 3"},
        "parent": {"run": {"runId": "p"}, "job": {"namespace": "etl", "name": "dag"}},
    }
    take(folder, event("dag.load", "r", "FAIL", 0, [tested], [written], told))
    (run,) = lineal(folder, "show", "b", "--json").json["runs"]
    assert (run["status"], run["error"], run["parent"]) == ("failed", "disk full\nat line 3", "p")
    assert run["inputs"][0]["assertions"] == [
        {"name": "not_null", "column": "id", "success": False}
    ]
    assert [run["outputs"][0][key] for key in ("rows", "bytes", "snapshot")] == [
        1200,
        64,
        "9223372036854775807",
    ]
    assert [one.asset.name for one in folder.workspace.impact("load", depth=1).assets] == [
        "b",
        "dag",
    ]
    shown = lineal(folder, "show", "dag.load").out
    assert [
        text for text in ("failed not_null(id)", "1,200 rows", "disk full") if text not in shown
    ] == []


def test_the_summary_counts_events_runs_and_datasets(folder, lineal):
    assert "no lineage events" in lineal(folder, "summary").out
    assert not (folder.root / ".lineal").exists()
    take(
        folder,
        event("j", "1", "START", 0, ["a"]),
        event("j", "1", minute=1, writes=[dataset("b", "s3://lake")]),
        event("j", "2", "FAIL", 2),
    )
    assert lineal(folder, "summary", "--json").json == {
        "events": 3,
        "datasets": 2,
        "runs": 2,
        "operations": {},
        "systems": ["postgres", "s3"],
        "actors": [],
        "commit_seq_max": None,
        "jobs": 1,
        "statuses": {"complete": 1, "failed": 1},
        "first": "2026-03-01T00:00:00.000000+00:00",
        "last": "2026-03-01T00:02:00.000000+00:00",
    }
    assert lineal(folder, "summary").out.startswith("3 events, with 2 runs and 2 datasets.")


@pytest.fixture(scope="module")
def outcome():
    """What a way of feeding events makes of an empty store."""

    def of(feed):
        with empty.engine.connect() as blank, store.engine.connect() as used:
            blank.connection.backup(used.connection.driver_connection)
        feed(lambda: store)
        with store.reading() as connection:
            history = HistoryReader(connection)
            return whole_graph(GraphReader(connection)), list(history.runs()), history.summary()

    with closing(Store(None)) as empty, closing(Store(None)) as store:
        yield of


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(EVENTS, min_size=4, max_size=12), st.randoms(use_true_random=False))
@example(
    [
        about("s.b"),
        event("j", "1", writes=[dataset("S.B", lifecycleStateChange=change("RENAME", "s.a"))]),
    ],
    random.Random(1),
)
def test_any_order_and_any_repetition_give_the_same_graph(outcome, events, chance):
    shuffled = events + chance.choices(events, k=3)
    chance.shuffle(shuffled)

    def one_by_one(store):
        for one in shuffled:
            assert ingest(store, [one]).rejected == ()

    def as_a_file(store):
        recorder = StoreRecorder(store)
        for start in range(0, len(shuffled), 3):
            recorder.events(list(map(read_event, shuffled[::-1][start : start + 3])))
        recorder.settle(lambda *_: None)

    assert outcome(one_by_one) == outcome(lambda store: ingest(store, events)) == outcome(as_a_file)


def test_no_mangled_event_is_more_than_rejected(folder, lineal):
    full = dataset(
        "s.b",
        schema=schema("x"),
        columnLineage=columns(x="s.a.x"),
        symlinks={"identifiers": [dataset("p", "s3://lake")]},
        tags={"tags": [{"key": "k", "value": "v"}]},
        lifecycleStateChange=change("RENAME", "s.old"),
        dataQualityAssertions={"assertions": [{"assertion": "a", "success": True}]},
        outputStatistics={"rowCount": 1},
    )
    parent = {
        "parent": {"run": {"runId": "p"}, "job": {"namespace": "n", "name": "dag"}},
        "errorMessage": {"message": "m"},
    }
    whole = event(
        "j",
        "r",
        "COMPLETE",
        0,
        ["s.a"],
        [full, "s.c"],
        parent,
        sql={"query": "insert into s.c select 1", "dialect": "mysql"},
    )
    odd = [
        None,
        "",
        0,
        -1.5,
        10**30,
        True,
        [],
        {},
        [None],
        "\0",
        ".",
        '"',
        "/",
        "job://etl/j",
        "job://etl",
        "declared",
        "file",
        "s3://",
    ]

    def mangled(value):
        yield from odd
        for key in (
            value
            if isinstance(value, dict)
            else range(len(value))
            if isinstance(value, list)
            else ()
        ):
            for inner in mangled(value[key]):
                changed = value.copy()
                changed[key] = inner
                yield changed

    every = [
        json.dumps(one).replace('"r"', f'"r{n}"').replace('"j"', f'"j{n}"')
        for n, one in enumerate(mangled(whole))
    ]
    report = folder.workspace.ingest(every)
    assert 0 < len(report.rejected) < report.received / 4
    words = (
        ["summary"],
        ["ls"],
        ["show", "s.a"],
        ["impact", "s.a.x"],
        ["export", "-o", "e.jsonl"],
        ["export", "-o", "e.parquet"],
    )
    assert {lineal(folder, *one).status for one in words} == {0}


def test_a_time_at_the_end_of_the_calendar_is_still_shown(folder, lineal):
    take(
        folder,
        event("j", "1", writes=["t"]) | {"eventTime": "0001-01-01T00:00:00+14:00"},
        about("t") | {"eventTime": at(0)[:19]},
    )
    assert [lineal(folder, *words).status for words in (["summary"], ["show", "t"])] == [0, 0]


def test_cypher_sees_a_new_run_and_keeps_its_copy_for_other_questions(folder):
    runs, assets = "MATCH (r:Run) RETURN count(r)", "MATCH (a:Asset) RETURN count(a)"
    take(folder, event("j", "1", reads=["a"], writes=["b"]))
    assert folder.workspace.query(runs).rows == ((1,),)
    copies = list(folder.root.glob(".lineal/cypher/*.lbug"))
    take(folder, event("j", "2", minute=1, reads=["a"], writes=["b"]))
    assert folder.workspace.query(assets).rows == ((3,),)
    assert list(folder.root.glob(".lineal/cypher/*.lbug")) == copies != []
    assert folder.workspace.query(runs).rows == ((2,),)


@pytest.mark.own_store
def test_a_run_that_keeps_naming_datasets_does_not_store_them_all_each_time(folder):
    for n in range(60):
        take(folder, event("j", "r", "RUNNING", n, [f"in{n}"], ["out"]))
    assert len(folder.feeds()) == 60
    assert [run.id for run in folder.workspace.recorded_runs("in3")] == ["r"]
    with closing(sqlite3.connect(folder.root / ".lineal/store.sqlite")) as store:
        assert store.execute("select count(*) from touches").fetchone()[0] < 60 * 60 / 10
