"""Talk to outside programs: dbt, and the DuckDB in a project's own environment."""
