from contextlib import closing

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lineage import EVENTS, at, event, row, take

from lineal.explore.questions import whole_graph
from lineal.scan.collector import Collector
from lineal.sources.openlineage.events import read_event
from lineal.store.database import Store
from lineal.store.graph import GraphReader
from lineal.store.pruning import prune


def test_old_runs_go_and_those_that_the_graph_rests_on_stay(folder, lineal):
    take(
        folder,
        *(event("daily", f"old{n}", "COMPLETE", n, ["gone"], ["b"]) for n in range(3)),
        event("daily", "long", "START", 4, ["a"], ["b"]),
        event("daily", "long", "COMPLETE", 20),
        event("yearly", "first", "COMPLETE", 1, ["b"], ["c"]),
        event("yearly", "second", "COMPLETE", 2, ["b"], ["c"]),
    )
    graph, words = folder.workspace.export(), ("store", "prune", "--before", at(10))
    asked = lineal(folder, *words)
    assert (asked.status, folder.workspace.summary().events) == (0, 7)
    assert "Would remove 4 events and 4 recorded runs" in asked.out
    done = lineal(folder, *words, "--yes", "--json").json
    assert [done[key] for key in ("events", "runs", "kept", "dry_run")] == [4, 4, 2, False]
    assert [run.id for run in folder.workspace.recorded_runs()] == ["long", "second"]
    assert folder.workspace.export() == graph
    # This has the job's share of the graph made again.
    take(folder, event("yearly", "third", "START", 30))
    assert folder.feeds() == {("a", "b"), ("b", "c")}
    assert lineal(folder, "store", "prune", "--before", "soon").status == 2


def test_no_cursor_goes_back(folder):
    take(folder, event("j", "new", minute=9, writes=["a"]), event("j", "late", writes=["a"]))
    blank = dict.fromkeys(("input_snapshot", "output_snapshot"), 1)
    blank |= {
        f"{side}_{part}": "x" for side in ("source", "target") for part in ("system", "instance")
    }
    rows = [row("t", "s", event_id=f"e{n}", commit_seq=n, **blank) for n in (1, 7, 2, 3)]
    folder.workspace.ingest(pa.Table.from_pylist(rows))
    seen = folder.workspace.events()[-1].seq
    assert folder.workspace.prune_store(at(5)).events == 2
    take(folder, next_one := event("j", "next", minute=10))
    assert [one.event for one in folder.workspace.events(after=seen)] == [next_one]
    assert folder.workspace.summary().commit_seq_max == 7


@pytest.fixture(scope="module")
def empty():
    with closing(Store(None)) as store:
        yield store


@pytest.mark.own_store
@given(st.lists(EVENTS, min_size=4, max_size=12), st.integers(1, 4))
def test_what_is_left_makes_the_same_graph_again(empty, events, minute):
    def made_again(connection):
        collector = Collector(connection)
        collector.due.update(connection.exec_driver_sql("select id from subjects").scalars())
        collector.derive()
        return whole_graph(GraphReader(connection))

    with empty.writing() as connection, connection.begin_nested() as attempt:
        Collector(connection).add_events(list(map(read_event, events)))
        before = made_again(connection)
        prune(connection, at(minute), dry_run=False)
        assert made_again(connection) == before
        attempt.rollback()
