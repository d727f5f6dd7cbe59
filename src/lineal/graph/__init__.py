"""Pure graph algorithms: identity, traversal and order."""
