from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from core import accounts
from core.models import User
from tests.conftest import PASSWORD, logged_in
from worlds.services import members

SIGN_UP = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
NEW_PASSWORD = {"new_password1": "another-one-9", "new_password2": "another-one-9"}


@pytest.fixture
def root(db):
    return logged_in(accounts.create_user(username="root", admin=True))


def invite(pages, tale, **part):
    return pages.post(tale.url("members"), {"role": "editor", **part}).context["link"]


def test_an_administrators_link_makes_one_ordinary_account(root, client):
    link = root.post("/people/").context["link"]
    assert root.post(link).status_code == 200  # trying it oneself does not use it up
    assert client.post(link, SIGN_UP | {"username": "ROOT"}).status_code == 400
    assert client.post(link, SIGN_UP).url == "/"
    assert Client().post(link, SIGN_UP | {"username": "eve"}).status_code == 404
    assert list(User.objects.filter(is_staff=False).values_list("username")) == [("ada",)]


def test_an_owners_link_gives_a_part_but_no_account(tale, stranger, pages, client):
    link = invite(pages, tale, role="player", character="mira")
    assert "Log in to accept" in client.post(link, SIGN_UP).text
    assert not User.objects.filter(username="ada").exists()
    guest = logged_in(stranger.api.user)
    assert "play Mira in Vale" in guest.get(link).text
    assert not tale.world.memberships.exists()
    assert "what Mira knows" in guest.post(link, follow=True).text
    assert guest.post(link).status_code == 404


def test_with_open_registration_it_gives_both(tale, pages, client, settings):
    settings.OPEN_REGISTRATION = True
    client.post(invite(pages, tale), SIGN_UP)
    assert list(tale.world.memberships.values_list("user__username", "role")) == [("ada", "editor")]


def test_a_link_ends_by_time_by_withdrawal_and_with_its_maker(tale, pages, client):
    first, second = invite(pages, tale), invite(pages, tale)
    with time_machine.travel(timezone.now() + timedelta(days=7)):
        assert client.get(first).status_code == 404
    pages.post(tale.url("invitation-withdraw", tale.world.invitations.first().pk))
    assert [client.get(link).status_code for link in (first, second)] == [404, 200]
    User.objects.filter(username="owner").update(is_active=False)
    assert client.get(second).status_code == 404


def test_a_link_bears_the_public_address(root, settings):
    settings.PUBLIC_URL = "https://stories.example"
    assert root.post("/people/").context["link"].startswith("https://stories.example/join/")


def test_a_reset_link_works_once_and_ends_a_lockout_and_other_logins(root, owner, pages, client):
    for _ in range(10):
        client.post("/login/", {"username": "owner", "password": "wrong"})
    link = root.post(f"/people/{owner.pk}/reset/").context["link"]
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        assert client.get(link).status_code == 404
    assert client.post(client.get(link).url, NEW_PASSWORD).url == "/login/"
    assert client.post("/login/", {"username": "owner", "password": "another-one-9"}).url == "/"
    assert Client().get(link).status_code == 404
    assert pages.get("/").url.startswith("/login/")


def test_an_invitation_lowers_no_role_and_stays_usable(tale, member):
    editor, viewer = logged_in(member("editor").user), logged_in(member("viewer").user)
    lower = members.invite(by=tale.api.user, world=tale.world, role="viewer").path
    assert "higher role" in editor.get(lower).text
    assert editor.post(lower).status_code == 409
    assert Client().get(lower).status_code == 200
    viewer.post(members.invite(by=tale.api.user, world=tale.world, role="editor").path)
    assert list(tale.world.memberships.values_list("role", flat=True)) == ["editor", "editor"]
