"""Compile the graph into a recovery plan, and do its steps."""
