"""A user's own data: taking a copy, and deleting it all."""
