"""Describes a character's relationships with those present. It quotes nothing, so cannot leak."""

from django.utils.translation import gettext as _

from analysis.text.language import lexicon
from analysis.text.phrases import listing
from characters.context.items import ContextRequest, Item, Part
from relations.between_characters import Bond, bonds_of
from relations.layers import manner
from relations.vector import START

FIGURES_FROM = 600  # A smaller budget gets the words alone.


def relevant_bonds(request: ContextRequest) -> list[Item]:
    others = {node for node in request.around if node.is_character} - {request.viewpoint.character}
    if not others:
        return []
    items = []
    for bond in bonds_of(request.viewpoint, request.directory, in_view=request.in_view):
        if (other := bond.other) in others and any(bond.course.history.values()):
            why = [_("Present") if other in request.involved else _("Mentioned")]
            order, wordings = (other.slug,), _wordings(bond, request)
            items.append(Item(other.pk, Part.RELATIONSHIPS, bond, order, why, wordings=wordings))
            # One with no marked tone says little, and gets only the room that is left over.
            items[-1].is_wanted = bool(manner(bond.course, request.lang.code))
    return items


def _wordings(bond: Bond, request: ContextRequest) -> list[str]:
    lang, course = request.lang, bond.course
    phrases = lexicon("relations", lang.code)["phrases"]
    words = listing(manner(course, lang.code), lang) or phrases["unmarked"]
    brief = phrases["bond"].format(name=bond.other.title, manner=words)
    labels = phrases["dimensions"]
    figures = [f"{labels[name]} {v:.2f}" for name, v in course.vector.items() if v != START]
    lately = [phrases["manner"][d.dimension][d.current > d.baseline] for d in course.drift]
    notes = [*figures, *([phrases["shifted"].format(listing(lately, lang))] if lately else [])]
    has_room = request.max_tokens >= FIGURES_FROM
    return (
        [f"{brief} ({lang.phrases['comma'].join(notes)})", brief] if notes and has_room else [brief]
    )
