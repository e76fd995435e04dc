"""Finds the ties that a character believes to have with others, such as sister or engaged."""

from typing import NamedTuple

from django.db.models import Q

from analysis.relationships.ties import tie_in
from claims import beliefs
from claims.models import Claim
from claims.stances import Stance
from memories import statements
from memories.knowledge import Viewpoint
from worlds.directory import Directory
from worlds.models import Node

TOPICS = ("family", "partner", "bond", "job", "identity")
CATEGORIES = (Claim.Category.IDENTITY, Claim.Category.RELATIONSHIP_EXPECTATION)
MAX_READ = 500  # Only so many of the newest beliefs and statements are looked at.


class StatedTie(NamedTuple):
    words: str
    of: Node
    statement: str


def ties_of(viewpoint: Viewpoint, directory: Directory) -> dict[Node, StatedTie]:
    """Return the latest tie with each of the others."""
    found, own = {}, viewpoint.character
    for text in (*_about_oneself(viewpoint), *_beliefs(viewpoint)):
        people = [each for each in directory.names.mentions(text) if each.thing.is_character]
        if (tie := tie_in(text, people)) and own in (tie.of, tie.to):
            other = tie.to if tie.of == own else tie.of
            if not (viewpoint.for_player and any(alias in text for alias in other.aliases)):
                found[other] = StatedTie(tie.words, tie.of, text)
    return found


def _beliefs(viewpoint: Viewpoint) -> list[str]:
    rows = beliefs.held(viewpoint, stance=Stance.BELIEVES)
    rows = rows.filter(Q(source__topic__in=TOPICS) | Q(source=None, category__in=CATEGORIES))
    newest = beliefs.claims_then(rows.order_by("-created_at")[:MAX_READ])
    return [claim.statement for claim in reversed(newest)]


def _about_oneself(viewpoint: Viewpoint) -> list[str]:
    """Nobody holds a belief about themselves, so these come from the statements."""
    if not viewpoint.simulation.world.forms_beliefs:
        return []
    heard = statements.heard(viewpoint)
    rows = heard.filter(simulation=viewpoint.simulation, subject=viewpoint.character)
    rows = rows.filter(topic__in=TOPICS, is_doubtful=False).exclude(mentioned=None)
    newest = list(rows.order_by("-event__story_time", "-event__sequence")[:MAX_READ])
    later = statements.sequels(newest, heard)
    return [each.text for each in reversed(newest) if not any(s.is_ending for s in later[each.pk])]
