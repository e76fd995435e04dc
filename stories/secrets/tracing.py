"""Answers "who knows?" for the grid, the map, the list, the continuity check and the hooks."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from analysis import overlap
from analysis.meaning.disclosure import Disclosure
from analysis.overlap import SentenceTerms, term_for, weight
from claims import beliefs
from claims.beliefs import Belief
from claims.models import Audit, Proposal
from claims.stances import Stance, leaning
from core.errors import NotFound
from memories.analyses import StoredText
from memories.constants import MemoryState
from memories.knowledge import as_of, earlier_values, transitions_until
from memories.models import MemoryAtom, Remembrance, Transition
from memories.recall.statement_index import stated_in, words_in
from stories.models import Awareness, Secret, StatedAwareness
from stories.secrets.spread import END, STANDINGS, Knower, Link, Spread, Stand, When
from stories.secrets.versions import Versions, original_of, versions_of
from worlds.directory import Directory
from worlds.models import Node
from worlds.moments import Moment


def who_knows(
    subjects: Sequence[Secret | MemoryAtom], directory: Directory, moment: Moment, query: str = ""
) -> list[Spread]:
    """Trace secrets or memories. In a memory of several sentences, `query` picks those meant."""
    every = versions_of(subjects) if subjects else []
    tracer = _Tracer(directory, moment, {pk for versions in every for pk in versions})
    return [tracer.spread(*each, query) for each in zip(subjects, every, strict=True)]


def spread_of_memory(atom: MemoryAtom, directory: Directory, moment: Moment, query: str) -> Spread:
    """Trace a memory that somebody has by then, from the one that it began with."""
    if not as_of(atom.remembrances.filter(via_narrator=False), moment).exists():
        raise NotFound
    return who_knows([original_of(atom)], directory, moment, query)[0]


class _Tracer:
    """Loads what several secrets need in a few queries."""

    def __init__(self, directory: Directory, moment: Moment, atoms: Collection[UUID]) -> None:
        self.directory, self.moment, self.atoms = directory, moment, atoms
        self.simulation = directory.simulation

    def spread(self, subject: Secret | MemoryAtom, versions: Versions, query: str) -> Spread:
        sentences, reader = self._sentences(subject, query), Knower(None)
        knowers = {node.pk: Knower(node) for node in self.directory.of_kind(Node.Kind.CHARACTER)}
        for link in self._links(versions, sentences):
            knowers[link.memory.character_id].links.append(link)
        for atom in (atom for atom in self._entries if atom.pk in versions):
            since = When(atom.event.sequence, atom.event.story_time)
            reader.read.append(Stand(since, STANDINGS[versions[atom.pk]], atom))
        for belief, standing in self._beliefs_on(versions, sentences):
            stand = Stand(self._held_since(belief), standing, belief)
            knowers[belief.claim.observer_id].beliefs.append(stand)
        for row in self._stated[subject.pk]:
            since = When(row.sequence, row.story_time or self.simulation.opening)
            whose = knowers[row.character_id] if row.character_id else reader
            whose.stated.append(Stand(since, Awareness(row.standing), row))
        people = (k for k in knowers.values() if k.changes or not _is_narrator(k))
        return Spread(subject, sorted(people, key=lambda k: min(k.changes, default=END)), reader)

    def _sentences(self, subject: Secret | MemoryAtom, query: str) -> list[SentenceTerms]:
        text = (
            StoredText(subject.text, None)
            if isinstance(subject, Secret)
            else StoredText.of(subject)
        )
        stated, wanted = stated_in(text, self.directory), words_in(query, self.directory).keys()
        best = max((len(wanted & sentence.terms) for sentence in stated), default=0)
        return [sentence for sentence in stated if len(wanted & sentence.terms) == best]

    def _links(self, versions: Versions, secret: list[SentenceTerms]) -> Iterator[Link]:
        for link in self._every_link:
            memory = link.memory
            if (kind := versions.get(memory.atom_id)) is None:
                continue
            if kind is Disclosure.DENIES:
                if link.source is None and memory.stance == Remembrance.Stance.DENY:
                    continue  # A liar does not believe their own lie.
            elif memory.wording and not self._still_says(memory, secret):
                continue
            yield replace(link, kind=kind)

    def _still_says(self, memory: Remembrance, secret: list[SentenceTerms]) -> bool:
        """Tell whether a holder's own wording keeps the secret's words that the memory had."""
        kept, whole = (words_in(t, self.directory) for t in (memory.full_text, memory.atom.summary))
        said = [terms for each in secret if (terms := each.terms.intersection(whole))]
        said = said or [frozenset(whole)]  # It told the secret in quite other words.
        return any(weight(t.intersection(kept)) >= overlap.LEAST_COVERED * weight(t) for t in said)

    @cached_property
    def _every_link(self) -> list[Link]:
        held = self.simulation.remembrances.filter(atom__in=self.atoms, via_narrator=False)
        rows = as_of(held, self.moment)
        in_order = rows.select_related("atom").order_by("sequence", "pk")
        memories = list(in_order.defer("embedding", "atom__embedding"))
        earlier, steps = earlier_values(self.moment, [m.pk for m in memories]), defaultdict(list)
        for step in transitions_until(self.moment).filter(remembrance__in=rows.values("pk")):
            steps[step.remembrance_id].append(step)
        links = []
        for memory in memories:
            memory.__dict__.update(earlier[memory.pk])
            memory.character = self.directory.nodes[memory.character_id]
            memory.simulation = self.simulation
            teller = memory.told_by_id or memory.atom.speaker_id
            source = self.directory.nodes.get(teller) if teller != memory.character_id else None
            links.append(link := Link(memory, source, Disclosure.REVEALS))
            link.lapses += self._lapses(link, steps[memory.pk])
        return links

    def _lapses(self, link: Link, steps: list[Transition]) -> Iterator[tuple[When, bool]]:
        """Yield when it was forgotten or restored. What one believes, time does not take."""
        memory = link.memory
        if (steps[0].from_state if steps else memory.state) == MemoryState.FORGOTTEN:
            yield link.since, True  # It was a blackout.
        for step in (step for step in steps if "state" in step.after):
            is_faded = step.after.get("reason") == Remembrance.Reason.TIME
            if not (is_faded and (memory.character_id, memory.atom_id) in self._believed):
                when = max(link.since, When(step.sequence, step.story_time))
                yield when, step.after["state"] == MemoryState.FORGOTTEN

    @cached_property
    def _entries(self) -> list[MemoryAtom]:
        """Return the versions that the reader has read, even those that nobody witnessed."""
        turns = self.simulation.turns.filter(self.moment.passed, set_aside_at=None)
        rows = MemoryAtom.objects.filter(pk__in=self.atoms, event__turn__in=turns)
        return list(rows.select_related("event").defer("embedding").order_by("event__sequence"))

    @cached_property
    def _believed(self) -> set[tuple[UUID, UUID]]:
        """Return each character with the memories from which they have formed a standing belief."""
        held = beliefs.all_active(self.simulation, self.moment).values("pk")
        formed = Proposal.objects.filter(source__atom__in=self.atoms, claim__in=held)
        return set(formed.values_list("observer", "source__atom"))

    @cached_property
    def _stated(self) -> dict[UUID, list[StatedAwareness]]:
        found = defaultdict(list)
        rows = StatedAwareness.objects.filter(
            self.moment.passed, secret__simulation=self.simulation
        )
        for row in rows:
            found[row.secret_id].append(row)
        return found

    def _beliefs_on(
        self, versions: Versions, secret: list[SentenceTerms]
    ) -> Iterator[tuple[Belief, Awareness]]:
        """Yield the written beliefs that go against a version, or that restate or deny it."""
        found = {}
        for pk, stance, said in self._written_beliefs:
            for told in secret:
                if overlap.shared(said, told) and not overlap.have_different_actors(said, told):
                    found[pk] = _standing_of(stance, is_denial=overlap.disagree(said, told))
        for belief in beliefs.load(self._written.filter(pk__in=found)) if found else ():
            yield belief, found[belief.claim.pk]
        for belief in self._citing:
            sides = ((versions.get(c.remembrance.atom_id), c.supports) for c in belief.citations)
            if {(Disclosure.REVEALS, False), (Disclosure.DENIES, True)}.intersection(sides):
                yield belief, found.get(belief.claim.pk, Awareness.OTHERWISE)

    @cached_property
    def _written(self) -> QuerySet[Any]:
        return beliefs.all_active(self.simulation, self.moment).filter(source=None)

    @cached_property
    def _citing(self) -> list[Belief]:
        return beliefs.citing_any(self._written, self.atoms)

    @cached_property
    def _written_beliefs(self) -> list[tuple[UUID, str, SentenceTerms]]:
        rows, nodes = (
            beliefs.field_values(self._written, "statement", "stance"),
            self.directory.nodes,
        )
        return [
            (pk, stance, said._replace(terms=said.terms | {term_for(nodes[subject])}))
            for pk, subject, statement, stance in rows
            for said in stated_in(StoredText(statement, None), self.directory)
        ]

    def _held_since(self, belief: Belief) -> When:
        claim, first = belief.claim, None
        for audit in Audit.objects.filter(self.moment.passed, claim=claim.pk).reverse():
            if any(audit.after[f] != getattr(claim, f) for f in ("stance", "statement", "active")):
                break
            first = audit
        return When(first.sequence, first.story_time or 0) if first else When(0, 0)


def _standing_of(stance: str, *, is_denial: bool) -> Awareness:
    if leaning(stance) == (1 if is_denial else -1):
        return Awareness.OTHERWISE
    is_firm = stance in (Stance.BELIEVES, Stance.DENIES)
    return Awareness.KNOWS if is_firm else Awareness.SUSPECTS


def _is_narrator(knower: Knower) -> bool:
    return bool(knower.character and knower.character.is_narrator)
