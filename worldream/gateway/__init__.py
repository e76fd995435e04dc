"""The doors for other people's programs: OpenAI's protocol, and MCP."""
