"""Works out what a character has in mind: their context, replies, quests and relationships."""
