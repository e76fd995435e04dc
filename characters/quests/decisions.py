"""Accepts, dismisses and completes quests."""

from uuid import UUID, uuid4, uuid5

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from analysis.text.words import normal_form
from characters.models import Decision, Quest
from characters.quests.descriptions import QuestDescriber
from characters.quests.hooks import quests_of
from core.errors import Conflict, Invalid, NotFound
from core.models import User
from memories.knowledge import Viewpoint
from memories.models import MemoryAtom
from memories.services import curation
from skills.models import Practice, Skill
from skills.services import records
from worlds.directory import Directory
from worlds.models import Node, Simulation

Status = Quest.Status
DECISIONS = {"accept": Status.ACCEPTED, "dismiss": Status.DISMISSED}
IMPORTANCE = 7  # This is high enough for the outcome to be remembered for life.
TAGS: dict[str, str] = {Quest.Kind.TRAUMA: "#triumph", Quest.Kind.SKILL: "#skill"}


def find_quest(viewpoint: Viewpoint, quest_id: UUID) -> Quest:
    if quest := next((quest for quest in quests_of(viewpoint) if quest.pk == quest_id), None):
        return quest
    raise NotFound


@transaction.atomic
def write_quest(
    *,
    character: Node,
    simulation: Simulation,
    title: str,
    hook: str = "",
    skill: Skill | None = None,
) -> Quest:
    """Give a character a quest in the author's own words. It begins as accepted."""
    simulation.lock()
    if not normal_form(title):
        raise Invalid(_("A quest needs a title."), field="title")
    seed, given = uuid4().hex, {"title": one_line(title), "text": hook, "skill": skill}
    quest = Quest(id=uuid5(simulation.pk, seed), seed=seed, kind=Quest.Kind.WRITTEN, **given)
    quest.simulation, quest.character = simulation, character
    return _store(quest, Status.ACCEPTED)


@transaction.atomic
def decide(*, character: Node, simulation: Simulation, quest_id: UUID, status: str) -> Quest:
    """Accept or dismiss a quest. The decision can be changed until the quest is completed."""
    return _store(_unfinished(character, simulation, quest_id), status)


@transaction.atomic
def complete(
    *,
    character: Node,
    simulation: Simulation,
    quest_id: UUID,
    outcome: str = "",
    author: User | None = None,
) -> Quest:
    """Complete a quest, leave a memory of it and unblock its skill. Beliefs stay as they are."""
    quest = _unfinished(character, simulation, quest_id)
    quest.outcome = _remember(quest, outcome, author)
    if quest.skill and not quest.skill.is_removed:
        quest.skill = records.revise(row=quest.skill, blocked_by="")
        quest.skill.practices.create(kind=Practice.Kind.USE, atom=quest.outcome, **simulation.stamp)
    return _store(quest, Status.COMPLETED)


def _unfinished(character: Node, simulation: Simulation, quest_id: UUID) -> Quest:
    simulation.lock()
    quest = find_quest(Viewpoint(character, simulation), quest_id)
    if quest.status == Status.COMPLETED:
        raise Conflict(_("This quest has been completed."), code="already_completed")
    return quest


def rewind(simulation: Simulation, turn: int) -> None:
    """Undo the decisions that were made after a turn. The caller holds the lock."""
    Decision.objects.filter(quest__simulation=simulation, sequence__gt=turn).delete()
    for quest in simulation.quests.filter(sequence__gt=turn):
        if last := quest.earlier.last():
            quest.status, quest.outcome = last.status, None
            quest.sequence, quest.story_time = last.sequence, last.story_time
            quest.save()
            last.delete()
        else:
            quest.delete()


def _store(quest: Quest, status: str) -> Quest:
    if quest.status != Status.OPEN:
        quest.earlier.create(
            status=quest.status, sequence=quest.sequence, story_time=quest.story_time
        )
    quest.status = status
    quest.sequence, quest.story_time = quest.simulation.last_sequence, quest.simulation.now
    quest.save()
    return quest


def _remember(quest: Quest, outcome: str, author: User | None) -> MemoryAtom:
    describer = QuestDescriber(Directory(quest.simulation))
    space = describer.lang.phrases["space"]
    return curation.add_memory(
        character=quest.character,
        simulation=quest.simulation,
        content=space.join([describer.outcome(quest), outcome]).strip(),
        importance=IMPORTANCE,
        tags=["#quest", *([TAGS[quest.kind]] if quest.kind in TAGS else [])],
        links=[memory.atom_id for memory in quest.memories if not memory.is_forgotten],
        author=author,
    ).atom
