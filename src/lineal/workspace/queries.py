"""Ask the graph and its history questions in Cypher."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from lineal.explore import questions
from lineal.explore.code import with_commits
from lineal.model.answers import Filter, Graph
from lineal.model.queries import QueryResult
from lineal.model.words import count
from lineal.store.commits import CommitReader
from lineal.store.database import Store
from lineal.store.graph import GraphReader
from lineal.store.history import HistoryReader
from lineal.workspace.folder import Folder

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from lineal.model.history import RecordedRun

# To copy fewer assets than this is too quick to mention.
_MANY = 2_000


class QueryOperations(Folder):
    def query(
        self,
        cypher: str,
        parameters: Mapping[str, object] | None = None,
        *,
        limit: int | None = None,
        seconds: float | None = None,
    ) -> QueryResult:
        """Run one read-only Cypher query: by default, for 30 seconds and 10,000 rows at most.

        Threads and processes may query at once. The first query after a change copies the graph,
        which does not count against `seconds`.
        """
        from lineal.explore.cypher.answering import Query, answer

        query, store = Query.of(cypher, parameters or {}, limit, seconds), self._store()

        @contextmanager
        def view() -> Iterator[_Contents]:
            with store.reading() as connection:
                yield _Contents(store, connection, self.root, self._say)

        if store.is_in_memory:
            self._say("There is no graph here yet. Run `lineal scan` in your project.")
        return answer(query, view, None if store.is_in_memory else self._state / "cypher")


class _Contents:
    """What Cypher sees: the graph, the runs that events record, and Lineal's own."""

    def __init__(
        self, store: Store, connection: "Connection", root: Path, say: Callable[[str], None]
    ) -> None:
        from lineal.store.records import Records

        self._store, self._connection, self._say = store, connection, say
        self._records = Records(connection)
        self._commits = CommitReader(connection, root)

    def revision(self) -> str:
        return GraphReader(self._connection).revision() + self._commits.revision()

    def runs_revision(self) -> str:
        """Two copies of a store may each have taken as many events since."""
        events = HistoryReader(self._connection).revision()
        return repr((self._store.id, events, self._records.runs()))

    def graph(self, *, with_columns: bool) -> Graph:
        reader = GraphReader(self._connection)
        if (assets := reader.count(Filter())) >= _MANY:
            self._say(f"Copying {count(assets, 'asset')} for Cypher, since the graph has changed")
        return with_commits(questions.whole_graph(reader, column_edges=with_columns), self._commits)

    def runs(self) -> Iterator["RecordedRun"]:
        yield from HistoryReader(self._connection).runs()
        if self._records.runs():
            from lineal.plans.history import recorded_runs

            yield from recorded_runs(self._store, self._records)
