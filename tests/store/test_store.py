import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import event

from lineal import InputError
from lineal.explore import questions
from lineal.model.assets import Asset, ColumnEdge, Edge, Origin
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.names import DECLARED, Ref
from lineal.store import database, migrations
from lineal.store.database import Store
from lineal.store.fragments import replace_fragments
from lineal.store.graph import GraphReader
from lineal.store.history import HistoryReader


def fragment(pairs, namespace=""):
    assets, edges = [], []
    for pair in pairs:
        origin = Origin(pair[1])
        ends = [Asset(Ref(namespace, tuple(n.split("."))), n, origin=origin) for n in pair]
        assets += ends
        edges.append(Edge(ends[0].id, ends[1].id, origin=origin))
    return Fragment(tuple(assets), tuple(edges))


def save(store, name, content):
    with store.writing() as connection:
        replace_fragments(connection, [(ScannedSource(SourceSpec("t", name), "", False), content)])


def graph_of(store):
    with store.reading() as connection:
        return questions.whole_graph(GraphReader(connection))


NAMES = st.sampled_from(["t", "s.t", "z.t", "d.s.t", "u", "s.u"])
FRAGMENTS = st.builds(
    fragment, st.lists(st.tuples(NAMES, NAMES), max_size=3), st.sampled_from(["", "db", DECLARED])
)


@given(st.lists(st.tuples(st.sampled_from("abc"), FRAGMENTS), max_size=6))
def test_the_graph_depends_only_on_each_sources_last_fragment(scans):
    with closing(Store(None)) as long_way, closing(Store(None)) as direct:
        for name, content in scans:
            save(long_way, name, content)
        for name, content in reversed(dict(scans).items()):
            save(direct, name, content)
        assert graph_of(long_way) == graph_of(direct)


def test_a_later_scan_undoes_a_merge():
    with closing(Store(None)) as store:
        save(store, "a", fragment([("t", "x"), ("s.t", "y")]))
        assert [asset.name for asset in graph_of(store).assets] == ["s.t", "x", "y"]
        save(store, "b", fragment([("z.t", "y")]))
        assert [asset.name for asset in graph_of(store).assets] == ["s.t", "t", "x", "y", "z.t"]


def test_column_edges_follow_merged_names():
    tables = fragment([("t", "u"), ("s.t", "u")])
    with closing(Store(None)) as store:
        save(store, "a", Fragment(tables.assets, column_edges=(ColumnEdge("t", "a", "u", None),)))
        assert graph_of(store).column_edges == (ColumnEdge("s.t", "a", "u", None),)


def test_a_write_that_fails_changes_nothing(tmp_path):
    with closing(Store(tmp_path / "s")) as store:
        save(store, "a", fragment([("t", "u")]))
        before = graph_of(store)
        broken = Fragment(edges=(Edge("x", None),))
        with pytest.raises(Exception, match="NOT NULL"):
            save(store, "a", broken)
        assert graph_of(store) == before


def test_a_question_costs_the_same_in_a_graph_twenty_times_the_size(tmp_path):
    def instructions(chains):
        pairs = [(f"s.c{c}_{n}", f"s.c{c}_{n + 1}") for c in range(chains) for n in range(50)]
        with closing(Store(None)) as store:
            save(store, "a", fragment(pairs))
            ticks = []
            handler = lambda c: c.connection.set_progress_handler(lambda: ticks.append(1), 10)  # noqa: E731
            event.listen(store.engine, "begin", handler)
            with store.reading() as connection:
                graph = GraphReader(connection)
                assert len(questions.impact(graph, "c0_0", None).assets) == 50
                assert len(questions.trace(graph, "c0_50", None).assets) == 50
                shown = questions.describe(graph, HistoryReader(connection), tmp_path, "c0_9")
                assert shown.upstream[0].name == "s.c0_8"
            return len(ticks)

    assert instructions(60) < 1.2 * instructions(3)


def test_a_store_from_a_newer_version_is_refused(tmp_path):
    Store(tmp_path / "s").close()
    with closing(sqlite3.connect(tmp_path / "s")) as connection, connection:
        connection.execute("update store_version set version = 999")
    with pytest.raises(InputError, match="newer Lineal"):
        Store(tmp_path / "s")


def test_a_damaged_store_is_named(tmp_path):
    (tmp_path / "s").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="Cannot use the store"):
        Store(tmp_path / "s")


def test_a_store_of_the_first_format_opens_whole(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for module in (migrations, database):
            patch.setattr(module, "MIGRATIONS", migrations.MIGRATIONS[:1])
        Store(tmp_path / "s").close()
    with closing(sqlite3.connect(tmp_path / "s")) as connection, connection:
        connection.executescript(
            """
            insert into sources values ('sql:.', 'sql', '.', '{}', 'digest', 1);
            insert into units values (1, 'sql:.', 'a.sql', 'digest');
            insert into refs values ('t', 't'), ('u', 'u');
            insert into edges values (1, 't', 'u', 'feeds', null, 'a.sql', 3);
            insert into findings values (1, 'u', 'order', 'Late.', 'a.sql', 3);
            """
        )
    with closing(Store(tmp_path / "s")) as store:
        graph = graph_of(store)
    assert [(edge.source, edge.origin.line, edge.traced) for edge in graph.edges] == [
        ("t", 3, "table")
    ]
    assert [(one.message, one.of_columns) for one in graph.findings] == [("Late.", False)]
