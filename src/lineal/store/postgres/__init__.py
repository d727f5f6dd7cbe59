"""The store as a schema in PostgreSQL, which machines share."""
