"""Plans, approvals, the executor, the ledger and evidence. Nothing here knows what a step does."""
