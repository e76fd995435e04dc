"""Lets users download their own data, and delete it all."""
