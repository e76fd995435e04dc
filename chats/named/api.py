from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from characters.replies import prompts
from chats.named.request import Member, SentChat, SentMessage
from chats.named.serializers import ROLES, SentChatSerializer, TranscriptSerializer
from chats.named.sync import Synced, sync_named
from chats.reminders import reminder_for
from chats.visibility import Visibility
from memories.knowledge import Viewpoint
from worlds.api.base import WorldEndpoint


class Transcripts(WorldEndpoint):
    is_atomic = False  # It stores in batches, and sending the same again changes nothing.

    @extend_schema(request=SentChatSerializer, responses=TranscriptSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Bring a chat up to date, and say what its next speaker may see and has in mind.

        `simulation` is where a new chat goes. A known one stays where it began.
        """
        given = self.body(SentChatSerializer)
        options = {name: given.pop(name) for name in ("max_tokens", "window")}
        given["members"] = [Member(**member) for member in given["members"]]
        given["messages"] = [
            SentMessage(**m | {"role": ROLES[m["role"]]}) for m in given["messages"]
        ]
        synced = sync_named(self.visit, sent := SentChat(**given))
        self.visit, stored, heard = synced.visit, synced.stored, synced.heard
        audiences = zip(stored.ids, stored.audiences(), strict=True)
        answer = {
            "simulation": self.visit.simulation.slug,
            "url": self.visit.url_of(stored.transcript.scene.story),  # type: ignore[union-attr]
            "characters": [{"name": n, "slug": node.slug} for n, node in synced.cast.items() if n],
            "messages": [{"id": pk, "witnesses": a, "partly": b} for pk, (a, b) in audiences],
            "pending": synced.pending,
            "unheard": list(_unheard(synced, heard)) if heard else None,
            "mind": _mind(synced, heard, **options) if heard and sent.speaker else None,
        }
        return self.answer(TranscriptSerializer, answer)


def _unheard(synced: Synced, heard: Visibility) -> Any:
    lines = zip(heard.room.chat.lines, synced.stored.live, strict=True)
    for position, (line, stored) in enumerate(lines):
        if (text := heard.text_of(position)) != line.text or not stored.is_whole:
            yield {"position": position, "instead": text}


def _mind(synced: Synced, heard: Visibility, *, max_tokens: int, window: int) -> dict[str, Any]:
    chat, visit = heard.room.chat, synced.visit
    viewpoint = Viewpoint(chat.addressed, visit.simulation)
    texts = filter(None, map(heard.text_of, range(len(chat.lines))))
    cue = prompts.recall_query([{"content": text} for text in texts])
    start = len(chat.lines) - window
    context, blocks = reminder_for(
        visit, viewpoint, heard, cue, max_tokens=max_tokens, in_view_from=start
    )
    return {
        "speaker": chat.addressed,
        "prompt": prompts.reminder(viewpoint, blocks) if context.included or blocks[1:] else "",
        "tokens": context.tokens,
        "included": context.included,
    }
