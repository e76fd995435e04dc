"""Puts a quest into words, in its world's language, and cites what it is drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import UUID

from django.utils.text import Truncator

from analysis.meaning.labels import OBLIGATIONS
from analysis.text.language import language, lexicon
from analysis.text.sentences import one_line, sentences
from analysis.text.words import digest
from characters.models import Quest, QuestWording
from claims import beliefs
from memories.attribution import split_speech
from memories.knowledge import Viewpoint
from memories.models import Remembrance
from worlds.directory import Directory
from worlds.moments import LATEST, Moment

MAX_QUOTE_LENGTH = 240
MAX_EVIDENCE = 4
Kind = Quest.Kind


class QuestSource(NamedTuple):
    kind: str  # This is "memory", "claim", "skill" or "secret".
    id: UUID
    text: str
    url: str


@dataclass(frozen=True)
class QuestDescription:
    quest: Quest
    title: str
    hook: str
    sources: list[QuestSource]
    wording: QuestWording | None = None  # The model's attempt is here even if it failed.

    @property
    def basis(self) -> str:
        return digest(self.title, self.hook)

    @property
    def model(self) -> str:
        return self.wording.model if self.wording and self.wording.hook else ""

    @property
    def shown(self) -> "QuestDescription | QuestWording":
        return self.wording if self.wording and self.model else self


class QuestDescriber:
    def __init__(self, directory: Directory, moment: Moment = LATEST) -> None:
        self.moment = moment
        self.directory = directory
        code = directory.simulation.world.language
        self.lang, self.phrases = language(code), lexicon("characters.quests", code)

    def describe(self, quests: Sequence[Quest]) -> list[QuestDescription]:
        """Describe the quests, which must all belong to one character."""
        if not quests:
            return []
        rows = beliefs.claims_of(Viewpoint(quests[0].character, quests[0].simulation, self.moment))
        cited = beliefs.load(rows.filter(pk__in=[c.pk for quest in quests for c in quest.claims]))
        evidence = {b.claim.pk: [*b.memories_against, *b.memories_for] for b in cited}
        stored = quests[0].simulation.pitches.filter(seed__in=[quest.seed for quest in quests])
        by_basis = {(wording.seed, wording.basis): wording for wording in stored}
        described = (self._describe(quest, evidence) for quest in quests)
        return [replace(d, wording=by_basis.get((d.quest.seed, d.basis))) for d in described]

    def outcome(self, quest: Quest) -> str:
        """Return the text of the completion memory. It quotes no source, as that may be erased."""
        return str(self.phrases[self._variant(quest)]["done"].format(**self._facts(quest)))

    def _describe(self, quest: Quest, evidence: dict[UUID, list[Remembrance]]) -> QuestDescription:
        phrases, facts = self.phrases[self._variant(quest)], self._facts(quest)
        if any(memory.is_forgotten for memory in quest.memories):
            phrases = self.phrases["forgotten"]
        url, who = quest.simulation.url, quest.character.slug
        grounds = [m for claim in quest.claims for m in evidence[claim.pk][:MAX_EVIDENCE]]
        sources = [
            QuestSource("claim", c.pk, c.statement, url("belief", who, c.pk)) for c in quest.claims
        ]
        sources += [
            QuestSource("memory", m.atom_id, m.content, url("memory", who, m.atom_id))
            for m in dict.fromkeys([*quest.memories, *grounds])
            if not m.is_forgotten
        ]
        if (skill := quest.skill) and not skill.is_removed:
            sources.append(QuestSource("skill", skill.pk, skill.name, url("skill", who, skill.pk)))
        if secret := quest.secret:
            sources.append(
                QuestSource("secret", secret.pk, secret.text, url("plot-secret", secret.pk))
            )
        title, hook = phrases["title"].format(**facts), phrases["hook"].format(**facts)
        return QuestDescription(quest, title, hook, sources)

    def _variant(self, quest: Quest) -> str:
        if quest.kind in (Kind.WRITTEN, Kind.MISTAKE):
            return quest.kind
        if quest.kind == Kind.PROMISE:
            return "promised" if quest.claim else Kind.PROMISE
        if quest.secret:
            return "leak"
        if quest.kind == Kind.CONFLICT and quest.memory:
            return "memories"
        if len({claim.normalized_statement for claim in quest.claims}) == 1:
            return Kind.DOUBT  # This includes a statement that is both accepted and rejected.
        is_completed = quest.status == Quest.Status.COMPLETED
        is_clear = quest.skill and (is_completed or not quest.skill.blocked_by)
        return "unblocked" if is_clear else quest.kind

    def _facts(self, quest: Quest) -> dict[str, Any]:
        facts = {"name": quest.character.title, "title": quest.title, "own": quest.text}
        texts = [claim.statement for claim in quest.claims]
        texts = texts or [self._telling_words(memory, quest.kind) for memory in quest.memories]
        texts = texts or ([quest.secret.text] if quest.secret else [])
        facts |= dict(zip(("text", "rival"), map(self._quoted, texts), strict=False))
        if quest.claim:
            facts["subject"] = quest.claim.subject.title
        if quest.skill:
            facts |= {"skill": quest.skill.name, "blocker": self._quoted(quest.skill.blocked_by)}
        if quest.memory:
            facts |= self._setting(quest.memory)
        return facts

    def _telling_words(self, memory: Remembrance, kind: str) -> str:
        """Return the promise that a memory holds, or else its weightiest sentences, whole."""
        if kind == Kind.PROMISE:
            own = memory.atom.statements.filter(topic__in=OBLIGATIONS, subject=memory.character_id)
            kept = (
                s.text
                for s in own.order_by("-confidence")
                if not memory.wording or s.quote in memory.wording
            )
            if promise := next(kept, None):
                return promise
        speaker = self.directory.nodes.get(memory.atom.speaker_id)  # type: ignore[arg-type]
        prefix, words = split_speech(memory.full_text, speaker.title if speaker else None)
        first, *rest = sentences(
            words if len(words) <= MAX_QUOTE_LENGTH else memory.rating.weightiest(words)
        ) or [""]
        longer = accumulate(rest, initial=first)
        return prefix + max(
            (text for text in longer if len(text) <= MAX_QUOTE_LENGTH), key=len, default=first
        )

    def _setting(self, memory: Remembrance) -> dict[str, str]:
        place = self.directory.nodes.get(memory.atom.place_id)  # type: ignore[arg-type]
        is_placed = place and place.pk.hex not in memory.unnamed
        return {"where": self.phrases["where"].format(place) if is_placed else ""}

    def _quoted(self, text: str) -> str:
        shortened = Truncator(one_line(self.directory.spell_out(text))).chars(2 * MAX_QUOTE_LENGTH)
        return str(self.lang.phrases["quoted"].format(shortened))
