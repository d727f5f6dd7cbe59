"""Put an estate in the order in which to move it."""
