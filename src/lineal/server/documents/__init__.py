"""The JSON of requests and answers. Clients are generated from it: add fields, change none."""
