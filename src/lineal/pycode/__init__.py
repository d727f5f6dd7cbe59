"""Lineage of Python and notebooks, which are read and never run. Pure: text in, values out."""
