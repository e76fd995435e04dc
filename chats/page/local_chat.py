"""A chat whose history is kept here, and not by a client. Each line is an entry at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils.translation import gettext as _

from analysis.text.language import lexicon
from characters.context import Context, build_context
from characters.replies import prompts
from chats import conversations
from chats.echoes import without_echoes
from chats.personas import persona_of
from chats.presence import Chat, Line, Room
from chats.sync.matches import USER
from chats.writer import Writer
from core.errors import Invalid, NotFound, require_text
from core.llm.client import Message
from core.text.tokens import count_tokens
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
    """The user's own, the latest first."""
    theirs = Staging.objects.filter(cast=character).values("scene")
    own = visit.simulation.scenes.filter(
        story__in=visit.user.personas.values("story"), pk__in=theirs
    )
    return own.annotate(latest=Max("turns__sequence", default=0)).order_by("-latest", "-pk")


@dataclass(frozen=True)
class Talk:
    visit: Visit
    character: Node
    scene: Scene | None = None  # until the first line

    @classmethod
    def find(cls, visit: Visit, character: Node, scene_id: int | None) -> "Talk":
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

    def last_reply(self) -> tuple[int, list[Turn]]:
        """The number of the entry that it answers, and its parts, which may be none."""
        latest = list(self.turns.reverse()[:MOST_LINES])
        parts: list[Turn] = []
        for turn in latest:  # a gap in the numbers is where a line between two replies was deleted
            if turn.speaker != self.character or (parts and parts[-1].sequence > turn.sequence + 1):
                break
            parts.append(turn)
        return (latest[len(parts)].sequence if len(latest) > len(parts) else 0), parts[::-1]

    def prompt(self, before: int | None = None, *, going_on: bool = False) -> list[Message]:
        """Its opening is the same from turn to turn."""
        visit, viewpoint = self.visit, Viewpoint(self.character, self.visit.simulation)
        bond = Companionship(conversations.relationship_in(visit, self.character))
        role = "role" if bond.relationship.character else "assistant"
        history, context = self.in_mind(before)
        nudge = lexicon(prompts.__package__, visit.world.language)["go_on"]
        return [
            prompts.casting(viewpoint, visit.directory, prompt_block(bond), role=role),
            *prompts.reminded(history, viewpoint, [context.text]),
            *([{"role": "user", "content": nudge}] if going_on else []),
        ]

    def in_mind(self, before: int | None = None) -> tuple[list[Message], Context]:
        """The latest lines that the character heard, and what those call up."""
        moment = LATEST if before is None else Moment(turn=before - 1)
        heard = self.turns.filter(moment.passed, witnesses=self.character, memory_erased=False)
        newest_first = heard.exclude(type=Turn.Type.NOTE).reverse()[:MOST_LINES]
        lines = list(_within_window(newest_first))[::-1]
        history = list(map(self._message, lines))
        company = set(lines[-1].witnesses.all()) - {self.character} if lines else ()
        context = build_context(
            Viewpoint(self.character, self.visit.simulation, moment),
            prompts.cue_in(history),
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


def _within_window(newest_first: QuerySet[Turn]) -> Iterator[Turn]:
    room = WINDOW_TOKENS
    for turn in newest_first:
        if room <= 0:
            return
        room -= count_tokens(turn.body)
        yield turn


def say(talk: Talk, text: str) -> Talk:
    require_text(text, "text")
    if not (text := without_echoes(text)):
        raise Invalid(_("This is what the character has in mind already."), field="text")
    return write(talk, Line(USER, text))


def write(talk: Talk, *lines: Line, resuming: Turn | None = None) -> Talk:
    persona, story = persona_of(talk.visit)
    if persona == talk.character:
        raise Invalid(_("This is the character who speaks for you."), field="text")
    with transaction.atomic():
        talk.visit.simulation.lock()
        chat, directory = Chat(lines, talk.character), Directory(talk.visit.simulation)
        room = Room(chat, persona, directory, set(), set())
        writer = Writer(talk.visit, story, room)
        if talk.scene:
            room.cast = set(talk.scene.cast.all())
            room.known = {persona, talk.character, *room.cast}
        else:
            room.open()
        if resuming:
            room.resume_after(resuming)
        writer.append(scene := talk.scene or writer.new_scene())
        conversations.save_when_idle(talk.visit, talk.character, scene)
    return replace(talk, scene=scene)
