"""The graph as the console shows it."""
