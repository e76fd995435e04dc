"""How a character stands towards those who are around. It quotes nothing, so it leaks nothing."""

from django.utils.translation import gettext as _

from analysis.text.language import lexicon
from characters.context.items import Item, Part, Request
from core.text.phrases import listing
from relations.between_characters import Bond, bonds_of
from relations.layers import manner
from relations.vector import START


def relevant_bonds(request: Request) -> list[Item]:
    others = {node for node in request.around if node.is_character} - {request.viewpoint.character}
    bonds = (
        bonds_of(request.viewpoint, request.directory, in_view=request.in_view) if others else []
    )
    return [
        Item(
            bond.other.pk,
            Part.RELATIONSHIPS,
            bond,
            (bond.other.slug,),
            [_("Present") if bond.other in request.involved else _("Mentioned")],
            wordings=_wordings(bond, request),
        )
        for bond in bonds
        if bond.other in others and any(bond.course.history.values())
    ]


def _wordings(bond: Bond, request: Request) -> list[str]:
    spoken, course = request.spoken, bond.course
    phrases = lexicon("relations", spoken.code)["phrases"]
    words = listing(manner(course, spoken.code), spoken) or phrases["unmarked"]
    brief = phrases["bond"].format(name=bond.other.title, manner=words)
    figures = [
        f"{phrases['dimensions'][n]} {v:.2f}" for n, v in course.vector.items() if v != START
    ]
    lately = [phrases["manner"][d.dimension][d.current > d.baseline] for d in course.drift]
    notes = [*figures, *([phrases["shifted"].format(listing(lately, spoken))] if lately else [])]
    return [f"{brief} ({spoken.phrases['comma'].join(notes)})", brief] if notes else [brief]
