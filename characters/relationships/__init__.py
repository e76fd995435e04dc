"""A character's relationships, together with their memories and beliefs."""
