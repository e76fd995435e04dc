"""Conversations from ChatGPT and Claude keep their titles and their place in time."""

from datetime import UTC, datetime
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from chats.models import ConversationSource
from core import jobs
from relations.models import Conversation
from tests.transfer.conftest import bring
from tests.transfer.files import node

pytestmark = pytest.mark.one_database

SESSIONS = "/relations/assistant/sessions"


def chatgpt(key, title, date):
    time = date and datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp()
    mapping = {"a": node(None, "user", f"Tell me about {title}.")}
    return {"id": key, "title": title, "create_time": time, "mapping": mapping}


def claude(key, title, date):
    messages = [{"sender": "human", "text": f"Tell me about {title}."}]
    return {"uuid": key, "name": title, "created_at": date, "chat_messages": messages}


def history(api):
    return [(s["title"], s["created_at"][:10]) for s in api.get(SESSIONS)["results"]]


@pytest.mark.parametrize("talk", [chatgpt, claude])
def test_they_show_their_titles_and_dates_in_the_order_of_those(api, pages, talk):
    bring(api, [talk("id-2", "Wasps", "2024-05-01T12:00:00")])
    bring(api, [talk("id-1", "Bees", "2023-03-14T12:00:00")])
    assert history(api) == [("Bees", "2023-03-14"), ("Wasps", "2024-05-01")]
    assert api.get(f"{SESSIONS}/id-1")["number"] == 1
    page = pages.get(api.user.relationships.get().get_absolute_url()).text
    assert ("1. Bees" in page, "March 14, 2023" in page, "id-1" in page) == (True, True, False)
    bring(api, [talk("id-1", "Bees", "2023-03-14T12:00:00") | {"title": "Hives", "name": "Hives"}])
    assert history(api)[0] == ("Hives", "2023-03-14")


@pytest.mark.parametrize("date", ["2023-03-14T12:00:00", None])
def test_old_conversations_leave_a_drift_warning_standing(api, date):
    for number, warmth in enumerate([0.9, 0.9, 0.9, 0.9, 0.1]):
        api.post(SESSIONS, {"session_id": f"s{number}", "signals": {"warmth": warmth}})
    jobs.run_queued()
    bring(api, [chatgpt(f"id-{n}", f"Topic {n}", date) for n in range(5)])
    assert [drift["dimension"] for drift in api.get("/relations/assistant")["drift"]] == ["warmth"]
    assert api.get(SESSIONS)["results"][-1]["session_id"] == "s4"
    assert api.user.relationships.get().slept_through == Conversation.objects.latest("pk").pk


def test_a_date_in_the_future_does_not_stay_the_latest(api):
    bring(api, [chatgpt("id-1", "Bees", "2999-01-01T00:00:00")], dates=False)
    assert api.post(SESSIONS, {"session_id": "s", "signals": {"warmth": 0.5}})["number"] == 2


def test_an_upgrade_gives_earlier_imports_their_titles_and_dates(api):
    api.post(SESSIONS, {"session_id": "own", "signals": {"warmth": 0.5}})
    bring(api, [chatgpt("id-000001", "Bees (wild)", "2023-03-14T12:00:00")])
    Conversation.objects.update(title="", created_at=(now := timezone.now()))
    migration = import_module("relations.migrations.0003_date_imported_conversations")
    moved = {"Sitting": ConversationSource}  # The migration knows it by its name of that time.
    then = SimpleNamespace(get_model=lambda app, name: moved.get(name) or apps.get_model(app, name))
    migration.date_imported(then, SimpleNamespace(connection=connection))
    assert history(api) == [("Bees (wild)", "2023-03-14"), (None, str(now.date()))]
