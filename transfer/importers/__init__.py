"""Holds one reader for each kind of file. None of them touches the database or the network."""
