"""The connection test, the chat page, Ask and the gateway, against each kind of model server."""

import json

import pytest

from core import accounts, jobs
from core.llm import client
from core.models import ModelCall
from tests import server_profiles as profiles
from tests.chats.conftest import message
from tests.chats.test_chat_page import page  # noqa: F401
from tests.conftest import logged_in
from tests.model_server import says
from tests.server_profiles import REPLY, THOUGHT

pytestmark = pytest.mark.one_database
each_server = pytest.mark.parametrize("profile", profiles.WORKING, ids=lambda each: each.__name__)

AS_SILLYTAVERN_SENDS = [
    "!Write Erik's next reply.",
    "!Erik is a smith.",
    "![Start a new group chat. Group members: Mira, Erik]",
    "Mira: Welcome.",
    "Erik: Come in.",
    ">*I whisper to Mira.* The key is in the well.",
    ">What now?",
    "![Write the next reply only as Erik.]",
]


@pytest.fixture
def root(db):
    return logged_in(accounts.create_user(username="root", admin=True))


def streamed(page, text):  # noqa: F811
    response = page.client.post(
        page.url, {"text": text}, headers={"Accept": "application/x-ndjson"}
    )
    first, *events = map(json.loads, response.streaming_content)
    page.url = first["url"]
    return events


@each_server
def test_the_connection_test_ask_and_the_chat_page_work(tale, model, page, root, profile):  # noqa: F811
    model.profile = profile
    tried = root.post("/language-model/", {"test": ""}).text
    assert (f"<q>{REPLY}</q>" in tried, 'role="alert"' in tried) == (True, False)
    assert tale.api.post(tale.at("mira", "/generate"), {"prompt": "Hello."}, 200)["text"] == REPLY
    for text in ("Hello.", "How are you?"):
        assert "".join(event["text"] for event in streamed(page, text)) == REPLY
    assert page.kept == ["Hello.", REPLY, "How are you?", REPLY]


@each_server
@pytest.mark.parametrize("stream", [False, True])
def test_the_gateway_gets_a_reply(chat, profile, stream):
    chat.model.profile = profile
    asked = {"messages": list(map(message, AS_SILLYTAVERN_SENDS)), "max_tokens": 300}
    got = chat.client.chat.completions.create(
        model="vale/mira", stream=stream, temperature=0.9, **asked
    )
    choices = [chunk.choices[0] for chunk in got] if stream else got.choices
    text = "".join((each.delta if stream else each.message).content or "" for each in choices)
    assert text.endswith(REPLY)
    assert [each.finish_reason for each in choices if each.finish_reason] == ["stop"]


def test_what_a_server_needs_is_learned_once(chat):
    chat.model.profile = profiles.openai_reasoning
    asked = {
        "model": "vale/mira",
        "messages": [message(">Hello.")],
        "max_tokens": 300,
        "top_p": 0.5,
    }
    for requests in (4, 5):
        chat.client.chat.completions.create(**asked)
        assert len(chat.model.asked) == requests


def test_a_client_that_takes_turns_still_does_once_lines_are_left_out(chat):
    chat.model.profile = profiles.mistral
    lines = ["!Play along.", ">Hello, Mira and Erik.", "Erik: Hi.", ">Erik leaves.", "Mira: So."]
    asked = map(message, [*lines, ">Erik returns."])
    chat.client.chat.completions.create(model="vale/erik", messages=asked)
    [sent] = chat.model.asked
    assert ("So." in str(sent), "<mind>" in sent["messages"][-1]["content"]) == (False, True)


def test_thinking_that_no_tag_announced_is_taken_back_from_the_page(model, page):  # noqa: F811
    model.profile = profiles.only_closes_its_thinking
    shown = ""
    for event in streamed(page, "Hello."):
        shown = event.get("instead", shown + event.get("text", ""))
    assert (shown, page.kept[-1]) == (REPLY, REPLY)


def test_a_model_that_never_stops_thinking_is_named_as_the_cause(tale, model):
    model.profile = lambda asked: profiles.answer(asked, f"<think>{THOUGHT}", "length")
    refused = tale.api.post(tale.at("mira", "/generate"), {"prompt": "Hello."}, 502)
    assert ("on thinking" in refused["detail"], len(model.asked)) == (True, 2)


@pytest.mark.parametrize(("size", "fits"), [(4096, True), (32_000, False)])
def test_the_chat_page_keeps_to_the_context_size(tale, model, page, settings, size, fits):  # noqa: F811
    model.profile, settings.LLM_CONTEXT = profiles.ollama, size
    tale.api.patch(tale.at("mira"), {"description": "She keeps the old inn by the ford. " * 400})
    facts = [
        {"body": f"Key {n} opens the cellar of house {n}.", "witnesses": ["mira"]}
        for n in range(200)
    ]
    tale.api.post(tale.at("saga", "/entries"), facts)
    for number in range(6):
        streamed(
            page, f"Which key opens cellar {number}? " + "I have walked a long way today. " * 50
        )
    assert (page.kept[-1] == REPLY) is fits
    assert "opens the cellar" in page.sent[-1]["content"]


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, json.dumps([{"error": {"code": 400, "message": "No such model."}}]).encode()),
        (400, {"error": "No such model."}),
        (404, {"detail": "No such model."}),
        (400, b"No such model."),
        (200, {"error": {"code": 400, "message": "No such model."}}),
        (200, {"error": "No such model."}),
        (200, {"choices": [{"message": {"content": ""}, "error": {"message": "No such model."}}]}),
    ],
)
def test_a_servers_reason_is_shown_however_it_is_wrapped(tale, model, root, status, body):
    model.script.append((status, body, {}))
    refused = tale.api.post(tale.at("mira", "/generate"), {"prompt": "Hello."}, 502)
    assert (refused["code"], refused["detail"].endswith("No such model.")) == (
        "model_refused",
        True,
    )
    assert "No such model." in root.get("/language-model/").text


@pytest.mark.parametrize(
    "busy", [profiles.refusal(529, "Overloaded"), profiles.refusal(200, "Slow down", code=429)]
)
def test_a_busy_server_is_asked_again(tale, model, monkeypatch, busy):
    monkeypatch.setattr(client.time, "sleep", lambda seconds: None)
    model.script += [busy, says(REPLY)]
    assert tale.api.post(tale.at("mira", "/generate"), {"prompt": "Hello."}, 200)["text"] == REPLY


def test_a_stored_reason_ends_where_it_quotes_the_prompt(tale, model):
    secret = "The key is under the third stone by the well."
    model.script.append(profiles.refusal(400, f"Bad input: {secret}"))
    tale.api.post(tale.at("mira", "/generate"), {"prompt": secret}, 502)
    assert ModelCall.objects.get().reason.strip() == "The model's server answered 400. Bad input:"


def test_one_flagged_entry_stops_no_other_from_being_read(tale, model, root):
    model.profile = profiles.openrouter("butchered")
    texts = ["Erik sold his old horse.", "Ash butchered the guards.", "Mira bought the mill."]
    for text in texts:
        tale.write(text, "mira")
    for _try in range(4):
        jobs.sweep(everything=True)
        jobs.run_queued()
    assert not tale.world.main.atoms.filter(model_tries__gt=0)
    read = tale.world.main.atoms.exclude(appraisal={}).values_list("summary", flat=True)
    assert set(read) == {texts[0], texts[2]}
    assert "flagged for" in root.get("/language-model/").text
