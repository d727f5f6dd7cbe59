"""What Hop and Kettle recorded of their runs, as lineage events."""
