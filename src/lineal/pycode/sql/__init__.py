"""Databricks SQL, as cells and `spark.sql` run it."""
