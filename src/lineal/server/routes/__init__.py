"""The routes. Each reads a request, calls the workspace, and gives back a document."""
