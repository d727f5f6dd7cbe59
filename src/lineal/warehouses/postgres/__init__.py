"""PostgreSQL as a warehouse. Its driver, psycopg, is imported only to connect."""
