from worldream.models.chats import Persona, Sitting, Transcript, TranscriptLine
from worldream.models.dismissals import Dismissal
from worldream.models.exchange import Card, Import, ImportStep, Provenance
from worldream.models.quests import Decision, Pitch, Quest

__all__ = [
    "Card",
    "Decision",
    "Dismissal",
    "Import",
    "ImportStep",
    "Persona",
    "Pitch",
    "Provenance",
    "Quest",
    "Sitting",
    "Transcript",
    "TranscriptLine",
]
