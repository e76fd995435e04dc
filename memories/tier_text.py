"""Words a memory for each tier. Aging, a move by hand and a story all use this."""

import unicodedata
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from analysis import significance
from analysis.blur import blur
from analysis.compression import CORE, GIST, compress
from analysis.significance import Episode, MemoryText
from analysis.text.language import Language
from analysis.text.names import without_names
from memories.analyses import StoredText, language_of
from memories.attribution import split_speech
from memories.constants import Tier
from memories.models import Remembrance
from worlds.directory import Directory
from worlds.models import Node


class Reworder:
    """Words memories during one write, and caches the work that their holders share."""

    def __init__(self, directory: Directory) -> None:
        self.directory = directory
        self.language = directory.simulation.world.language
        self._passages: dict[str, tuple[MemoryText, set[Node]]] = {}
        self._gists: dict[tuple[str, UUID | None, Tier, bool], str] = {}
        self._languages: dict[tuple[UUID, str], Language] = {}

    def entering(
        self, memory: Remembrance, tier: Tier, involved: Sequence[Node] | None = None
    ) -> dict[str, Any]:
        """Return the fields that change when a memory reaches a tier. The author's words stay."""
        derived = self.meaning(memory, tier, involved)
        missing = {name: value for name, value in derived.items() if not getattr(memory, name)}
        return {"tier": tier.value, "gist": self._gist(memory, tier), **missing}

    def meaning(
        self, memory: Remembrance, tier: Tier, involved: Sequence[Node] | None = None
    ) -> dict[str, Any]:
        if tier is Tier.SHORT:
            return {}
        episode = self._episode(memory, involved)
        derived: dict[str, Any] = {"context": significance.why_it_mattered(episode)}
        if tier is Tier.LONG:
            appraisal = memory.appraisal
            derived["category"] = significance.category(episode, appraisal.get("category")).value
            derived["triggers"] = significance.triggers(episode, appraisal.get("triggers", ()))
            is_chosen = not set(memory.triggers) <= set(derived["triggers"])
            chosen = [self.directory.spell_out(t) for t in memory.triggers if is_chosen]
            kind = memory.category or derived["category"]
            if "effects" in appraisal and not chosen and kind == appraisal.get("category", kind):
                derived["effects"] = appraisal["effects"]
            else:
                derived["effects"] = significance.effects(episode, kind, chosen)
        return derived

    def subjects_of(self, memory: Remembrance) -> set[UUID]:
        """Return whom a memory is about. For all other holders it is worded alike."""
        return {node.pk for node in (*memory.involved, *self._passage(memory)[1])}

    def reach(self, memory: Remembrance) -> tuple[list[str], str]:
        """Return a memory's triggers and effects, or those that it will have once long-term."""
        if memory.tier == Tier.LONG:
            return memory.triggers, memory.effects
        long_term = self.meaning(memory, Tier.LONG)
        return memory.triggers or long_term["triggers"], memory.effects or long_term["effects"]

    def blurred(self, memory: Remembrance) -> dict[str, Any]:
        """Return the fields that change when only the gist is taken in, if any do."""
        prefix, words = self._split_speech(memory)
        words = unicodedata.normalize("NFC", words).strip()
        if (
            left := blur(words, self._language_of(memory), self._subjects_in, memory.rating)
        ) == words:
            return {}
        named_in = self.directory.names.things_in
        gone = set(named_in(words)) - set(named_in(prefix + left))
        return {"wording": prefix + left, "unnamed": sorted(node.pk.hex for node in gone)}

    def _subjects_in(self, text: str) -> list[tuple[int, int]]:
        mentions = self.directory.names.mentions(text)
        return [(start, end) for node, start, end in mentions if node.kind != Node.Kind.PLACE]

    def _gist(self, memory: Remembrance, tier: Tier) -> str:
        if tier is Tier.SHORT:
            return ""
        if "gist" in memory.appraisal:
            return self._split_speech(memory)[0] + str(memory.appraisal["gist"])
        key = (memory.text, memory.atom.speaker_id, tier, bool(memory.atom.rating))
        if key not in self._gists:
            prefix, words = self._split_speech(memory)
            share = GIST if tier is Tier.MEDIUM else CORE
            lang = self._language_of(memory)
            kept = compress(words, lang, share, self.directory.names.things_in, memory.rating)
            self._gists[key] = prefix + kept if len(kept) < len(words.strip()) else ""
        return self._gists[key]

    def _split_speech(self, memory: Remembrance) -> tuple[str, str]:
        speaker = self._node(memory.atom.speaker_id)
        return split_speech(memory.text, speaker.title if speaker else None)

    def _language_of(self, memory: Remembrance) -> Language:
        if (key := (memory.atom_id, memory.text)) not in self._languages:
            stored = StoredText.of(memory.atom, memory.text)
            self._languages[key] = language_of(stored, self.directory)
        return self._languages[key]

    def _node(self, node_id: UUID | None) -> Node | None:
        return self.directory.nodes.get(node_id) if node_id else None

    def _episode(self, memory: Remembrance, involved: Sequence[Node] | None) -> Episode:
        passage, named = self._passage(memory)
        place = self._node(memory.atom.place_id)
        place = None if place and place.pk.hex in memory.unnamed else place
        about = {*(memory.involved if involved is None else involved), *named}
        others = sorted((n for n in about if n.pk != memory.character_id), key=lambda n: n.slug)
        return Episode(
            passage,
            memory.rating,
            tags=memory.tags,
            people=[node.title for node in others if node.is_character],
            place=place.title if place else "",
            handles=[node.handle for node in [*others, place] if node],
            emotional_weight=memory.emotional_weight,
            objects=[node.title for node in others if node.is_object],
        )

    def _passage(self, memory: Remembrance) -> tuple[MemoryText, set[Node]]:
        if (words := self._split_speech(memory)[1]) not in self._passages:
            text = unicodedata.normalize("NFC", words)
            mentions = self.directory.names.mentions(text)
            lang = self._language_of(memory)
            named = {node for node, *_span in mentions if node.kind != Node.Kind.PLACE}
            self._passages[words] = (MemoryText(without_names(text, mentions), lang), named)
        return self._passages[words]
