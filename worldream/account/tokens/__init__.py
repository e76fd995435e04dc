"""The doors to API tokens. They are here, and not in `core`, because a token may name a world."""
