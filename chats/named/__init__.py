"""Chats that a client names and knows whole, as the SillyTavern extension does."""
