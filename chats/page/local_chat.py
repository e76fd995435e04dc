"""A chat whose history Worldream keeps. Each line becomes an entry at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils.translation import gettext as _

from analysis.presence.room import LONGEST_ASIDE
from chats import conversations
from chats.echoes import without_echoes
from chats.personas import persona_of
from chats.presence import Chat, ChatLine, ChatRoom
from chats.sync.matches import CHARACTER, USER
from chats.writer import ChatWriter
from core.errors import Invalid, NotFound, require_text
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node, Scene, Staging, Turn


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
