"""Sources: functions from an outside system to a fragment. They never touch the store."""
