"""Has the language model word the hooks that someone has looked at. The rules find them."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from analysis.grounding import SourceText
from analysis.text.sentences import one_line
from characters import tasks
from characters.models import Quest, QuestWording
from characters.quests.descriptions import QuestDescriber, QuestDescription
from characters.quests.hooks import SOURCES, quests_of
from core import jobs, limits
from core.llm import background, structured
from core.llm.connection import Connection
from core.llm.failures import ModelFailure
from memories.knowledge import Viewpoint
from worlds.access import Visit
from worlds.directory import Directory

TASK = """Turn this outline into a quest for a game master, in the outline's language: a short \
title in sentence case, and a hook of two or three sentences that says what the character \
could do about it. Name only the people, places and numbers that the outline names."""
MAX_HOOK_LENGTH = 800
MIN_SUPPORT = 0.15  # The outline must support this share of the hook's words.


class Wording(structured.Shape):
    title: str
    hook: str


def enqueue_wordings(visit: Visit, drafts: Sequence[QuestDescription]) -> None:
    if visit.can_edit and visit.world.model_reads and (unworded := _unworded(drafts)):
        whose = f"{visit.simulation.pk.hex}{unworded[0].quest.character.pk.hex}"
        with transaction.atomic():
            background.enqueue(tasks.word_quests, whose, user=visit.user)


def word_hooks(viewpoint: Viewpoint) -> None:
    if (server := background.server()) is None or not viewpoint.simulation.world.model_reads:
        return
    for draft in background.within_time_limit(_unworded(_hooks(viewpoint))):
        try:
            worded = _ask_model(draft, Directory(viewpoint.simulation), server)
        except ModelFailure as failure:
            if failure.is_outage:
                raise jobs.TryLater from None
            worded = {}
        _store(viewpoint, draft, {"title": "", "hook": "", "model": server.label} | worded)
    if _unworded(_hooks(viewpoint)):
        raise jobs.TryLater


def _hooks(viewpoint: Viewpoint) -> list[QuestDescription]:
    return QuestDescriber(Directory(viewpoint.simulation)).describe(quests_of(viewpoint))


def _unworded(drafts: Iterable[QuestDescription]) -> list[QuestDescription]:
    """Return the open hooks that still need a wording. A decided quest keeps the one it has."""
    hooks = (each for each in drafts if each.quest.status == Quest.Status.OPEN and not each.model)
    return [each for each in hooks if not each.wording or each.wording.tries < background.TRIES]


def _ask_model(draft: QuestDescription, directory: Directory, server: Connection) -> dict[str, str]:
    outline, world = f"{draft.title}\n{draft.hook}", directory.simulation.world
    answer = structured.ask(
        Wording, TASK, {"outline": outline}, purpose="quest", user=world.owner, connection=server
    )
    title, hook = one_line(answer.title), one_line(answer.hook)
    source = SourceText(outline, world.language, directory.names.things_in)
    if len(hook) > MAX_HOOK_LENGTH or not source.supports_text(
        hook, MIN_SUPPORT, states_facts=False
    ):
        return {}
    fits = len(title) <= limits.NAME and source.admits(title)
    return {"title": title if fits else draft.title[: limits.NAME], "hook": hook}


@transaction.atomic
def _store(viewpoint: Viewpoint, draft: QuestDescription, fields: dict[str, str]) -> None:
    viewpoint.simulation.lock()
    if any(now.basis == draft.basis for now in _hooks(viewpoint)):
        sources = {name: getattr(draft.quest, name) for name in SOURCES}
        own = {"basis": draft.basis, "tries": 1 + (draft.wording.tries if draft.wording else 0)}
        QuestWording.objects.update_or_create(
            simulation=viewpoint.simulation,
            seed=draft.quest.seed,
            defaults={"character": viewpoint.character, **sources, **own, **fields},
        )
