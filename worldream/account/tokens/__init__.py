"""The pages and API of tokens. They are not in `core`, because a token may name a world."""
