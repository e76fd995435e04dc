"""The MCP server, whose tools call the API inside this process."""
