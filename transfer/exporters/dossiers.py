"""Exports a character as a page of Markdown."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from analysis.text.phrases import listing
from analysis.text.sentences import one_line
from core.ui_language import written_in
from memories.models.remembrances import TIERS
from relations.between_characters import bonds_of
from relations.layers import manner
from skills.abilities import abilities_of
from transfer.exporters.snapshot import CharacterSnapshot

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~]|^[#+=-]|(?<=^\d)[.)]")


def as_markdown(snapshot: CharacterSnapshot) -> bytes:
    with written_in(snapshot.viewpoint.simulation.world.language):
        return _dossier(snapshot)


def _dossier(snapshot: CharacterSnapshot) -> bytes:
    viewpoint, character = snapshot.viewpoint, snapshot.viewpoint.character
    world = viewpoint.simulation.world
    last = viewpoint.moment.turn or viewpoint.simulation.last_sequence
    when = [] if viewpoint.clock is None else [snapshot.day(last, viewpoint.clock)]
    turn = [] if viewpoint.moment.turn is None else [_("as of entry %d") % viewpoint.moment.turn]
    subtitle = " · ".join([world.title, *character.aliases, *when, *turn])
    description = snapshot.directory.spell_out(character.description).splitlines()
    blocks = [f"# {_plain(character.title)}", _plain(subtitle)]
    blocks += (_plain(line) for line in description if line.strip())
    for heading, lines in _parts(snapshot):
        if lines:
            blocks += [f"## {heading}", "\n".join(f"- {_plain(line)}" for line in lines)]
    return "\n\n".join(blocks).encode() + b"\n"


def _parts(snapshot: CharacterSnapshot) -> Iterator[tuple[object, list[str]]]:
    viewpoint, lang = snapshot.viewpoint, snapshot.lang
    beliefs = [f"{snapshot.stated(b)} ({b.claim.confidence:.0%})" for b in snapshot.beliefs]
    yield _("Beliefs"), beliefs
    skills = abilities_of(viewpoint).skills
    yield _("Skills"), [f"{s.name}: {s.level_text or f'{s.progress}%'}" for s in skills]
    bonds = bonds_of(viewpoint, snapshot.directory)
    manners = ((bond.other, manner(bond.course, lang.code)) for bond in bonds)
    lines = [f"{other}: {listing(words, lang)}" for other, words in manners if words]
    yield _("Relationships"), lines
    yield _("Lore"), [snapshot.marked(memory) for memory in snapshot.memories if memory.is_standing]
    for tier, label in reversed(TIERS.items()):
        own = (m for m in snapshot.memories if m.tier == tier and not m.is_standing)
        lines = [f"{snapshot.day(m.sequence, m.learned_at)}: {snapshot.marked(m)}" for m in own]
        yield label, lines


def _plain(text: str) -> str:
    """Escape a user's text, so that a viewer does not render it as links or HTML."""
    return _MARKUP.sub(lambda mark: f"\\{mark[0]}", one_line(text))
