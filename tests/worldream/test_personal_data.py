import json

from django.test import Client

from core.models import User
from tests.conftest import PASSWORD, logged_in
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
