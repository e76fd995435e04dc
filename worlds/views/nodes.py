from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from core import limits
from core.errors import Invalid, NotFound
from core.forms import refusals_shown_in
from core.pages import confirm, posted, show
from core.stale_forms import Confirmation, summarise_contents
from worlds.access import Visit
from worlds.forms import NodeForm
from worlds.models import Node, Role
from worlds.pages import go_back, in_world, return_url
from worlds.services import nodes

SUGGESTIONS = 8


@in_world(Role.EDITOR)
def node_new(request: HttpRequest, visit: Visit, kind: str) -> HttpResponse:
    headings = {
        Node.Kind.CHARACTER.value: _("New character"),
        Node.Kind.PLACE.value: _("New place"),
        Node.Kind.OBJECT.value: _("New object"),
        Node.Kind.FACTION.value: _("New faction"),
        Node.Kind.STORY.value: _("New story"),
    }
    if kind not in headings:
        raise NotFound
    form = NodeForm(kind, posted(request))
    if visit.world.simulations.count() > 1:
        form.add_confined_field(visit.simulation)
    if form.is_valid():
        with refusals_shown_in(form):
            given = form.cleaned_data
            own = visit.simulation if given.pop("confined", False) else None
            node = nodes.create_node(world=visit.world, simulation=own, kind=kind, **given)
            messages.success(request, _("%s has been added.") % node)
            fallback = visit.url_of(node) if kind == Node.Kind.STORY else visit.url("world")
            return go_back(request, fallback)
    back = return_url(request, visit.url("world"))
    context = {"form": form, "heading": headings[kind], "action": _("Add"), "back": back}
    return show(request, "core/form_page.html", context)


@in_world(Role.EDITOR)
def node_edit(request: HttpRequest, visit: Visit, node: Node) -> HttpResponse:
    form = NodeForm(node.kind, posted(request), initial=model_to_dict(node, nodes.EDITABLE))
    if form.is_valid():
        with refusals_shown_in(form):
            return redirect(visit.url_of(nodes.update_node(node=node, **form.changes)))
    context = {
        "form": form,
        "heading": _("Edit %s") % form.initial["title"],
        "action": _("Save"),
        "back": visit.url_of(node),
        "delete_url": visit.url("node-delete", node.slug),
    }
    return show(request, "worlds/node_edit.html", context | {"node": node})


@in_world(Role.EDITOR)
def node_delete(request: HttpRequest, visit: Visit, node: Node) -> HttpResponse:
    form = Confirmation(posted(request), summarise_contents(node))
    if form.is_valid():
        nodes.delete_node(node=node, author=visit.user, within=visit.simulation)
        messages.success(request, _("%s has been deleted.") % node)
        return redirect(visit.simulation)
    consequence = {
        Node.Kind.CHARACTER.value: _("All their memories go too. Others keep what they witnessed."),
        Node.Kind.STORY.value: _("Its entries go too, and every memory that came from them."),
    }.get(node.kind, _("Memories that mention it keep their text."))
    if node.simulation_id is None and visit.world.simulations.count() > 1:
        consequence += " " + _("This holds for every simulation of the world.")
    return confirm(request, form, _("Delete %s?") % node, consequence, visit.url_of(node))


@in_world(Role.PLAYER)
def mentions(request: HttpRequest, visit: Visit) -> HttpResponse:
    """List the completions of an `@` mention. A POST creates a node that the list lacked."""
    if request.method == "POST":
        title = request.POST.get("title", "")
        if "\0" in title:
            raise Invalid(_("A name cannot contain null characters."))
        node = nodes.create_node(world=visit.world, kind=request.POST.get("kind", ""), title=title)
        return JsonResponse({"handle": node.handle}, status=201)
    typed = request.GET.get("q", "")[: limits.SLUG]
    found = visit.directory.complete(typed)[:SUGGESTIONS]
    is_new = visit.can_edit and len(typed) > 1 and not visit.directory.names.lookup(typed)
    title = typed[:1].upper() + typed[1:].replace("_", " ") if is_new else ""
    return show(request, "worlds/mentions.html", {"nodes": found, "new_title": title})
