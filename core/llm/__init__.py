"""The one client for a language model, on any server that speaks OpenAI's protocol."""
