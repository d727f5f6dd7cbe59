"""Apache Hop and Pentaho Data Integration: pipelines, workflows, and their runs."""
