"""The view for the Ask tab."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from characters.context import build_context
from characters.replies.prompts import opening_message, reply_to
from core.errors import Unavailable
from core.forms import TextField
from core.llm import connection
from core.pages import posted, show
from memories.knowledge import Viewpoint
from worlds.access import Visit
from worlds.fields import NodesField, WorldForm
from worlds.models import Node
from worlds.pages import model_page


class PromptForm(WorldForm):
    prompt = TextField(label=_("What is said, or what happens?"), mentions=True)
    involved = NodesField(label=_("Who is there?"))


@model_page
def ask(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    """Ask the character something. If no model answers, show the prompt for copying instead."""
    form, viewpoint = PromptForm(visit, posted(request)), Viewpoint.of(visit, character)
    form.leave_out("involved", character)
    has_model = bool(connection.current())
    context = {"character": character, "tab": "ask", "form": form, "has_model": has_model}
    if form.is_valid():
        prompt, involved = form.cleaned_data["prompt"], form.cleaned_data["involved"]
        try:
            context["reply"] = reply_to(
                viewpoint, prompt, involved=involved, directory=visit.directory, user=visit.user
            )
        except Unavailable as failure:
            built = build_context(viewpoint, prompt, involved=involved, directory=visit.directory)
            told = opening_message(viewpoint, visit.directory, built.text)["content"]
            to_copy = f"{told}\n\n{visit.directory.spell_out(prompt)}"
            context |= {"failure": failure, "to_copy": to_copy}
    return show(request, "characters/ask.html", context, partials=("ask",))
