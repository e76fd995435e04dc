"""A chat whose history Worldream keeps. Each line becomes an entry at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils.translation import gettext as _

from analysis.presence.room import LONGEST_ASIDE
from analysis.text.language import lexicon
from analysis.text.tokens import count_tokens
from characters.context import Context, build_context
from characters.replies import prompts
from chats import conversations
from chats.echoes import without_echoes
from chats.personas import persona_of
from chats.presence import Chat, ChatLine, ChatRoom
from chats.sync.matches import CHARACTER, USER
from chats.writer import ChatWriter
from core.errors import Invalid, NotFound, require_text
from core.llm.client import Message
from memories.knowledge import Viewpoint
from relations.companions import Companionship
from relations.prompt import prompt_block
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node, Scene, Staging, Turn
from worlds.moments import LATEST, Moment

WINDOW_TOKENS = 2000
MOST_LINES = 60


def chats_with(visit: Visit, character: Node) -> QuerySet[Scene]:
    """Return the user's own chats with this character, the latest first."""
    theirs = Staging.objects.filter(cast=character).values("scene")
    own = visit.simulation.scenes.filter(story__in=visit.user.personas.values("story"))
    own = own.filter(pk__in=theirs)
    return own.annotate(latest=Max("turns__sequence", default=0)).order_by("-latest", "-pk")


@dataclass(frozen=True)
class LocalChat:
    visit: Visit
    character: Node
    scene: Scene | None = None  # A chat has no scene until its first line.

    @classmethod
    def find(cls, visit: Visit, character: Node, scene_id: int | None) -> Self:
        if scene_id is None:
            return cls(visit, character)
        if (scene := chats_with(visit, character).filter(pk=scene_id).first()) is None:
            raise NotFound
        return cls(visit, character, scene)

    @property
    def url(self) -> str:
        page = ["chat", self.scene.pk] if self.scene else ["chat-new"]
        return self.visit.url(str(page[0]), self.character.slug, *page[1:])

    @property
    def turns(self) -> QuerySet[Turn]:
        return self.all_turns.filter(set_aside_at=None)

    @property
    def all_turns(self) -> QuerySet[Turn]:
        return self.visit.simulation.turns.filter(scene=self.scene).select_related("speaker")

    @cached_property
    def persona_id(self) -> object:
        own = self.visit.user.personas.filter(world=self.visit.world)
        return own.values_list("character", flat=True).first()

    def prompt(self, before: int | None = None, *, going_on: bool = False) -> list[Message]:
        """Build the model's messages. The first one stays the same from turn to turn."""
        visit, viewpoint = self.visit, Viewpoint(self.character, self.visit.simulation)
        bond = Companionship(conversations.relationship_in(visit, self.character))
        role = "role" if bond.relationship.character else "assistant"
        history, context = self.in_mind(before)
        nudge = lexicon(prompts.__package__, visit.world.language)["go_on"]
        return [
            prompts.opening_message(viewpoint, visit.directory, prompt_block(bond), role=role),
            *prompts.with_reminder(history, viewpoint, [context.text]),
            *([{"role": "user", "content": nudge}] if going_on else []),
        ]

    def in_mind(self, before: int | None = None) -> tuple[list[Message], Context]:
        """Return the latest lines that the character heard, and the context they call up."""
        moment = LATEST if before is None else Moment(turn=before - 1)
        witnessed = Q(pk__in=self.character.witnessed_turns.filter(scene=self.scene).values("pk"))
        # The user's talk out of character is meant for the model. It is not remembered.
        is_note, is_own = Q(type=Turn.Type.NOTE), Q(speaker=self.persona_id, is_private=True)
        shown = (witnessed & ~is_note) | (is_own & is_note)
        heard = self.turns.filter(moment.passed, shown, memory_erased=False)
        lines, tokens = list[Turn](), 0
        for turn in heard.reverse()[:MOST_LINES]:
            lines.insert(0, turn)
            if (tokens := tokens + count_tokens(turn.body)) >= WINDOW_TOKENS:
                break
        history = list(map(self._message, lines))
        company = set(lines[-1].witnesses.all()) - {self.character} if lines else ()
        context = build_context(
            Viewpoint(self.character, self.visit.simulation, moment),
            prompts.recall_query(history),
            involved=sorted(company, key=lambda node: node.slug),
            in_view=frozenset(line.pk for line in lines),
        )
        return history, context

    def _message(self, turn: Turn) -> Message:
        text = self.visit.directory.spell_out(turn.body)
        if turn.speaker == self.character:
            return {"role": "assistant", "content": text}
        is_other = turn.speaker and turn.speaker_id != self.persona_id
        return {"role": "user", "content": f"{turn.speaker}: {text}" if is_other else text}


def say(talk: LocalChat, text: str) -> LocalChat:
    require_text(text, "text")
    if not (text := without_echoes(text)):
        raise Invalid(_("This is what the character has in mind already."), field="text")
    return write(talk, ChatLine(USER, text))


def write(talk: LocalChat, *lines: ChatLine, resuming: Turn | None = None) -> LocalChat:
    persona, story = persona_of(talk.visit)
    if persona == talk.character:
        raise Invalid(_("This is the character who speaks for you."), field="text")
    chat = Chat(lines, talk.character)
    latest = talk.turns.reverse()[:LONGEST_ASIDE]
    earlier = [ChatLine(CHARACTER, turn.body, turn.speaker) for turn in latest][::-1]
    ChatRoom(chat, persona, talk.visit.directory).read_ahead([*earlier, *lines])
    with transaction.atomic():
        talk.visit.simulation.lock()
        room = ChatRoom(chat, persona, Directory(talk.visit.simulation), earlier=earlier)
        writer = ChatWriter(talk.visit, story, room)
        if talk.scene:
            room.cast = set(talk.scene.cast.all())
            room.known = {persona, talk.character, *room.cast}
        else:
            room.open()
        if resuming:
            room.cast = room.cast_after(resuming)
        writer.append(scene := talk.scene or writer.new_scene())
        conversations.save_when_idle(talk.visit, talk.character, scene)
    return replace(talk, scene=scene)
