"""The ways of running an embedding model. Each is loaded only when it is chosen."""
