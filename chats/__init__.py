"""Chats as stories: the chat page, transcript sync, the OpenAI gateway and MCP."""
