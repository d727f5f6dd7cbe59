"""Folders of Python files, notebooks, wheels and Databricks definitions."""
