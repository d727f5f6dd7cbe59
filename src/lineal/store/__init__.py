"""Lineal's own database: the graph, and the record of plans and runs."""
