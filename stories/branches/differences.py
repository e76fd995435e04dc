"""Compares a character in two states: before and after a retcon, or in two forks."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from claims import beliefs
from core.ui_language import interface_code
from memories.knowledge import NEWEST_FIRST, Viewpoint, earlier_values, known
from memories.models.remembrances import TIERS
from relations.between_characters import bonds_of
from relations.labels import DIMENSIONS
from relations.vector import START
from skills.abilities import abilities_of
from worlds import dates
from worlds.directory import Directory
from worlds.models import EventType, Node


class FactKind(StrEnum):
    BELIEF = "belief"
    MEMORY = "memory"
    SKILL = "skill"
    RELATIONSHIP = "relationship"


class CharacterFact(NamedTuple):
    text: str
    state: str
    entry: UUID | None = None


class Difference(NamedTuple):
    character: Node
    kind: FactKind
    origin_id: UUID
    before: CharacterFact | None
    after: CharacterFact | None

    @property
    def entry(self) -> UUID | None:
        return next(fact.entry for fact in (self.before, self.after) if fact)


CharacterFacts = dict[tuple[FactKind, UUID], CharacterFact]


def facts_of(viewpoint: Viewpoint, directory: Directory) -> CharacterFacts:
    parts = {
        FactKind.BELIEF: _beliefs(viewpoint),
        FactKind.MEMORY: _memories(viewpoint, directory),
        FactKind.SKILL: _skills(viewpoint),
        FactKind.RELATIONSHIP: _bonds(viewpoint, directory),
    }
    return {(kind, pk): fact for kind, facts in parts.items() for pk, fact in facts}


def differences(character: Node, before: CharacterFacts, after: CharacterFacts) -> list[Difference]:
    found = (Difference(character, *key, before.get(key), after.get(key)) for key in before | after)
    unlike = [d for d in found if (d.before or ())[:2] != (d.after or ())[:2]]
    return sorted(unlike, key=lambda difference: list(FactKind).index(difference.kind))


def compare(one: Viewpoint, other: Viewpoint) -> list[Difference]:
    before, after = (facts_of(side, Directory(side.simulation)) for side in (one, other))
    return differences(one.character, before, after)


def _memories(viewpoint: Viewpoint, directory: Directory) -> Iterator[tuple[UUID, CharacterFact]]:
    fields = ("pk", "atom", "atom__origin", "atom__summary", "wording", "details", "tier")
    rows = known(viewpoint).order_by(*NEWEST_FIRST)
    found = list(rows.values(*fields, "turn", "sequence", "learned_at", "event_type"))
    earlier = earlier_values(viewpoint.moment, [row["pk"] for row in found])
    calendar, ways = viewpoint.simulation.world.calendar, {k: str(v) for k, v in EventType.choices}
    tiers = {tier: str(label) for tier, label in TIERS.items()}
    days = {
        time: dates.format_time(time, calendar) for time in {row["learned_at"] for row in found}
    }
    for row in (row | earlier[row["pk"]] for row in found):
        text = " ".join(filter(None, [row["wording"] or row["atom__summary"], row["details"]]))
        chapter = viewpoint.chapters.at(row["sequence"], row["learned_at"])
        when = chapter.label(interface_code()) if chapter else days[row["learned_at"]]
        state = " · ".join([tiers[row["tier"]], ways[row["event_type"]], when])
        yield row["atom__origin"] or row["atom"], CharacterFact(text, state, row["turn"])


def _beliefs(viewpoint: Viewpoint) -> Iterator[tuple[UUID, CharacterFact]]:
    for belief in beliefs.load(beliefs.held(viewpoint)):
        claim, count = belief.claim, len(belief.citations)
        cited = ngettext("cites %d memory", "cites %d memories", count) % count
        state = [claim.get_stance_display(), f"{claim.confidence:.0%}", *[cited] * bool(count)]
        state += [_("unsupported")] * claim.unsupported
        yield claim.origin_id, CharacterFact(claim.statement, " · ".join(state))


def _skills(viewpoint: Viewpoint) -> Iterator[tuple[UUID, CharacterFact]]:
    for skill in abilities_of(viewpoint).skills:
        state = [_("level %d") % (skill.level or 0), f"{skill.progress}%"]
        if skill.last_used is not None and viewpoint.clock is not None:
            used = dates.format_time(skill.last_used, viewpoint.simulation.world.calendar)
            state.append(_("last used %s") % used)
        yield skill.origin_id, CharacterFact(skill.name, " · ".join(state))


def _bonds(viewpoint: Viewpoint, directory: Directory) -> Iterator[tuple[UUID, CharacterFact]]:
    for bond in bonds_of(viewpoint, directory):
        vector = bond.course.vector.items()
        marked = [f"{DIMENSIONS[name]} {value:.2f}" for name, value in vector if value != START]
        if marked:
            yield (
                bond.other.pk,
                CharacterFact(_("Towards %s") % bond.other.title, " · ".join(marked)),
            )
