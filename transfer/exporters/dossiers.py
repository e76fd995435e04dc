"""A character on a page of Markdown."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from core.text.phrases import listing
from core.ui_language import written_in
from memories.models.remembrances import TIERS
from relations.between_characters import bonds_of
from relations.layers import manner
from skills.abilities import abilities_of
from transfer.exporters.snapshot import Knowing
from worlds import dates

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~]|^[#+=-]|(?<=^\d)[.)]")


def as_markdown(knowing: Knowing) -> bytes:
    with written_in(knowing.viewpoint.simulation.world.language):
        return _dossier(knowing)


def _dossier(knowing: Knowing) -> bytes:
    viewpoint, character = knowing.viewpoint, knowing.viewpoint.character
    world = viewpoint.simulation.world
    when = [] if viewpoint.clock is None else [dates.written_day(viewpoint.clock, world.calendar)]
    turn = [] if viewpoint.moment.turn is None else [_("as of entry %d") % viewpoint.moment.turn]
    blocks = [
        f"# {_plain(character.title)}",
        _plain(" · ".join([world.title, *character.aliases, *when, *turn])),
    ]
    blocks += map(
        _plain, filter(str.strip, knowing.directory.spell_out(character.description).splitlines())
    )
    for heading, lines in _parts(knowing):
        if lines:
            blocks += [f"## {heading}", "\n".join(f"- {_plain(line)}" for line in lines)]
    return "\n\n".join(blocks).encode() + b"\n"


def _parts(knowing: Knowing) -> Iterator[tuple[object, list[str]]]:
    viewpoint, spoken = knowing.viewpoint, knowing.spoken
    yield _("Beliefs"), [f"{knowing.stated(b)} ({b.claim.confidence:.0%})" for b in knowing.beliefs]
    yield (
        _("Skills"),
        [f"{s.name}: {s.level_text or f'{s.progress}%'}" for s in abilities_of(viewpoint).skills],
    )
    manners = (
        (bond.other, manner(bond.course, spoken.code))
        for bond in bonds_of(viewpoint, knowing.directory)
    )
    yield (
        _("Relationships"),
        [f"{other}: {listing(words, spoken)}" for other, words in manners if words],
    )
    yield _("Lore"), [knowing.marked(memory) for memory in knowing.memories if memory.is_standing]
    calendar = viewpoint.simulation.world.calendar
    for tier, label in reversed(TIERS.items()):
        own = (
            memory for memory in knowing.memories if memory.tier == tier and not memory.is_standing
        )
        yield (
            label,
            [f"{dates.written_day(m.learned_at, calendar)}: {knowing.marked(m)}" for m in own],
        )


def _plain(text: str) -> str:
    """A user's text stays text, also in a viewer that renders links and HTML."""
    return _MARKUP.sub(lambda mark: f"\\{mark[0]}", one_line(text))
