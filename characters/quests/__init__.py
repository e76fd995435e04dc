"""Suggests quests for a character, from what they remember, believe and cannot yet do."""
