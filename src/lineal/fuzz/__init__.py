"""Make faults in a copy of the data, see which the tests notice, and write tests for the rest."""
