"""What a store in PostgreSQL and a warehouse there must agree on."""

INSTALL = "Install Lineal with its `postgres` extra: pip install '.[postgres]' in its folder."
# The table that only a store in PostgreSQL has, by which its schema is known.
RUNNERS = "lineal_runners"
# Conditions on `pg_namespace n`.
IS_A_STORE = f"n.oid in (select relnamespace from pg_class where relname = '{RUNNERS}')"
IS_THE_USERS = f"n.nspname !~ '^(pg_|information_schema$)' and not {IS_A_STORE}"
