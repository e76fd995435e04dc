"""Turns a story entry into its witnesses' memories."""

import unicodedata
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from analysis import Analysis, Passage, analyse
from analysis.meaning.rating import Rating
from analysis.text.names import Mention
from analysis.text.particulars import find_setting, keywords
from core.batches import in_batches
from core.bulk_writes import add_each, insert_each
from memories import analyses, ratings
from memories.aging import entry_tier
from memories.attribution import speech
from memories.changes import Changes, assign, forgotten
from memories.constants import Tier
from memories.dispositions import DEFAULT_DISPOSITION
from memories.hearsay import RETOLD, Hearsay, hearsay_in
from memories.models import Event, MemoryAtom, Remembrance
from memories.services.embeddings import LARGE_BATCH, embed_ahead
from memories.tier_text import Reworder
from memories.traits import ENHANCED_BONUS, Trait, Traits, blacks_out, is_good, mark
from worlds.directory import Directory
from worlds.models import EventType, Node, Turn
from worlds.turns import WrittenTurn

CONFIDENCE: dict[str, float] = {
    EventType.EXPERIENCED: 1.0,
    EventType.OBSERVED: 0.9,
    EventType.TOLD: 0.6,
    EventType.DREAMED: 0.3,
}


@dataclass(frozen=True)
class Impression:
    """What an entry leaves behind, the same for all who were there."""

    turn: Turn
    atom_fields: dict[str, Any]
    involved: list[Node]
    rating: Rating | None  # The local model may not have read it yet.
    hearsay: Hearsay | None = None

    def with_judgements_of(self, atom: MemoryAtom) -> "Impression":
        """Return a copy with what the models have made of an atom whose words are unchanged."""
        rating, involved, appraisal = ratings.stored(atom), self.involved, atom.appraisal
        if "importance" in appraisal:
            weights = {name: appraisal[name] for name in ("importance", "emotional_weight")}
            taking_part = self.turn.witnesses.filter(slug__in=appraisal["participants"])
            involved = list(dict.fromkeys([*involved, *taking_part]))
            rating = replace(rating or Rating(), **weights)
        # Its statements are looked for again, as names or listeners may have changed.
        unread = max(atom.unread, MemoryAtom.Unread.STATEMENTS * ratings.is_by_model(atom))
        fields = self.atom_fields | {"rating": atom.rating, "unread": unread}
        if self.atom_fields["summary"] == atom.summary:  # It counts until it is read again.
            fields["conduct"] = atom.conduct
        return replace(self, atom_fields=fields, rating=rating, involved=involved)

    @property
    def values(self) -> Rating:
        """Return what a memory begins with. The author's importance outranks any model's."""
        if (stated := self.turn.importance) is None:
            return self.rating or Rating()
        return replace(self.rating or Rating(emotional_weight=stated), importance=stated)


def impressions_of(turns: Sequence[Turn], directory: Directory) -> list[Impression]:
    passages = [Passage(t.body, t.speaker_id, t.type == Turn.Type.DIALOG) for t in turns]
    analysed = zip(turns, analyse(passages, directory), strict=True)
    return [_impression(turn, analysis, directory) for turn, analysis in analysed]


def _impression(turn: Turn, analysis: Analysis, directory: Directory) -> Impression:
    body, lang = unicodedata.normalize("NFC", turn.body), analysis.lang
    mentions = [Mention(directory.nodes[pk], start, end) for pk, start, end in analysis.mentions]
    places = [mention for mention in mentions if mention.thing.kind == Node.Kind.PLACE]
    named = find_setting(body, places, lang)
    # To speak of a place is not to be there, but a narrator can move the scene.
    place = (turn.place or named) if turn.type == Turn.Type.DIALOG else (named or turn.place)
    speaker = turn.speaker if analysis.speaker else None
    about = [node for node, *_span in mentions if node.kind != Node.Kind.PLACE]
    speaker_name = speaker.title if speaker else turn.former_speaker
    if turn.type == Turn.Type.DIALOG and not speaker_name:
        speaker_name = lang.phrases["someone"]
    summary = speech(speaker_name, turn.body, lang.code) if speaker_name else turn.body
    # The name of a speaker who is no node cannot be told from the words, so it is read with them.
    has_no_node = speaker_name and not speaker
    [stored] = analyse([Passage(summary)], directory) if has_no_node else [analysis]
    rating = ratings.at_hand(turn.body, directory.language)
    atom_fields = {
        "summary": summary,
        "keywords": keywords(directory.spell_out(body), lang),
        "speaker": speaker,
        "place": place or (places[0].thing if places else None),
        **analyses.fields_for(stored),
        **ratings.fields_for(rating, of_entry=True),
    }
    involved = list(dict.fromkeys([speaker, *about] if speaker else about))
    hearsay = hearsay_in(turn) if turn.event_type == EventType.TOLD else None
    return Impression(turn, atom_fields, involved, rating, hearsay)


def form_memories(written: Sequence[WrittenTurn], changes: Changes) -> list[Remembrance]:
    """Store an event and an atom for each entry, and return an unsaved remembrance per witness."""
    narrators = changes.directory.narrators
    witnessed = [e for e in written if e.turn.makes_memory and (e.witnesses or narrators)]
    impressions: list[Impression] = []
    for batch in in_batches(witnessed, LARGE_BATCH):
        read = impressions_of([entry.turn for entry in batch], changes.directory)
        embed_ahead([each.atom_fields["summary"] for each in read], changes.directory)
        impressions += read
    atoms = store_atoms(impressions)
    return [
        memory
        for entry, impression, atom in zip(witnessed, impressions, atoms, strict=True)
        for memory in _remembrances_of(impression, atom, entry.witnesses, changes)
    ]


def _remembrances_of(
    impression: Impression, atom: MemoryAtom, witnesses: Sequence[Node], changes: Changes
) -> Iterator[Remembrance]:
    """Yield a memory for each witness and narrator. Bystanders without traits get copies."""
    turn, present = impression.turn, {witness.pk for witness in witnesses}
    pattern = None
    subjects = {turn.speaker_id, *(node.pk for node in impression.involved)}
    for who in dict.fromkeys([*witnesses, *changes.directory.narrators]):
        has_traits = changes.dispositions.during(who.pk, turn.sequence) is not DEFAULT_DISPOSITION
        is_bystander = who.pk in present and who.pk not in subjects and not has_traits
        if is_bystander and pattern:
            memory = copy(pattern)
            memory.character = who
        else:
            via_narrator = who.pk not in present
            memory = remembrance_of(impression, atom, who, changes, via_narrator=via_narrator)
        pattern = memory if is_bystander else pattern
        yield memory


def store_atoms(impressions: Sequence[Impression]) -> list[MemoryAtom]:
    events = Event.objects.bulk_create(
        Event(
            simulation=turn.simulation,
            turn=turn,
            sequence=turn.sequence,
            story_time=turn.story_time,
            text=turn.body,
        )
        for turn in (impression.turn for impression in impressions)
    )
    atoms = [
        MemoryAtom(simulation=event.simulation, event=event, **impression.atom_fields)
        for event, impression in zip(events, impressions, strict=True)
    ]
    insert_each(MemoryAtom, atoms)
    for atom, impression in zip(atoms, impressions, strict=True):
        atom.about = impression.involved
    add_each(MemoryAtom, "involved", [(atom, node) for atom in atoms for node in atom.about])
    return atoms


def remembrance_of(
    impression: Impression,
    atom: MemoryAtom,
    witness: Node,
    changes: Changes,
    *,
    via_narrator: bool = False,
) -> Remembrance:
    """Return a witness's unsaved memory, as it is at the moment of the entry."""
    turn, rating = impression.turn, impression.values
    traits = changes.dispositions.during(witness.pk, turn.sequence).traits
    event_type = _event_type_for(impression, witness)
    memory = Remembrance(
        simulation=turn.simulation,
        character=witness,
        atom=atom,
        turn=turn,
        sequence=turn.sequence,
        learned_at=turn.story_time,
        told_by=turn.speaker if event_type == EventType.TOLD else None,
        via_narrator=via_narrator,
        is_set_aside=turn.is_set_aside,
        tags=rating.tags(turn.body),
        is_unrated=impression.rating is None and turn.importance is None,
        **initial_values(event_type, rating.importance, rating.emotional_weight),
    )
    if impression.hearsay:
        _apply_hearsay(memory, impression.hearsay, turn.importance)
    tier = _apply_traits(memory, rating, traits, changes.reworder)
    involved = [node for node in impression.involved if node.pk.hex not in memory.unnamed]
    assign(memory, changes.reworder.entering(memory, tier, involved))
    return memory


def _apply_hearsay(memory: Remembrance, hearsay: Hearsay, stated: int | None) -> None:
    """Give a told memory the teller's importance, and less confidence with each retelling."""
    importance = max(hearsay.importance, 1 if hearsay.is_verbatim else memory.importance)
    assign(memory, initial_values(memory.event_type, stated or importance, memory.emotional_weight))
    if memory.event_type == EventType.TOLD:
        memory.confidence = min(memory.confidence, round(RETOLD * hearsay.confidence, 2))
    if hearsay.is_lie and (memory.event_type != EventType.TOLD or memory.via_narrator):
        memory.stance = Remembrance.Stance.DENY


def _apply_traits(memory: Remembrance, rating: Rating, traits: Traits, reworder: Reworder) -> Tier:
    """Let the witness's traits act on a new memory, and return the tier that it begins in."""
    state = traits.state_causing(Trait.BLACKOUT)
    if state and blacks_out(memory.character.slug, memory.sequence, rating):
        assign(memory, forgotten(Remembrance.Reason.TRAIT))
        memory.marks.append(mark(Trait.BLACKOUT, state))
        return entry_tier(memory.importance)
    state = traits.state_causing(Trait.ENHANCED)
    if state and is_good(rating) and memory.importance < 10:
        importance = min(10, memory.importance + ENHANCED_BONUS)
        weightier = initial_values(memory.event_type, importance, memory.emotional_weight)
        assign(memory, weightier | {"confidence": memory.confidence, "stance": memory.stance})
        memory.marks.append(mark(Trait.ENHANCED, state))
    lose_details(memory, traits, reworder)
    tier = entry_tier(memory.importance)
    topic = traits.shunned_topic(memory.text, memory.tags, rating, reworder.language)
    if topic and tier is not Tier.SHORT:
        memory.marks.append(mark(Trait.SELECTIVE, topic))
        return Tier.SHORT  # Topics are forgotten only on leaving this tier.
    return tier


def lose_details(memory: Remembrance, traits: Traits, reworder: Reworder) -> None:
    state = traits.state_causing(Trait.DETAIL_LOSS)
    if state and (blurred := reworder.blurred(memory)):
        assign(memory, blurred)
        memory.marks.append(mark(Trait.DETAIL_LOSS, state))


def initial_values(event_type: str, importance: int, emotional_weight: int) -> dict[str, Any]:
    """Return the field values that say how firmly a new memory is held."""
    stances = Remembrance.Stance
    return {
        "event_type": event_type,
        "importance": importance,
        "emotional_weight": emotional_weight,
        "confidence": CONFIDENCE.get(event_type, 1.0),
        "salience": (importance + emotional_weight) / 20,
        "behavioral_relevance": importance / 10,
        "stance": stances.BELIEVE if event_type == EventType.TOLD else stances.REMEMBER,
    }


def _event_type_for(impression: Impression, witness: Node) -> str:
    turn = impression.turn
    if witness == turn.speaker and turn.event_type in ("", EventType.TOLD):
        return EventType.EXPERIENCED
    if turn.event_type:
        return turn.event_type
    lived_it = turn.type == Turn.Type.NARRATION and witness in impression.involved
    return EventType.EXPERIENCED if lived_it else EventType.OBSERVED
