"""Works out where each character stands to a secret, from the ways in which it reached them."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from analysis.meaning.disclosure import Disclosure
from claims.beliefs import Belief
from memories.models import MemoryAtom, Remembrance
from stories.models import Awareness, Secret, StatedAwareness
from worlds.models import EventType, Node

REJECTING = (Remembrance.Stance.DOUBT, Remembrance.Stance.DENY, Remembrance.Stance.MISTAKE)
STANDINGS = {
    Disclosure.REVEALS: Awareness.KNOWS,
    Disclosure.HINTS: Awareness.SUSPECTS,
    Disclosure.DENIES: Awareness.OTHERWISE,
}


class How(StrEnum):
    EXPERIENCED = "experienced"
    SAW = "saw"
    SAID = "said"
    HEARD = "heard"  # It was said in their presence.
    TOLD = "told"
    DREAMED = "dreamed"
    STANDING = "standing_knowledge"


class When(NamedTuple):
    turn: int
    time: int


END = When(2**62, 2**63)


class Stand(NamedTuple):
    """Where someone stands from a moment on, by a belief, the author's word or a passage."""

    since: When
    standing: Awareness
    ground: Belief | StatedAwareness | MemoryAtom


@dataclass
class Link:
    """One way in which the secret, or another version of it, reached a character."""

    memory: Remembrance
    source: Node | None
    kind: Disclosure
    # Each pair says whether the memory is forgotten from that time on.
    lapses: list[tuple[When, bool]] = field(default_factory=list)

    @property
    def since(self) -> When:
        return When(self.memory.sequence, self.memory.learned_at)

    @property
    def is_false(self) -> bool:
        return self.kind is Disclosure.DENIES

    @property
    def standing(self) -> Awareness:
        is_rejected = self.kind is Disclosure.REVEALS and self.memory.stance in REJECTING
        return Awareness.OTHERWISE if is_rejected else STANDINGS[self.kind]

    @property
    def how(self) -> How:
        memory = self.memory
        if memory.is_standing:
            return How.STANDING
        if memory.event_type in (EventType.TOLD, EventType.DREAMED):
            return How(memory.event_type)
        if memory.atom.speaker_id:
            return How.HEARD if self.source else How.SAID
        return How.SAW if memory.event_type == EventType.OBSERVED else How.EXPERIENCED

    def is_held(self, when: When) -> bool:
        states = [is_forgotten for since, is_forgotten in self.lapses if since <= when]
        return self.since <= when and not (states and states[-1])


@dataclass
class Knower:
    character: Node | None  # None stands for the reader.
    links: list[Link] = field(default_factory=list)
    beliefs: list[Stand] = field(default_factory=list)
    stated: list[Stand] = field(default_factory=list)
    read: list[Stand] = field(default_factory=list)  # Only the reader has these.

    @property
    def first(self) -> Link | None:
        """Return the earliest link, preferring a true one that is still held, then any true one."""
        true = [link for link in self.links if link.kind is Disclosure.REVEALS]
        held = [link for link in true if link.is_held(END)]
        return next(iter(held or true or self.links), None)

    @property
    def standing(self) -> Awareness:
        return self.standing_at(END)

    @property
    def changes(self) -> list[When]:
        """Return the times at which their standing changed."""
        events = [stand.since for stand in (*self.beliefs, *self.stated, *self.read)]
        events += [link.since for link in self.links]
        events += [when for link in self.links for when, _state in link.lapses]
        found, last = [], Awareness.UNAWARE
        for when in sorted(events):
            if (now := self.standing_at(when)) is not last:
                found.append(when)
                last = now
        return found

    @property
    def since(self) -> When | None:
        return max(self.changes, default=None)

    @property
    def forgotten(self) -> When | None:
        return self.since if self.standing is Awareness.FORGOTTEN else None

    @property
    def other_versions(self) -> list[str]:
        heard = [link.memory.content for link in self.links if link.is_false and link.is_held(END)]
        against = (each.ground for each in self.beliefs if each.standing is Awareness.OTHERWISE)
        held = (belief.claim for belief in against if isinstance(belief, Belief))
        return [*heard, *(f"{claim.get_stance_display()}: {claim.statement}" for claim in held)]

    def by(self, time: int) -> "Knower":
        """Leave out what reached them after this story time, as a flashback must."""
        return replace(
            self,
            links=[link for link in self.links if link.since.time <= time],
            beliefs=[stand for stand in self.beliefs if stand.since.time <= time],
        )

    def standing_at(self, when: When) -> Awareness:
        """The author's word outranks all that came before it, and a belief outranks a memory.

        Whoever has learned the truth is not misled by a lie. Short of that, the latest counts.
        """
        stated = [each for each in self.stated if each.since <= when][-1:]
        start = stated[0].since.turn if stated else -1
        if beliefs := [b for b in self.beliefs if start < b.since.turn and b.since <= when]:
            return max(beliefs, key=lambda each: each.since).standing
        links = [link for link in self.links if start < link.since.turn and link.since <= when]
        read = [each for each in self.read if start < each.since.turn and each.since <= when]
        standings = [each.standing for each in (*stated, *read)]
        standings += [link.standing for link in links if link.is_held(when)]
        if Awareness.KNOWS in standings:
            return Awareness.KNOWS
        if standings and standings[-1] is not Awareness.UNAWARE:
            return standings[-1]
        knew = any(link.kind is Disclosure.REVEALS for link in links)
        return Awareness.FORGOTTEN if knew else Awareness.UNAWARE


@dataclass(frozen=True)
class Spread:
    subject: Secret | MemoryAtom
    knowers: list[Knower]  # This lists every character, in the order in which they learned it.
    reader: Knower

    @property
    def text(self) -> str:
        return self.subject.text if isinstance(self.subject, Secret) else self.subject.summary

    @property
    def known_by(self) -> list[Node]:
        knowing = (each.character for each in self.knowers if each.standing is Awareness.KNOWS)
        return sorted(filter(None, knowing), key=lambda node: node.title)

    @property
    def links(self) -> list[Link]:
        """Return all links in order of time. Within an entry, the speaker comes first."""
        links = (link for knower in self.knowers for link in knower.links)
        return sorted(links, key=lambda link: (link.since, link.source is not None))

    @property
    def moments(self) -> list[When]:
        """Return the times at which someone's standing changed."""
        return sorted({when for knower in (*self.knowers, self.reader) for when in knower.changes})
