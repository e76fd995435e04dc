"""Has the language model word the hooks that someone has looked at. The rules find them."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from analysis.grounding import Source
from analysis.text.sentences import one_line
from characters import tasks
from characters.models import Quest, QuestWording
from characters.quests.descriptions import Teller, Told
from characters.quests.hooks import SOURCES, quests_of
from core import jobs, limits
from core.llm import background, structured
from core.llm.client import ModelFailure
from core.llm.connection import Connection
from memories.knowledge import Viewpoint
from worlds.access import Visit
from worlds.directory import Directory

TASK = """Turn this outline into a quest for a game master, in the outline's language: a short \
title in sentence case, and a hook of two or three sentences that says what the character \
could do about it. Name only the people, places and numbers that the outline names."""
LONGEST_HOOK = 800  # characters
BORNE_OUT = 0.15  # the share of its words that ties it to the outline


class Wording(structured.Shape):
    title: str
    hook: str


def owe_pitches(visit: Visit, told: Sequence[Told]) -> None:
    if visit.can_edit and visit.world.model_reads and (wanting := _wanting(told)):
        whose = f"{visit.simulation.pk.hex}{wanting[0].quest.character.pk.hex}"
        with transaction.atomic():
            background.enqueue(tasks.word_quests, whose, user=visit.user)


def pitch_hooks(viewpoint: Viewpoint) -> None:
    if (server := background.server()) is None or not viewpoint.simulation.world.model_reads:
        return
    for told in background.for_a_while(_wanting(_hooks(viewpoint))):
        try:
            worded = _worded(told, Directory(viewpoint.simulation), server)
        except ModelFailure as failure:
            if failure.is_outage:
                raise jobs.TryLater from None
            worded = {}
        _store(viewpoint, told, {"title": "", "hook": "", "model": server.label} | worded)
    if _wanting(_hooks(viewpoint)):
        raise jobs.TryLater


def _hooks(viewpoint: Viewpoint) -> list[Told]:
    return Teller(Directory(viewpoint.simulation)).tell(quests_of(viewpoint))


def _wanting(told: Iterable[Told]) -> list[Told]:
    """A quest that has been decided on keeps the words in which it was."""
    hooks = (each for each in told if each.quest.status == Quest.Status.OPEN and not each.model)
    return [each for each in hooks if not each.pitch or each.pitch.tries < background.TRIES]


def _worded(told: Told, directory: Directory, server: Connection) -> dict[str, str]:
    outline, world = f"{told.title}\n{told.hook}", directory.simulation.world
    answer = structured.ask(
        Wording, TASK, {"outline": outline}, purpose="quest", user=world.owner, connection=server
    )
    title, hook = one_line(answer.title), one_line(answer.hook)
    source = Source(outline, world.language, directory.names.things_in)
    if len(hook) > LONGEST_HOOK or not source.bears_out(hook, BORNE_OUT, states_facts=False):
        return {}
    fits = len(title) <= limits.NAME and source.admits(title)
    return {"title": title if fits else told.title[: limits.NAME], "hook": hook}


@transaction.atomic
def _store(viewpoint: Viewpoint, told: Told, fields: dict[str, str]) -> None:
    viewpoint.simulation.lock()
    if any(now.basis == told.basis for now in _hooks(viewpoint)):
        sources = {name: getattr(told.quest, name) for name in SOURCES}
        own = {"basis": told.basis, "tries": 1 + (told.pitch.tries if told.pitch else 0)}
        QuestWording.objects.update_or_create(
            simulation=viewpoint.simulation,
            seed=told.quest.seed,
            defaults={"character": viewpoint.character, **sources, **own, **fields},
        )
