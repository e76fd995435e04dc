"""Who knows what, across all minds: the knowledge map and the continuity check."""
