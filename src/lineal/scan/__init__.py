"""Choose sources, read them, and store what they yield."""
