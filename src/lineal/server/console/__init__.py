"""The console's own routes. They change with it, and are no part of the REST API's promise."""
