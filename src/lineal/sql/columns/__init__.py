"""Resolve outlines against schemas: which column comes from which."""
