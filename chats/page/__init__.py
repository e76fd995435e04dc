"""The chat page, whose history Worldream keeps itself."""
