"""A dbt project on disk: its files, its profile, its artifacts and its `dbt`."""
