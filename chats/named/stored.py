"""Loads what is stored of a named chat, so that a client need send only its changes."""

from collections import defaultdict
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

from django.db.models import QuerySet

from analysis.text.words import digest
from chats.models import Transcript
from chats.presence import ChatLine
from chats.sync.matches import StoredLine
from chats.sync.transcripts import lines_of
from worlds.directory import Directory
from worlds.models import Node, Turn

ID_LENGTH = 12
BY_SLUG = attrgetter("slug")


class StoredChat:
    def __init__(self, transcript: Transcript, directory: Directory) -> None:
        self.transcript, self.directory = transcript, directory
        self.cast = {node.slug: node for node in directory.of_kind(Node.Kind.CHARACTER)}
        lines = lines_of([transcript.pk]).get(transcript.pk, []) if transcript.pk else []
        # A speaker may have been merged into another since. Their lines then match any name.
        self.lines = [n if n.speaker in self.cast else n._replace(speaker="") for n in lines]
        self.live = [line for line in self.lines if line.follows is None]

    @cached_property
    def ids(self) -> list[str]:
        """Return an id for each live line. It changes if that line or any before it does."""

        def chained(before: str, line: StoredLine) -> str:
            return digest(before, line.mark, line.speaker, sorted(line.heard_by.items()))[
                :ID_LENGTH
            ]

        return list(accumulate(self.live, chained, initial=""))[1:]

    def as_sent(self, count: int) -> list[ChatLine]:
        """Put the first lines together again from their entries."""
        bodies = dict(self._turns.values_list("sequence", "body"))
        return [
            ChatLine(
                line.mark[0],
                " ".join(bodies.get(number, "") for number in line.turns),
                self.cast.get(line.speaker),
                line.heard_by,
                stored_mark=line.mark,
            )
            for line in self.live[:count]
        ]

    def audiences(self) -> list[tuple[list[Node], list[Node]]]:
        """Return for each live line who heard all that was said in it, and who only a part."""
        said = self._turns.exclude(type=Turn.Type.NOTE).filter(memory_erased=False)
        hearers = defaultdict[int, set[Node]](set)
        for number, pk in said.values_list("sequence", "witnesses"):
            hearers[number].update(filter(None, [self.directory.nodes.get(pk)]))
        found = []
        for line in self.live:
            parts = [hearers[number] for number in line.turns if number in hearers] or [set()]
            whole = set.intersection(*parts)
            found.append(
                (sorted(whole, key=BY_SLUG), sorted(set.union(*parts) - whole, key=BY_SLUG))
            )
        return found

    @property
    def _turns(self) -> QuerySet[Turn]:
        return Turn.objects.filter(scene=self.transcript.scene_id, set_aside_at=None).order_by()
