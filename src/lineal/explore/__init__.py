"""Answer questions about the graph."""
