"""Lays out what a character knows now: by subject, with what has changed and when."""

from collections import defaultdict
from typing import Any, NamedTuple

from claims import beliefs
from claims.models import Claim
from claims.models.claims import STATES, state_of
from claims.stances import Stance
from memories import statements
from memories.knowledge import Viewpoint
from memories.models import Event, Statement
from worlds.models import Node

MAX_SUBJECTS, MAX_LINES, MAX_FORMER = 12, 12, 4  # The list below the sheet has the rest.


class SheetLine(NamedTuple):
    text: str
    source: Statement | None
    claim: Claim | None = None  # A character's own promise is no claim.
    until: Event | None = None
    state: str = ""


class SheetSection(NamedTuple):
    subject: Node
    lines: list[SheetLine]
    more: int


def sheet_of(viewpoint: Viewpoint, only: Node | None = None) -> list[SheetSection]:
    """Return the weightiest lines on those of whom most is known, or all on `only` one."""
    rows = beliefs.held(viewpoint, active=None, **{"subject": only} if only else {})
    rows = rows.select_related("subject", "source", "ended_by__event")
    rows = rows.select_related("observer")
    rows = rows.defer("source__embedding", "ended_by__embedding", "ended_by__event__text")
    current, former = defaultdict(list), defaultdict(list)
    for claim in beliefs.claims_then(rows):
        claim.simulation = viewpoint.simulation
        if claim.active and claim.stance == Stance.BELIEVES:
            current[claim.subject].append(claim)
        elif not claim.active and claim.ended_by:
            former[claim.subject].append(claim)
    subjects = sorted({*current, *former}, key=lambda node: (-len(current[node]), node.title))
    sections = [
        _section(s, current[s], former[s], is_whole=bool(only)) for s in subjects[:MAX_SUBJECTS]
    ]
    own = [] if only else _own_promises(viewpoint)
    return [*sections, SheetSection(viewpoint.character, own, 0)] if own else sections


def _section(
    subject: Node, current: list[Claim], former: list[Any], *, is_whole: bool
) -> SheetSection:
    current.sort(key=lambda claim: -claim.source.importance if claim.source else -11)
    former.sort(key=lambda claim: claim.ended_by.order, reverse=True)
    shown = [*current, *former] if is_whole else [*current[:MAX_LINES], *former[:MAX_FORMER]]
    lines = [
        SheetLine(c.statement, c.source, c, c.ended_by and c.ended_by.event, c.state_label)
        for c in shown
    ]
    return SheetSection(subject, lines, len(current) + len(former) - len(shown))


def _own_promises(viewpoint: Viewpoint) -> list[SheetLine]:
    if not viewpoint.simulation.world.forms_beliefs:
        return []
    lines = []
    for own, end in statements.own_obligations(viewpoint, statements.heard(viewpoint)):
        state = STATES.get(state_of(own.topic, end.relation if end else "") or "", "")
        lines.append(
            SheetLine(own.text, own, None, end.statement.event if end else None, str(state))
        )
    return sorted(lines, key=lambda line: line.until is not None)[:MAX_LINES]
