import json

import pytest

from chats.page.views import STREAM
from core import jobs
from tests.conftest import logged_in
from tests.forms import open_form
from tests.model_server import fails, streams
from tests.stories.test_appraisals import later, stored


class Page:
    def __init__(self, tale, model, client, url):
        self.tale, self.model, self.client, self.url = tale, model, client, url

    def ask(self, *script, **fields):
        self.model.script += [streams(step) if isinstance(step, str) else step for step in script]
        response = self.client.post(self.url, fields, headers={"Accept": STREAM})
        events = list(map(json.loads, response.streaming_content))
        self.url, self.attempt = events[0]["url"], events[0]["attempt"]
        return events[1:]

    @property
    def kept(self):
        return [entry["body"] for entry in self.entries()]

    def entries(self, query=""):
        return self.tale.api.get(self.tale.at("chats-with-owner", "/entries", query))["results"]

    def stop(self, text, attempt=None):
        return self.client.post(f"{self.url}reply/", {**(attempt or self.attempt), "text": text})

    def begin(self, *pieces, **fields):
        """Start a reply, and return its events unread."""
        self.model.script.append(streams(*pieces))
        response = self.client.post(self.url, fields, headers={"Accept": STREAM})
        first = json.loads(next(events := iter(response.streaming_content)))
        self.url, self.attempt = first["url"], first["attempt"]
        return events

    @property
    def sent(self):
        return self.model.asked[-1]["messages"]


@pytest.fixture
def page(tale, model, pages, settings):
    settings.LLM_REPLIES_ONLY = True
    return Page(tale, model, pages, tale.url("chat-new", "mira"))


def test_a_reply_streams_and_draws_on_her_own_mind_and_the_profile(tale, page):
    tale.write("The key is in the well.", "mira")
    tale.write("The key is a forgery.", "erik")
    tale.api.put("/v1/memories/user", {"occupation": "beekeeper"})
    events = page.ask(streams("In the ", "well."), text="Where is the key?")
    assert events == [{"text": "In the "}, {"text": "well."}]
    assert page.kept == ["Where is the key?", "In the well."]
    opening, reminder = (message["content"] for message in page.sent)
    assert ("beekeeper" in opening, "in the well" in reminder) == (True, True)
    assert "forgery" not in str(page.sent)
    page.ask("Yes.", text="Are you sure?")
    assert page.sent[0]["content"] == opening
    assert str(page.sent).count("Where is the key?") == 1
    why = page.client.get(f"{page.url}4/").text
    assert ("The key is in the well." in why, "forgery" in why) == (True, False)


def test_only_the_version_that_is_kept_is_remembered(tale, page):
    page.ask("I kill the innkeeper.", text="What now?")
    page.ask("I spare the innkeeper.", reply="new")
    assert "I kill" not in str([page.sent, tale.held("mira"), tale.recall("mira", "kill")])
    open_form(page.client, page.url, "2 / 2").send(show=2)
    assert page.kept == ["What now?", "I kill the innkeeper."]
    assert tale.recall("mira", "spare") == []


@pytest.mark.parametrize("fault", [fails(400), streams(), streams(end=b"")])
def test_a_failed_reply_loses_neither_the_line_nor_the_earlier_reply(page, fault):
    assert "error" in page.ask(fault, text="What now?")[-1]
    page.ask("We wait.", reply="new")
    assert "error" in page.ask(fault, reply="new")[-1]
    assert page.kept == ["What now?", "We wait."]


def test_a_stopped_reply_that_is_continued_is_one_memory(tale, page):
    page.model.script.append(streams("The key", " is", " never seen."))
    response = page.client.post(page.url, {"text": "Tell me."}, headers={"Accept": STREAM})
    events = iter(response.streaming_content)
    page.url = json.loads(next(events))["url"]
    next(events)
    for close in response._resource_closers:
        close()
    assert page.kept == ["Tell me.", "The key"]
    page.ask("is in the well.", reply="more")
    assert tale.recall("mira", "well")[0] == "Mira: The key is in the well."
    assert len(page.kept) == 2


def test_a_stale_page_cannot_replace_a_later_reply(page):
    page.ask("One.", text="First?")
    attempt, again = page.attempt, open_form(page.client, page.url, "Regenerate")
    page.ask("Two.", text="Second?")
    assert page.stop("X", attempt).status_code == 409
    assert "has changed since you saw it" in again.send(reply="new", follow=True).text
    assert page.kept == ["First?", "One.", "Second?", "Two."]


def test_she_does_not_hear_what_is_said_after_she_has_left(tale, page):
    page.ask("Goodbye. *walks out*", text="Go now.")
    page.ask("...", text="Erik hid the key in the well.")
    assert "well" not in str(page.sent)
    assert tale.recall("mira", "well") == []


def test_commands_are_run_and_not_remembered(reader, tale, page):
    page.ask("Ha.", text="haha, I trust you completely, my friend")
    for command, shown in [
        ("/memory-save", "Trust"),
        ("/sleep", "Base tone"),
        ("/Vector", "radar"),
    ]:
        assert shown in page.client.post(page.url, {"text": command}).text
    assert "The commands are" in page.client.post(page.url, {"text": "/dance"}).text
    assert (len(page.kept), tale.api.get("/relations/mira")["session_count"]) == (2, 1)


def test_an_idle_chat_is_saved_once_and_its_copy_follows_an_edit(tale, page):
    page.ask("Ha.", text="I trust you with my xyzzy.")
    later(hours=0.4)
    assert tale.api.get("/relations/mira")["session_count"] == 0
    later(hours=0.6)
    page.client.post(page.url, {"text": "/memory-save"})
    assert tale.api.get("/relations/mira")["session_count"] == 1
    page.client.post(f"{page.url}1/", {"text": "I trust you."})
    jobs.run_queued()
    assert "xyzzy" not in stored(tale)
    page.client.post(f"{page.url}1/", {"delete": ""})
    jobs.run_queued()
    assert tale.api.get("/relations/mira")["session_count"] == 0


def test_the_assistants_chat_is_saved_to_the_assistant(tale, page):
    page.url = page.client.post("/companions/assistant/chat/", follow=True).redirect_chain[-1][0]
    page.ask("Hello.", text="I trust you.")
    later()
    assert tale.api.get("/relations/assistant")["session_count"] == 1


def test_another_editor_cannot_go_on_with_my_chat(page, member):
    page.ask("Hello.", text="Hello.")
    assert logged_in(member("editor").user).post(page.url, {"text": "Hi"}).status_code == 404


def test_without_a_model_nothing_is_stored_and_the_text_stays(tale, pages):
    response = pages.post(tale.url("chat-new", "mira"), {"text": "Where is the key?"})
    assert (response.status_code, "Where is the key?" in response.text) == (400, True)
    assert not tale.world.main.turns.exists()


def test_a_regeneration_that_breaks_off_leaves_the_whole_reply(tale, page):
    page.ask("We wait.", text="What now?")
    before = tale.held("mira")
    assert "error" in page.ask(streams("We", end=b""), reply="new")[-1]
    assert tale.held("mira") == before


def test_an_erased_reply_is_not_continued(tale, page):
    page.ask("The xyzzy is lost.", text="What now?")
    tale.api.delete(f"/memory-atoms/{tale.results('mira', 'xyzzy')[0]['id']}")
    assert page.client.post(page.url, {"reply": "more"}).status_code == 409
    assert tale.recall("mira", "xyzzy") == []


def test_regenerating_leaves_the_reply_before_a_deleted_line(page):
    page.ask("One.", text="First?")
    page.ask("Two.", text="Second?")
    page.client.post(f"{page.url}3/", {"delete": ""})
    page.ask("Three.", reply="new")
    assert page.kept == ["First?", "One.", "Three."]


def test_a_saved_chat_follows_a_rewind_and_stays_deleted(tale, page):
    page.ask("One.", text="First?")
    page.ask("Two.", text="My xyzzy?")
    page.client.post(page.url, {"text": "/memory-save"})
    tale.api.post(tale.of_world("/rewind"), {"to_turn": 2}, 200)
    jobs.run_queued()
    assert "xyzzy" not in stored(tale)
    tale.api.delete("/relations/mira")
    later()
    assert tale.api.get("/relations/mira")["session_count"] == 0


@pytest.mark.parametrize("is_over", [False, True], ids=["while writing", "once written"])
@pytest.mark.parametrize("seen", ["", "We"])
def test_a_stopped_regeneration_keeps_the_old_reply_and_nothing_unseen(tale, page, is_over, seen):
    page.ask("We wait.", text="What now?")
    before, events = tale.held("mira"), page.begin("We", " run.", reply="new")
    if is_over:
        list(events)
    page.stop(seen)
    list(events)
    assert page.kept == ["What now?", seen or "We wait."]
    assert "run" not in str(page.entries("set_aside=true"))
    page.client.post(f"{page.url}reply/", {"show": 2})
    assert tale.held("mira") == before


@pytest.mark.parametrize("is_over", [False, True], ids=["while writing", "once written"])
def test_a_reply_that_is_stopped_before_its_first_word_is_not_stored(page, is_over):
    events = page.begin("Unseen.", text="What now?")
    if is_over:
        list(events)
    page.stop("")
    list(events)
    assert (page.kept, page.entries("set_aside=true")) == (["What now?"], [])


def test_nothing_that_comes_after_the_page_has_hung_up_is_stored(page):
    page.client.defaults["waitress.client_disconnected"] = lambda: True
    list(page.begin("Unseen.", text="What now?"))
    assert page.kept == ["What now?"]


def test_an_old_tab_neither_edits_nor_deletes_a_line_that_has_changed(page):
    page.ask("One.", text="First?")
    old = open_form(page.client, page.url, "Delete")
    page.client.post(f"{page.url}1/", {"text": "An hour of work."})
    old.send(text="Second?")
    old.send(delete="")
    assert page.kept == ["An hour of work.", "One."]


def test_a_rewind_to_the_first_version_of_a_reply_brings_that_back(tale, page):
    page.ask("We wait.", text="What now?")
    page.ask("We run.", reply="new")
    tale.api.post(tale.of_world("/rewind"), {"to_turn": 2}, 200)
    assert tale.texts("mira") == ["Mira: We wait.", "owner: What now?"]
