"""The Chat tab. Without JavaScript, the whole reply comes with the next page."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from characters.context.viewer import viewer_context
from chats.page import local_chat, reply_versions, slash_commands
from chats.page.local_chat import LocalChat
from chats.page.prompts import in_mind
from chats.page.reply_stream import ReplyStream
from chats.page.reply_versions import Attempt, LastReply
from chats.personas import assistant_of
from core import limits
from core.error_responses import outages_as_refusals
from core.errors import Invalid, NotFound, Refusal
from core.forms import TextField, refusals_shown_in
from core.llm import connection
from core.pages import errors_as_messages, posted, show, user_of
from core.stale_forms import Confirmation
from stories import entries
from worlds.access import Visit
from worlds.models import Node, Turn
from worlds.pages import character_editors_page, model_page

LINES_SHOWN, CHATS_SHOWN = 100, 30
STREAM = "application/x-ndjson"


class LineForm(forms.Form):
    text = TextField(label=_("Your message"), max_length=limits.TEXT, rows=2)


class StopForm(forms.Form):
    id = forms.RegexField(r"^reply:[0-9a-f]{32}$")
    after = forms.IntegerField(min_value=0)
    replaces = forms.IntegerField(min_value=0)
    goes_on = forms.BooleanField(required=False)
    text = TextField(max_length=limits.TEXT, required=False)


@require_POST
def with_assistant(request: HttpRequest) -> HttpResponse:
    visit, assistant = assistant_of(user_of(request))
    return redirect(visit.url("chats", assistant.slug))


@require_safe
@character_editors_page
def latest(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    return redirect(
        LocalChat(visit, character, local_chat.chats_with(visit, character).first()).url
    )


@model_page
def chat(request: HttpRequest, visit: Visit, character: Node, scene_id: int | None = None) -> Any:
    talk, form = LocalChat.find(visit, character, scene_id), LineForm(posted(request))
    context: dict[str, Any] = {}
    if talk.scene and (wish := request.POST.get("reply")):
        if not _is_current(request, (reply := LastReply.of(talk)).version):
            return redirect(talk.url)
        return _answer(request, ReplyStream(reply, connection.required(), going_on=wish == "more"))
    if form.is_valid():
        with refusals_shown_in(form):
            if slash_commands.is_command(text := form.cleaned_data["text"]):
                context["command"], form = slash_commands.run(talk, text), LineForm()
            elif server := connection.current():
                reply = LastReply.of(local_chat.say(talk, text))
                return _answer(request, ReplyStream(reply, server))
            else:
                raise Invalid(_("No language model is connected, so nobody could answer."))
    lines, reply = (
        list(talk.turns.prefetch_related("witnesses").reverse()[: LINES_SHOWN + 1]),
        LastReply.of(talk),
    )
    shown = reversed(lines[:LINES_SHOWN])
    context |= {
        "character": character,
        "tab": "chat",
        "talk": talk,
        "story_url": talk.scene and visit.url_of(talk.scene.story),
        "form": form,
        "lines": [(line, Confirmation(None, line.pk, line.body)) for line in shown],
        "earlier": lines[LINES_SHOWN:],
        "reply": reply.parts,
        "reply_version": Confirmation(None, reply.version),
        "versions": _pager(reply),
        "chats": local_chat.chats_with(visit, character)[:CHATS_SHOWN],
        "has_model": bool(connection.current()),
        "commands": slash_commands.NAMES,
    }
    return show(request, "chats/chat.html", context, partials=("chat",))


def _pager(reply: LastReply) -> dict[str, int] | None:
    """Return the reply's place among its versions, and the versions before and after it."""
    if (numbers := list(reply.versions())) in ([], [reply.number]):
        return None
    here = numbers.index(reply.number) if reply.parts else len(numbers)
    later = numbers[(here + 1) % len(numbers)]
    place = here + 1 if reply.parts else 0
    return {"place": place, "count": len(numbers), "earlier": numbers[here - 1], "later": later}


def _is_current(request: HttpRequest, *shown: object) -> bool:
    form = Confirmation(request.POST, *shown)
    errors_as_messages(request, form)
    return form.is_valid()


@require_POST
@character_editors_page
def keep_reply(request: HttpRequest, visit: Visit, character: Node, scene_id: int) -> HttpResponse:
    """Keep a reply as far as the user let it get, or go back to another version of it."""
    talk, wanted = LocalChat.find(visit, character, scene_id), request.POST.get("show", "")
    if wanted.isdecimal() and len(wanted) < 10:
        if _is_current(request, LastReply.of(talk).version):
            reply_versions.show_version(talk, int(wanted))
    elif (form := StopForm(request.POST)).is_valid():
        text = form.cleaned_data.pop("text")
        reply_versions.stop(talk, Attempt(**form.cleaned_data), text)
    else:
        raise Invalid.of({name: list(map(str, errors)) for name, errors in form.errors.items()})
    return redirect(talk.url)


@character_editors_page
def line(
    request: HttpRequest, visit: Visit, character: Node, scene_id: int, number: int
) -> HttpResponse:
    """Edit or delete a line as a retcon, or show what the character had in mind just before it."""
    talk = LocalChat.find(visit, character, scene_id)
    if (turn := talk.turns.filter(sequence=number).first()) is None:
        raise NotFound
    if request.method != "POST":
        context = {"character": character, "tab": "chat", "talk": talk, "turn": turn}
        viewer = viewer_context(in_mind(talk, connection.current(), before=number).context)
        return show(request, "chats/chat_mind.html", context | viewer, partials=("mind",))
    if not _is_current(request, turn.pk, turn.body):
        return redirect(talk.url)
    if "delete" in request.POST:
        doomed = Turn.objects.filter(pk=turn.pk)
        entries.delete_entries(simulation=visit.simulation, entries=doomed, author=visit.user)
    elif (form := LineForm(request.POST)).is_valid():
        entries.revise_entry(turn=turn, body=form.cleaned_data["text"], author=visit.user)
    else:
        raise Invalid(str(form.errors["text"][0]))
    return redirect(talk.url)


def _answer(request: HttpRequest, answer: ReplyStream) -> Any:
    if request.headers.get("Accept") == STREAM:
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        headers["Content-Location"] = answer.talk.url  # A repeat of this request lands there.
        events = (json.dumps(event) + "\n" for event in _events(request, answer))
        return StreamingHttpResponse(events, content_type=STREAM, headers=headers)
    for event in _events(request, answer):
        if "error" in event:
            messages.error(request, event["error"])
    return redirect(f"{answer.talk.url}#say")


def _events(request: HttpRequest, answer: ReplyStream) -> Iterator[dict[str, Any]]:
    has_hung_up = request.META.get("waitress.client_disconnected", lambda: False)
    yield {"url": answer.talk.url, "attempt": asdict(answer.attempt)}
    shown = answer.reply.text if answer.going_on else ""
    try:
        with outages_as_refusals(), closing(answer.texts(has_hung_up)) as texts:
            for text in texts:
                yield {"text": text[len(shown) :]} if text.startswith(shown) else {"instead": text}
                shown = text
    except Refusal as failure:
        yield {"error": failure.detail}
