"""Finds the skills that story entries show in use. The caller holds the lock."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.db.models import Q

from analysis.skills.usage import OTHER, SELF, SkillCues, shows_use
from analysis.text.language_detection import detect
from analysis.text.names import replace_mentions
from core.batches import in_batches
from memories.models import MemoryAtom
from skills.models import Practice, Revision, Skill
from worlds.directory import Directory
from worlds.models import EventType, Node, Turn

SECOND_HAND = (EventType.TOLD, EventType.DREAMED)


class SkillDetector:
    def __init__(self, directory: Directory, retconned: Turn | None = None) -> None:
        """Load the skills. A retconned entry gets those that existed then or that it showed."""
        self.directory = directory
        self.skills = defaultdict(list)
        rows = directory.simulation.skills.all()
        skills = rows.filter(is_removed=False)
        if retconned:
            shown = Q(pk__in=retconned.practices.values("skill"))
            earlier = Q(sequence__lt=retconned.sequence)
            removed = Revision.objects.filter(earlier, before__has_key="is_removed")
            gone = Q(pk__in=removed.exclude(skill=None).values("skill"))
            skills = rows.filter((earlier & ~gone) | shown)
        for skill in skills:
            self.skills[skill.character_id].append(skill)
        self._signs: dict[tuple[Skill, str], SkillCues] = {}

    def read(self, entries: Sequence[tuple[Turn, Sequence[Node]]]) -> None:
        """Replace the recorded skill uses of these entries, each given with its witnesses."""
        if not self.skills:
            return
        for some in in_batches(entries):
            turns = [turn for turn, _witnesses in some]
            Practice.objects.filter(turn__in=turns).delete()
            atoms = MemoryAtom.objects.filter(event__turn__in=turns)
            atom_of = dict(atoms.values_list("event__turn", "pk"))
            Practice.objects.bulk_create(
                Practice(
                    skill=skill,
                    kind=Practice.Kind.USE,
                    turn=turn,
                    atom_id=atom_of.get(turn.pk),
                    sequence=turn.sequence,
                    story_time=turn.story_time,
                )
                for turn, witnesses in some
                for skill in self._used_in(turn, witnesses)
            )

    def _used_in(self, turn: Turn, witnesses: Sequence[Node]) -> Iterator[Skill]:
        skilled = [witness for witness in witnesses if witness.pk in self.skills]
        is_no_deed = turn.type == Turn.Type.NOTE or turn.event_type in SECOND_HAND
        if not skilled or is_no_deed or turn.is_set_aside:
            return
        body = unicodedata.normalize("NFC", turn.body)
        lang = detect(self.directory.spell_out(body), self.directory.simulation.world.language)
        people = [m for m in self.directory.names.mentions(body) if m.thing.is_character]
        for witness in skilled:
            is_speaker = witness == turn.speaker
            if turn.type == Turn.Type.DIALOG and not is_speaker:
                continue  # Being talked about is not using a skill.
            roles = {mention.thing: OTHER for mention in people} | {witness: SELF}
            text = replace_mentions(body, people, roles.__getitem__)
            for skill in self.skills[witness.pk]:
                if (skill, lang.code) not in self._signs:
                    self._signs[skill, lang.code] = SkillCues(skill.names, lang)
                if shows_use(text, self._signs[skill, lang.code], is_speaker=is_speaker):
                    yield skill
