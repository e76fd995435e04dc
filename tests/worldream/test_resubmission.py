"""A form acts once, and a repeat lands where the first sending did."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from chats.page.views import STREAM
from core import accounts
from core.models import User
from tests.conftest import PASSWORD, logged_in
from tests.forms import open_form
from tests.model_server import streams
from worlds.models import World
from worlds.services import members


def forms(tale):
    """Each form's page, its button, what is typed, and a count of what it makes."""
    memory = tale.write("The key is in the well.", "mira")["memories"][0]["id"]
    tale.learn("mira", "Riding", level=1)
    tale.learn("mira", "Herding", blocked_by="fear")
    quest, world = tale.quests("mira")[0]["id"], tale.world
    memories = tale.node("mira").remembrances.count
    return {
        "character": (
            tale.url("node-new", "character"),
            "Add",
            {"title": "Oda"},
            world.nodes.count,
        ),
        "world": ("/new/", "Create world", {"title": "Moor"}, World.objects.count),
        "entry": (tale.url("story", "saga"), "Add to", {"body": "Hm."}, world.main.turns.count),
        "tell": (
            tale.url("memory-tell", "mira", memory),
            "Tell",
            {"listeners": "erik"},
            world.main.turns.count,
        ),
        "train": (tale.url("skills", "mira"), "Train", {}, memories),
        "fork": (tale.url("branch", 1), "Fork", {}, world.simulations.count),
        "complete": (tale.url("quest-complete", "mira", quest), "Complete", {}, memories),
        "token": ("/account/tokens/", "Expires", {"name": "Phone"}, tale.api.user.tokens.count),
        "invitation": (tale.url("members"), "Role", {}, world.invitations.count),
    }


@pytest.mark.parametrize(
    "what",
    ["character", "world", "entry", "tell", "train", "fork", "complete", "token", "invitation"],
)
def test_a_form_that_is_sent_twice_acts_once(tale, pages, what):
    page, button, typed, count = forms(tale)[what]
    form, before = open_form(pages, page, button), count()
    first, second = form.send(**typed), form.send(**typed)
    assert count() == before + 1
    assert first.status_code < 400
    assert (second.status_code, second.get("Location"), second.text) == (
        first.status_code,
        first.get("Location"),
        first.text,
    )


def test_the_same_values_on_a_fresh_page_act_again(tale, pages):
    tale.learn("mira", "Riding", level=1)
    for _ in range(2):
        open_form(pages, tale.url("skills", "mira"), "Train").send()
    assert tale.skill("mira", "Riding")["progress"] == 20


def test_a_refused_form_can_be_sent_again(tale, pages):
    form = open_form(pages, tale.url("members"), "Role")
    assert form.send(username="oda").status_code == 400
    accounts.create_user(username="oda")
    assert form.send(username="oda").status_code == 302


def test_the_browsers_next_user_is_not_shown_the_answer(tale, pages):
    form = open_form(pages, "/account/tokens/", "Expires")
    secret = form.send(name="Phone").context["issued"].secret
    form.client = logged_in(accounts.create_user(username="next"))
    again = form.send(name="Phone")
    assert (again.status_code, secret in again.text) == (409, False)


@pytest.mark.parametrize("got_first_answer", [False, True])
def test_a_friend_who_clicks_create_account_twice_is_logged_in(tale, settings, got_first_answer):
    settings.OPEN_REGISTRATION = True
    link = members.invite(by=tale.api.user, world=tale.world, role="editor").path
    friend = Client(enforce_csrf_checks=True)
    form, cookies = open_form(friend, link, "Create account"), friend.cookies.output(header="")
    typed = {"username": "oda", "password1": PASSWORD, "password2": PASSWORD}
    form.send(**typed)
    if not got_first_answer:
        friend.cookies.clear()
        friend.cookies.load(cookies)
    assert "Vale" in form.send(follow=True, **typed).text
    assert User.objects.filter(username="oda").count() == 1


def test_a_chat_message_that_is_sent_twice_is_said_once(tale, pages, model):
    model.script.append(streams("Hello."))
    form = open_form(pages, tale.url("chats", "mira"), "Send")
    list(form.send(text="Hi.", headers={"Accept": STREAM}).streaming_content)
    assert "Hello." in form.send(text="Hi.", follow=True).text
    assert tale.texts("mira") == ["Mira: Hello.", "owner: Hi."]


@pytest.mark.django_db(transaction=True)
def test_repeats_that_arrive_during_the_first_sending_wait_for_its_answer(tale, pages):
    form = open_form(pages, "/new/", "Create world")

    def send(_number):
        client = Client()
        client.cookies = pages.cookies
        try:
            return client.post(form.action, form.values | {"title": "Moor"})["Location"]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(send, range(4))) == {"/w/owner/moor/"}
    assert World.objects.filter(title="Moor").count() == 1


def test_a_form_that_only_sets_a_state_works_again_after_back(tale, pages):
    view_as = open_form(pages, tale.url("memories", "mira"), "View as")
    view_as.send(character="mira")
    open_form(pages, tale.url("world"), "See everything again").send()
    assert "You see only" in view_as.send(character="mira", follow=True).text
