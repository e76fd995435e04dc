"""Keeps the author's decisions on quests when two characters are merged."""

import uuid

from characters.models import Quest, QuestWording
from characters.quests.hooks import seed_of, source_key
from stories.corrections.references import fold_rows
from worlds.models import Node

PROGRESS = [Quest.Status.COMPLETED, Quest.Status.ACCEPTED, Quest.Status.DISMISSED]


def merge_quests(keep: Node, drop: Node) -> None:
    """Keep the furthest decision on each hook that both characters had."""
    QuestWording.objects.filter(character=drop).delete()  # They speak of the dropped character.
    quests = Quest.objects.filter(character__in=[keep, drop])
    seen = set()
    for quest in (q for status in PROGRESS for q in quests.filter(status=status, skill=None)):
        if source_key(quest) in seen:
            quest.delete()
        seen.add(source_key(quest))
    for quest in quests.filter(character=drop).exclude(skill=None):
        _reseed(quest, keep, drop)


def _reseed(quest: Quest, keep: Node, drop: Node) -> None:
    """Give a skill's quest the id of the kept character's hook, which would otherwise reopen."""
    if (skill := quest.skill) is None:
        return
    for seed in ((skill.origin_id, count) for count in range(skill.revisions.count() + 1)):
        if quest.seed == seed_of(drop.pk, Quest.Kind.SKILL, seed):
            old, quest.seed = quest.pk, seed_of(keep.pk, Quest.Kind.SKILL, seed)
            quest.pk = uuid.uuid5(quest.simulation_id, quest.seed)
            quest.save()
            fold_rows(Quest, {old: quest.pk})
