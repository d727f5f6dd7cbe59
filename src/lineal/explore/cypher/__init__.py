"""Answer read-only Cypher, on a copy of the graph that an embedded engine holds."""
