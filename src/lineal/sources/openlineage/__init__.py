"""OpenLineage events: checked, added up, and turned into fragments."""
