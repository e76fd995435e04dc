"""The gateway, which gives any OpenAI client a character with a memory."""
