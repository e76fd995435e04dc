"""Keeps a story in step with a chat whose history a client keeps and sends."""
