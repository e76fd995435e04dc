"""Trains the heads on tone and deeds."""
