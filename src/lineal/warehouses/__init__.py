"""Users' databases."""
