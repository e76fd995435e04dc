import json

import pytest
from django.test import Client

from analysis.meaning.rating import Rating
from core import accounts
from core.models import User
from tests.api import Api
from tests.chats.conftest import Chatting, official_client
from tests.conftest import PASSWORD, logged_in
from tests.forms import open_form
from tests.memories.test_curation import tables_holding
from tests.worldream.routes import furnish


def test_the_download_holds_everything_of_ones_own_and_nothing_of_anothers(tale, pages, member):
    furnish(tale, "My zorblax.")
    said = [{"role": "user", "content": "The viewer's quokka."}]
    member("viewer").post("/relations/mira/sessions", {"session_id": "v", "messages": said})
    answer = pages.get("/account/download/")
    data = json.loads(answer.content)
    assert data.keys() == tale.api.get("/account/data").keys()
    [world] = data["worlds"]
    for part in (
        data["profiles"]["work"],
        data["relationships"][1]["conversations"],
        data["relationships"][1]["layers"],
        *(world[table] for table in ("worlds.turn", "claims.claim", "skills.skill")),
    ):
        assert "zorblax" in str(part)
    assert world["worlds.turn"][0]["witnesses"]
    assert not any(theirs in answer.text for theirs in ("quokka", "xylophone", "pbkdf2", "md5$"))


def test_deleting_an_account_takes_its_password_and_leaves_nothing(tale, stranger):
    furnish(tale, "My zorblax.")
    stranger.api.put(f"/worlds/{stranger.id}/members/owner", {"role": "editor"})
    tale.api.post(stranger.at("mira", "/memories"), {"content": "A guest's line."})
    assert list(tale.api.post("/account/delete", {"password": "guess"}, 400)["fields"]) == [
        "password"
    ]
    pages = logged_in(tale.api.user)
    tale.api.post("/account/delete", {"password": PASSWORD}, 204)
    assert list(tables_holding("zorblax")) == []
    assert [user.username for user in User.objects.all()] == ["stranger"]
    tale.api.get("/worlds", 401)
    assert pages.get("/profiles/").status_code == Client().get("/profiles/").status_code == 302
    assert len(stranger.held("mira")) == 2


def test_the_page_deletes_it_too(pages):
    assert "not your password" in pages.post("/account/", {"password": "guess"}).text
    assert "has been deleted" in pages.post("/account/", {"password": PASSWORD}, follow=True).text
    assert not User.objects.exists()


@pytest.fixture
def guest(tale, model, rated):
    """An editor who has chatted in the owner's world, long enough ago for it to have aged."""
    rated[None] = Rating(9, 9, ["death"])
    user = accounts.create_user(username="quillon", password=PASSWORD)
    tale.api.put(f"/worlds/{tale.id}/members/quillon", {"role": "editor"})
    tale.write("It begins.", "mira")
    chat = Chatting(tale, model)
    chat.client = official_client(api := Api(user))
    chat.send(">My brother was murdered, and I swore revenge.", "Poor quillon.", ">Thank you.")
    tale.write("Erik has never trusted @quillon, who killed his father.", "erik")
    tale.move_clock("1205-01-01")
    tale.fork()
    return api


def test_the_download_has_ones_chats_in_another_world_and_nothing_else_of_it(tale, guest):
    tale.api.post(tale.at("chats-with-quillon", "/entries"), {"body": "Plot.", "type": "note"})
    data = guest.get("/account/data")
    lines = [(line["speaker"], line["text"]) for line in data["chats"][0]["lines"]]
    assert lines[1:] == [("Mira", "Poor quillon."), ("quillon", "Thank you.")]
    assert "trusted" not in str(data)


@pytest.mark.parametrize("door", ["own", "admin"])
def test_a_deleted_accounts_name_and_upload_are_nowhere(
    tale, guest, door, django_capture_on_commit_callbacks
):
    guest.post("/imports?preview=true&name=cast.csv", b"name\nOda")
    upload = guest.user.imports.get().path
    assert upload.exists()
    with django_capture_on_commit_callbacks(execute=True):
        if door == "own":
            guest.post("/account/delete", {"password": PASSWORD}, 204)
        else:
            admin = logged_in(accounts.create_user(username="root", admin=True))
            admin.post(f"/admin/core/user/{guest.user.pk}/delete/", {"post": "yes"})
    assert (list(tables_holding("quillon")), upload.exists()) == ([], False)
    assert tale.recall("mira", "revenge")[0].startswith("Former member: My brother")
    assert "@former-member" in tale.held("erik")[0]["involved"]


def test_the_only_administrator_can_neither_leave_nor_step_down(db):
    root = accounts.create_user(username="root", password=PASSWORD, admin=True)
    pages, row = logged_in(root), f"/admin/core/user/{root.pk}"
    refusals = [
        pages.post("/account/", {"password": PASSWORD}).text,
        pages.post(f"{row}/delete/", {"post": "yes"}).text,
        open_form(pages, f"{row}/change/", "Superuser").send(is_superuser=None).text,
        Api(root).post("/account/delete", {"password": PASSWORD}, 409)["detail"],
    ]
    assert all("the only administrator" in text for text in refusals)
    accounts.create_user(username="second", admin=True)
    Api(root).post("/account/delete", {"password": PASSWORD}, 204)


def test_a_deleted_account_leaves_a_namesake_and_the_authors_words_alone(tale, guest):
    tale.add("character", "quillon the Tall")
    entry = tale.write("@quillon-the-tall killed the king, and @quillon wept.", "ash", importance=9)
    tale.revise("ash", entry["memories"][0], add_details="A quillon is a guard.", override=True)
    tale.move_clock("1206-01-01")
    guest.post("/account/delete", {"password": PASSWORD}, 204)
    [memory] = tale.held("ash")
    assert "quillon the Tall" in memory["context"]
    assert "Former member the Tall" not in str([memory, tale.transitions("ash", memory)])
    assert "A quillon is a guard." in str(tale.transitions("ash", memory))
