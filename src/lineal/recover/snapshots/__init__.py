"""Take snapshots, keep them in a folder or on S3, and choose among them."""
