"""Write the graph as one JSON document."""

import json

from lineal.explore.selection import Selection
from lineal.model import graph_documents


def write(selection: Selection) -> str:
    return json.dumps(graph_documents.graph(selection.with_commits), indent=2) + "\n"
