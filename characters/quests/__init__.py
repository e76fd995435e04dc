"""Things for a character to do, drawn from what they remember, believe and cannot yet do."""
