"""Report to DataHub: the outcome of runs, and lineage."""
