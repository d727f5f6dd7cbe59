"""The workspace over HTTP: a collector of lineage events, and a REST API."""
