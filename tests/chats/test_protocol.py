import threading

import openai
import pytest
from django.test import Client

from core.llm import relay
from core.models import ModelCall
from tests.api import Api
from tests.chats.conftest import message, official_client
from tests.database import everything
from tests.model_server import HANG_UP, KEY, fails, says, streams

pytestmark = pytest.mark.one_database

HELLO = [message(">Hello.")]


def streamed(chat):
    chunks = chat.client.chat.completions.create(model="vale/mira", messages=HELLO, stream=True)
    return [(chunk.model, chunk.choices[0].delta.content) for chunk in chunks]


def post(chat, body, path="/v1/chat/completions"):
    return Client().post(path, body, "application/json", headers=chat.tale.api.headers)


def test_the_models_are_the_characters_that_one_may_write_to(chat, member):
    chat.send(">Hello.")
    chat.send(">Hello.", to="assistant")
    names = [model.id for model in chat.client.models.list()]
    assert names == ["assistant", "vale/ash", "vale/erik", "vale/mira"]
    assert [model.id for model in official_client(member("viewer")).models.list()] == ["assistant"]


def test_unknown_fields_pass_through_and_the_answer_comes_back_whole(chat):
    chat.model.script.append(says("Good day.", usage={"prompt_tokens": 7, "completion_tokens": 3}))
    extra = {"min_p": 0.1, "memory_tokens": 200}
    answer = chat.client.chat.completions.create(
        model="vale/mira", messages=HELLO, temperature=0.5, extra_body=extra
    )
    [asked] = chat.model.asked
    assert (answer.model, answer.choices[0].message.content) == ("vale/mira", "Good day.")
    assert asked.keys() - {"messages", "path", "key"} == {"model", "temperature", "min_p"}
    assert (asked["model"], ModelCall.objects.get().prompt_tokens) == ("tiny", 7)


def test_a_stream_comes_in_its_pieces(chat):
    chat.model.script += [fails(429, Retry_After="0"), streams("Good ", b": ping\n\n", "日\u2028")]
    assert streamed(chat) == [("vale/mira", "Good "), ("vale/mira", "日\u2028")]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ([streams("Good ", end=b"")], "broke off"),
        ([streams("Good ", b"data: {oops\n\n")], "no chat completion"),
        ([streams(f'data: {{"error": {{"message": "Bad {KEY}"}}}}\n\n'.encode())], "Bad …"),
        ([fails(401, KEY)], "refused the key"),
        ([fails(500)] * 3, "answered 500"),
        ([HANG_UP] * 3, "hung up"),
    ],
)
def test_a_failing_model_gives_an_error_and_the_users_line_is_kept(chat, script, said):
    chat.model.script += script
    with pytest.raises(openai.APIError, match=said) as failure:
        streamed(chat)
    assert (KEY in str(failure.value), chat.kept) == (False, ["Hello."])
    assert ModelCall.objects.get().failure


def test_a_stall_in_a_stream_ends_it(chat, settings):
    settings.LLM_PATIENCE, never = 0.3, threading.Event()
    chat.model.script.append(streams("Good ", never))
    with pytest.raises(openai.APIError, match="in time"):
        streamed(chat)
    never.set()


@pytest.mark.django_db(transaction=True)
def test_a_client_that_leaves_ends_the_call_and_frees_its_line(chat, monkeypatch):
    monkeypatch.setattr(relay, "_lines", threading.BoundedSemaphore(1))
    has_left, body = threading.Event(), {"model": "vale/mira", "messages": HELLO, "stream": True}
    chat.model.script += [streams("Good ", has_left, *["day "] * 100_000), streams("Again.")]
    first = post(chat, body)
    assert post(chat, body).json()["error"]["type"] == "rate_limit_error"
    first.close()
    has_left.set()
    assert chat.model.is_cut_off.wait(20)
    assert streamed(chat) == [("vale/mira", "Again.")]


@pytest.mark.parametrize(
    ("who", "status"), [("anonymous", 401), ("stranger", 404), ("viewer", 403), ("player", 403)]
)
def test_only_an_editor_can_chat_in_a_world(chat, stranger, member, who, status):
    caller = (
        Api() if who == "anonymous" else stranger.api if who == "stranger" else member("viewer")
    )
    if who == "player":
        role = {"role": "player", "character": "mira"}
        chat.tale.api.put(f"/worlds/{chat.tale.id}/members/viewer", role)
    before = everything()
    with pytest.raises(openai.APIStatusError) as refusal:
        official_client(caller).chat.completions.create(
            model=f"{chat.tale.id}/mira", messages=HELLO
        )
    assert (refusal.value.status_code, chat.model.asked, everything()) == (status, [], before)


@pytest.mark.parametrize(
    ("body", "status", "param"),
    [
        ("{", 400, None),
        ([], 400, "request"),
        ({"messages": HELLO}, 400, "model"),
        ({"model": "vale/mira", "messages": []}, 400, "messages"),
        ({"model": "vale/mira", "messages": [{"role": "king"}]}, 400, "messages.0.role"),
        ({"model": "vale/mira", "messages": [message(">a\0")]}, 400, "messages.0.content"),
        ({"model": "vale/saga", "messages": HELLO}, 404, None),
        ({"model": "gpt-4", "messages": HELLO}, 404, None),
    ],
)
def test_bad_requests_are_refused_in_openais_shape(chat, body, status, param):
    answer = post(chat, body, "/v1//chat/completions")
    error = answer.json()["error"]
    assert (answer.status_code, error["param"], error["type"]) == (
        status,
        param,
        "invalid_request_error",
    )


def test_without_a_model_it_says_how_to_connect_one_and_keeps_nothing(chat, settings):
    settings.LLM_URL, before = "", everything()
    with pytest.raises(openai.InternalServerError, match="WORLDREAM_LLM_URL"):
        chat.send(">Hello.")
    assert everything() == before


def test_pictures_and_tool_calls_pass_through(chat):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Look."}, picture]},
        {"role": "assistant", "tool_calls": [{"id": "1"}]},
        {"role": "tool", "tool_call_id": "1", "content": "A heron."},
    ]
    assert post(chat, {"model": "vale/mira", "messages": messages}).status_code == 200
    asked, *rest = chat.model.asked[0]["messages"][-3:]
    assert (asked["content"][1:], rest, chat.kept) == (
        messages[0]["content"],
        messages[1:],
        ["Look."],
    )


def test_a_fork_is_named_after_a_tilde(chat):
    fork = chat.tale.fork()
    chat.send(">I hid the gold.", to="vale~fork/mira")
    assert (chat.tale.texts("mira"), fork.texts("mira")) == ([], ["owner: I hid the gold."])


def test_the_assistant_knows_its_own_user_and_no_other(chat, stranger):
    chat.tale.api.put("/v1/memories/user", {"occupation": "glassblower"})
    chat.send(">My dog is called Zorblax.", to="assistant")
    sent = chat.send(">What is my dog called?", to="assistant")
    assert ("Zorblax" in sent, "glassblower" in sent) == (True, True)
    assert "glassblower" not in chat.send(">Who am I?")
    official_client(stranger.api).chat.completions.create(
        model="assistant", messages=[message(">What is my dog called?")]
    )
    assert "Zorblax" not in str(chat.model.asked[-1])


def test_half_an_emoji_passes_from_the_model_and_is_refused_from_the_client(chat):
    body = {"model": "vale/mira", "messages": HELLO}
    chat.model.script += [says("Good \ud83d"), (200, {"error": "No \ud83d"}, {})]
    statuses = [post(chat, each).status_code for each in (body, body, body | {"stop": "\ud83d"})]
    assert statuses == [200, 502, 400]
