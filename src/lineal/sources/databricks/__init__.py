"""Databricks jobs, pipelines, clusters and dashboards, from files or from a workspace."""
