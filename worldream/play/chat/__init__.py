"""Chats as stories: who speaks for a user, who is in the room, and what is kept."""
