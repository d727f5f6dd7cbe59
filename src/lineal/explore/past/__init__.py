"""What has happened: an asset's timeline, the lineage at a time, and why something is wrong."""
