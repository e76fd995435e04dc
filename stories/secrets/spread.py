"""Traces how a secret has spread: who learned it and how, who forgot it, and who has it wrong."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple
from uuid import UUID

from analysis import overlap
from analysis.overlap import SentenceTerms, term_for, weight
from claims import beliefs
from claims.beliefs import Belief
from claims.models import Audit
from claims.stances import leaning
from core.errors import NotFound
from memories.analyses import StoredText
from memories.constants import MemoryState
from memories.knowledge import as_of, earlier_values, transitions_until
from memories.models import MemoryAtom, Remembrance, Telling
from memories.recall.statement_index import stated_in, statement_index_of, words_in
from worlds.directory import Directory
from worlds.models import EventType, Node
from worlds.moments import Moment

MAX_VERSIONS = 200
REJECTING = (Remembrance.Stance.DOUBT, Remembrance.Stance.DENY, Remembrance.Stance.MISTAKE)

Versions = dict[UUID, bool]  # This maps each memory's id to whether that version is false.


class Awareness(StrEnum):
    KNOWS = "knows"
    OTHERWISE = "believes_otherwise"
    FORGOTTEN = "forgotten"
    UNAWARE = "unaware"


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


@dataclass
class Link:
    """One way in which the secret, or another version of it, reached a character."""

    memory: Remembrance
    source: Node | None
    is_false: bool
    # Each pair says whether the memory is forgotten from that time on.
    lapses: list[tuple[When, bool]] = field(default_factory=list)

    @property
    def since(self) -> When:
        return When(self.memory.sequence, self.memory.learned_at)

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
    character: Node
    links: list[Link] = field(default_factory=list)
    dissent: list[tuple[When, Belief]] = field(default_factory=list)

    @property
    def first(self) -> Link | None:
        """Return the earliest link, preferring a true one that is still held, then any true one."""
        true = [link for link in self.links if not link.is_false]
        held = [link for link in true if link.is_held(END)]
        return next(iter(held or true or self.links), None)

    @property
    def standing(self) -> Awareness:
        return self.standing_at(END)

    @property
    def forgotten(self) -> When | None:
        lapses = [link.lapses[-1][0] for link in self.links if link.lapses and not link.is_false]
        return max(lapses) if self.standing is Awareness.FORGOTTEN else None

    @property
    def other_versions(self) -> list[str]:
        heard = [link.memory.content for link in self.links if link.is_false and link.is_held(END)]
        held = (belief.claim for _when, belief in self.dissent)
        return [*heard, *(f"{claim.get_stance_display()}: {claim.statement}" for claim in held)]

    def standing_at(self, when: When) -> Awareness:
        held = [link for link in self.links if link.is_held(when)]
        true = [link for link in held if not link.is_false]
        accepts = any(link.memory.stance not in REJECTING for link in true)
        if any(since <= when for since, _belief in self.dissent) or (held and not accepts):
            return Awareness.OTHERWISE
        if held:
            return Awareness.KNOWS
        knew = any(link.since <= when and not link.is_false for link in self.links)
        return Awareness.FORGOTTEN if knew else Awareness.UNAWARE


END = When(2**62, 0)


@dataclass(frozen=True)
class Spread:
    atom: MemoryAtom
    knowers: list[Knower]  # This lists every character, in the order in which they learned it.

    @property
    def links(self) -> list[Link]:
        """Return all links in order of time. Within an entry, the speaker comes first."""
        links = (link for knower in self.knowers for link in knower.links)
        return sorted(links, key=lambda link: (link.since, link.source is not None))

    @property
    def moments(self) -> list[When]:
        """Return the times at which someone's awareness of the secret changed."""
        found = set()
        for knower in self.knowers:
            events = [link.since for link in knower.links] + [when for when, _b in knower.dissent]
            events += [when for link in knower.links for when, _state in link.lapses]
            last = Awareness.UNAWARE
            for when in sorted(events):
                if (now := knower.standing_at(when)) is not last:
                    found.add(when)
                    last = now
        return sorted(found)


def spread_of(atom: MemoryAtom, directory: Directory, moment: Moment, query: str = "") -> Spread:
    """Trace a memory's spread. If it has several sentences, `query` picks which are meant."""
    held = as_of(directory.simulation.remembrances.filter(via_narrator=False), moment)
    if not held.filter(atom=atom).exists():
        raise NotFound
    atom = _original_atom(atom)
    secret = _sentences(atom, query, directory)
    versions = _versions(atom, secret, directory)
    knowers = {node.pk: Knower(node) for node in directory.of_kind(Node.Kind.CHARACTER)}
    for link in _links(held.filter(atom__in=versions), versions, secret, directory, moment):
        knowers[link.memory.character_id].links.append(link)
    for belief in _dissenting_beliefs(versions, secret, directory, moment):
        knowers[belief.claim.observer_id].dissent.append((_held_since(belief, moment), belief))
    people = (k for k in knowers.values() if k.links or not k.character.is_narrator)
    return Spread(atom, sorted(people, key=lambda k: min((e.since for e in k.links), default=END)))


def _original_atom(atom: MemoryAtom) -> MemoryAtom:
    """Follow retellings and lies back to the memory that they began with."""
    tellings = Telling.objects.filter(source__isnull=False).select_related("source__atom__event")
    while telling := tellings.filter(turn__events=atom.event_id).first():
        atom = telling.source.atom  # type: ignore[union-attr]
    return atom


def _sentences(atom: MemoryAtom, query: str, directory: Directory) -> list[SentenceTerms]:
    stated = stated_in(StoredText.of(atom), directory)
    wanted = words_in(query, directory).keys()
    best = max((len(wanted & statement.terms) for statement in stated), default=0)
    return [statement for statement in stated if len(wanted & statement.terms) == best]


def _versions(atom: MemoryAtom, secret: list[SentenceTerms], directory: Directory) -> Versions:
    """Return each memory that states or retells the secret, and whether it is a false version."""
    is_false = {atom.pk: False}
    with statement_index_of(directory) as chronicle:
        for told in secret:
            for pk in chronicle.near(told.terms)[:MAX_VERSIONS]:
                for said in chronicle.records[pk].sentences:
                    is_alike = overlap.shared(said, told) and not said.asks
                    if is_alike and not overlap.have_different_actors(said, told):
                        is_false.setdefault(pk, overlap.disagree(said, told))
    lies = Telling.objects.filter(turn__events__atoms__in=is_false, kind=Telling.Kind.LIE)
    lie_ids = set(lies.values_list("turn__events__atoms", flat=True))
    is_false |= dict.fromkeys(lie_ids - {atom.pk}, True)
    new = list(is_false)
    while new:
        tellings = Telling.objects.filter(source__atom__in=new, turn__events__isnull=False)
        rows = tellings.order_by("turn__sequence")
        new = []
        for pk, source, kind in rows.values_list("turn__events__atoms", "source__atom", "kind"):
            new += [] if pk in is_false else [pk]
            is_false[pk] = is_false[source] or kind == Telling.Kind.LIE
    return is_false


def _links(
    rows: Any, versions: Versions, secret: list[SentenceTerms], directory: Directory, moment: Moment
) -> Iterator[Link]:
    rows_in_order = rows.select_related("atom").order_by("sequence", "pk")
    memories = list(rows_in_order.defer("embedding", "atom__embedding"))
    earlier, steps = earlier_values(moment, [m.pk for m in memories]), defaultdict(list)
    for step in transitions_until(moment).filter(remembrance__in=rows.values("pk")):
        steps[step.remembrance_id].append(step)
    for memory in memories:
        memory.__dict__.update(earlier[memory.pk])
        memory.character = directory.nodes[memory.character_id]
        memory.simulation = directory.simulation
        teller = memory.told_by_id or memory.atom.speaker_id
        source = directory.nodes.get(teller) if teller != memory.character_id else None
        is_false, own = versions[memory.atom_id], steps[memory.pk]
        if is_false and source is None and memory.stance == Remembrance.Stance.DENY:
            continue  # A liar does not believe their own lie.
        if memory.wording and not is_false and not _still_says(memory, secret, directory):
            continue
        link = Link(memory, source, is_false)
        if (
            own[0].from_state if own else memory.state
        ) == MemoryState.FORGOTTEN:  # It was a blackout.
            link.lapses.append((link.since, True))
        for step in (step for step in own if "state" in step.after):
            when = max(link.since, When(step.sequence, step.story_time))
            link.lapses.append((when, step.after["state"] == MemoryState.FORGOTTEN))
        yield link


def _still_says(memory: Remembrance, secret: list[SentenceTerms], directory: Directory) -> bool:
    """Return whether the holder's own wording of the memory still contains the secret."""
    kept, least = words_in(memory.full_text, directory), overlap.LEAST_COVERED
    return any(weight(s.terms.intersection(kept)) >= least * weight(s.terms) for s in secret)


def _dissenting_beliefs(
    versions: Versions, secret: list[SentenceTerms], directory: Directory, moment: Moment
) -> Iterator[Belief]:
    """Yield the beliefs that oppose the secret, rest on a lie about it, or deny its words."""
    rows = beliefs.all_active(directory.simulation, moment)
    found = {
        belief.claim.pk: belief
        for belief in beliefs.citing_any(rows, versions)
        if any(versions.get(c.remembrance.atom_id) == c.supports for c in belief.citations)
    }
    denying = []
    for pk, subject, statement, stance in beliefs.field_values(rows, "statement", "stance"):
        for said in stated_in(StoredText(statement, None), directory):
            said = said._replace(terms=said.terms | {term_for(directory.nodes[subject])})
            related = (told for told in secret if overlap.shared(said, told))
            if any(leaning(stance) == (1 if overlap.disagree(said, t) else -1) for t in related):
                denying.append(pk)
    yield from found.values()
    yield from beliefs.load(rows.filter(pk__in=set(denying) - found.keys()))


def _held_since(belief: Belief, moment: Moment) -> When:
    claim, first = belief.claim, None
    for audit in Audit.objects.filter(moment.passed, claim=claim.pk).reverse():
        if any(audit.after[f] != getattr(claim, f) for f in ("stance", "statement", "active")):
            break
        first = audit
    return When(first.sequence, first.story_time or 0) if first else When(0, 0)
