from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ChatsConfig(AppConfig):
    name = "chats"
    verbose_name = _("Chats")

    def ready(self) -> None:
        from chats.models import Transcript, TranscriptLine
        from chats.sync.transcripts import lines_after
        from stories.branches import tables

        tables.register(Transcript, "simulation")
        tables.register(TranscriptLine, "transcript__simulation", rows_after=lines_after)
        tables.register(TranscriptLine.turns.through, "turn__simulation")
