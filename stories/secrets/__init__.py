"""Works out who knows what, for the knowledge map and the continuity check."""
