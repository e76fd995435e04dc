from email.utils import formatdate

import pytest
import time_machine

from core import accounts
from core.checks import language_model_is_named
from core.llm import client, connection, failures
from core.models import ModelCall
from tests.conftest import logged_in
from tests.model_server import HANG_UP, KEY, STALL, fails, says, scripted_server

pytestmark = pytest.mark.one_database

NOW = 1_800_000_000


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(client.time, "sleep", taken.append)
    return taken


def ask():
    return client.complete(
        [{"role": "user", "content": "Hi there."}], purpose="test", user=None, max_tokens=9
    )


def test_tokens_are_recorded_as_the_server_counts_them_or_else_estimated(db, model):
    model.script += [
        says("<think>Hm.</think> Hello.", usage={"prompt_tokens": 7, "completion_tokens": 2})
    ]
    model.script += [says([{"type": "text", "text": "Good day."}], usage={"prompt_tokens": "many"})]
    assert [ask(), ask()] == ["Hello.", "Good day."]
    assert (model.asked[0]["path"], model.asked[0]["key"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
    )
    estimated, counted = ModelCall.objects.all()
    assert (counted.prompt_tokens, counted.completion_tokens, counted.is_estimated) == (7, 2, False)
    assert estimated.is_estimated
    assert min(estimated.prompt_tokens, estimated.completion_tokens) > 0


@time_machine.travel(NOW, tick=False)
@pytest.mark.parametrize(
    ("faults", "waited"),
    [
        ([fails(429, Retry_After="7")], [7]),
        ([fails(503, Retry_After=formatdate(NOW + 4, usegmt=True))], [4]),
        ([fails(500, Retry_After="soon"), HANG_UP], [0.5, 1]),
        ([(200, b'{"choices": [', {"Content-Length": 99})], [0.5]),
    ],
)
def test_a_passing_fault_is_waited_out(db, model, pauses, faults, waited):
    model.script += faults
    assert (ask(), pauses) == ("Hello.", waited)


@pytest.mark.parametrize(
    ("script", "code", "calls"),
    [
        ([fails(500, f"Bad {KEY}")] * 9, "model_refused", 3),
        ([fails(429, Retry_After="3600")], "model_busy", 1),
        ([fails(401, f"Wrong key {KEY[:9]}***")], "model_key", 1),
        ([fails(404, "No such model.")], "model_refused", 1),
        ([STALL], "model_timeout", 1),
        ([(200, b"<html>", {})], "model_garbled", 1),
        ([(200, {"choices": []}, {})], "model_garbled", 1),
        ([(200, [1], {})], "model_garbled", 1),
        ([says(None)], "model_silent", 1),
        ([says("<think>And so on")], "model_silent", 1),
    ],
)
def test_a_lasting_fault_has_a_code_and_never_the_key(
    db, model, pauses, settings, script, code, calls
):
    model.script += script
    settings.LLM_PATIENCE = 0.2 if script == [STALL] else 60
    with pytest.raises(failures.ModelFailure) as raised:
        ask()
    assert (raised.value.code, len(model.asked), ModelCall.objects.get().failure) == (
        code,
        calls,
        code,
    )
    assert KEY[:9] not in raised.value.detail
    assert raised.value.__cause__ is None


def test_only_an_administrator_connects_a_model_and_its_key_goes_nowhere_else(tale, pages):
    root = logged_in(accounts.create_user(username="root", admin=True))
    with scripted_server() as first, scripted_server() as second:
        given = {"url": f"{first.url}/chat/completions", "model": "tiny", "key": KEY}
        assert pages.post("/language-model/", given).status_code == 403
        shown = [root.post("/language-model/", given).text]
        assert "It works" in shown[0]
        assert tale.api.get("/status")["llm"] == "tiny"
        for url in (first.url, second.url):
            shown.append(root.post("/language-model/", {"url": url, "model": "other"}).text)
        keys = [{call["key"] for call in server.asked} for server in (first, second)]
        assert keys == [{f"Bearer {KEY}"}, {"Bearer none"}]
        shown.append(root.post("/language-model/", given).text)
    for url in (
        "localhost:1/v1",
        "ftp://localhost/v1",
        "http://a:b@localhost/v1",
        "http://localhost:x/",
    ):
        refused = root.post("/language-model/", given | {"url": url})
        assert refused.status_code == 400
        shown.append(refused.text)
    shown += [
        root.get(page).text for page in ("/language-model/", "/admin/core/modelserver/1/change/")
    ]
    assert KEY not in str([shown, tale.api.get("/account/data")])
    root.post("/language-model/", {"disconnect": ""})
    assert connection.current() is None


def test_a_half_set_environment_is_reported_at_the_start(settings):
    assert language_model_is_named() == []
    settings.LLM_URL, settings.LLM_MODEL, settings.LLM_KEY = "localhost", "", "key\n"
    assert len(language_model_is_named()) == 3
