from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from characters.memories.views import show_tab
from core.forms import refusals_shown_in
from core.pages import posted
from memories.knowledge import NEWEST_FIRST, Viewpoint, known
from memories.reactions import traumas
from memories.services.traits import set_traits
from memories.trait_forms import TraitsForm
from skills.memory_details import page_of_cards
from worlds.access import Visit
from worlds.models import Node
from worlds.pages import character_page


@character_page
def traits(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    """The traits, and the memories that they have touched."""
    viewpoint = Viewpoint.of(visit, character)
    form = TraitsForm(visit, viewpoint.traits, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            set_traits(character=character, simulation=visit.simulation, **form.traits)
            messages.success(request, _("Saved. This applies from now on."))
            return redirect(visit.url("memory-traits", character.slug))
    everything = known(viewpoint, with_forgotten=True)
    touched = everything.exclude(marks=[])
    if viewpoint.traits.trauma_filter:
        touched |= everything.filter(pk__in=traumas(viewpoint).values("pk"))
    cards = page_of_cards(request, viewpoint, touched.order_by(*NEWEST_FIRST))
    return show_tab(request, viewpoint, "traits", cards | {"form": form})
