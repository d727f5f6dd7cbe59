"""DataHub: its names, its HTTP API and its MCP server."""
