"""Hand the graph to other tools."""

from lineal.explore import questions
from lineal.model.answers import Graph
from lineal.workspace.folder import Folder


class ExportOperations(Folder):
    def export(self) -> Graph:
        """The whole graph, sorted."""
        with self._graph() as graph:
            return questions.whole_graph(graph)
