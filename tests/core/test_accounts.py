import pytest
from django.test import Client

from core import accounts
from core.models import ApiToken, User
from tests.api import Api
from tests.conftest import PASSWORD

SIGN_UP = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}


def with_token(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"}).get("/api/worlds").status_code


def test_the_setup_link_makes_one_administrator_once(db, client):
    stale, key = accounts.issue_setup_key(), accounts.issue_setup_key()
    assert client.post(f"/setup/{stale}/", SIGN_UP).status_code == 404
    assert client.post(f"/setup/{key}/", SIGN_UP).url == "/"
    assert Client().post(f"/setup/{key}/", SIGN_UP | {"username": "eve"}).status_code == 404
    assert [(user.username, user.is_superuser) for user in User.objects.all()] == [("ada", True)]
    assert accounts.issue_setup_key() is None


def test_a_refused_setup_keeps_the_name_and_the_link(db, client):
    key = accounts.issue_setup_key()
    page = client.post(f"/setup/{key}/", SIGN_UP | {"password2": "other"})
    assert (page.status_code, 'value="ada"' in page.text) == (400, True)
    assert client.get(f"/setup/{key}/").status_code == 200


def test_registration_is_closed_until_it_is_opened(db, client, settings):
    assert client.post("/register/", SIGN_UP).status_code == 404
    assert not User.objects.exists()
    settings.OPEN_REGISTRATION = True
    client.post("/register/", SIGN_UP)
    assert not User.objects.get(username="ada").is_staff


def test_login_and_password_change(owner, client):
    assert client.get("/").url == "/login/?next=/"
    assert client.post("/login/", {"username": "owner", "password": PASSWORD}).url == "/"
    new = {
        "old_password": PASSWORD,
        "new_password1": "another-one-9",
        "new_password2": "another-one-9",
    }
    client.post("/account/password/", new)
    owner.refresh_from_db()
    assert owner.check_password("another-one-9")


def test_a_mobile_client_trades_its_password_for_a_revocable_token(owner, api):
    issued = Api().post("/tokens", {"username": "owner", "password": PASSWORD, "name": "Phone"})
    assert with_token(issued["token"]) == 200
    assert issued["token"] not in str(list(ApiToken.objects.values()))
    assert api.get("/tokens")["results"][0]["name"] == "Phone"
    api.delete(f"/tokens/{issued['id']}")
    assert with_token(issued["token"]) == 401


def test_nobody_revokes_anothers_token(api, stranger):
    stranger.api.delete(f"/tokens/{api.user.tokens.get().pk}", status=404)
    assert api.user.tokens.exists()


def test_a_deactivated_account_loses_its_tokens(api):
    User.objects.update(is_active=False)
    assert api.get("/worlds", 401)["code"] == "authentication_failed"


@pytest.mark.parametrize("route", ["/api/tokens", "/login/"])
def test_guessing_passwords_is_throttled(owner, client, route):
    options = {"content_type": "application/json"} if "api" in route else {}
    for _ in range(10):
        client.post(route, {"username": "owner", "password": "wrong"}, **options)
    refused = client.post(route, {"username": "owner", "password": PASSWORD}, **options)
    assert (refused.status_code, refused["Retry-After"]) == (429, "900")


def test_the_page_shows_a_new_token_once(pages, owner):
    secret = pages.post("/account/tokens/", {"name": "Game"}).context["issued"].secret
    assert with_token(secret) == 200
    assert secret not in pages.get("/account/tokens/").text
    pages.post(f"/account/tokens/{owner.tokens.get().pk}/revoke/")
    assert with_token(secret) == 401
