"""Frozen types, names and errors. Nothing here imports the rest of Lineal."""
