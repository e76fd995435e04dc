"""A restore brings back what was lost by mistake, but not what was removed for good."""

import shutil
from contextlib import suppress

import pytest
from django.contrib.auth.models import Group
from django.test import Client

from chats import conversations
from chats.page import local_chat
from chats.personas import assistant_of
from claims.models import Claim
from claims.services.claims import erase_claim
from core import accounts, jobs, tokens
from core.errors import NotFound
from core.models import User
from profiles import suggestions
from tests.api import Api
from tests.conftest import PASSWORD, logged_in
from tests.memories.test_curation import tables_holding
from tests.transfer.conftest import bring, tale_of
from worldream.account.deletion import delete_account
from worldream.operations import backups, invariants, upgrades
from worldream.operations import restore as restoring
from worlds import access
from worlds.services import members

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _own_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def back_up():
    backups.back_up(file := backups.new_path("backup"))
    return file


def restore(file):
    replaced = restoring.restore(file, replace=True)
    assert list(invariants.breaches()) == []
    return replaced


def usernames():
    return set(User.objects.values_list("username", flat=True))


def is_open(invited):
    with suppress(NotFound):
        return bool(members.find_invitation(invited.path.split("/")[-2]))
    return False


def test_access_that_was_taken_away_stays_away(tale, stranger, member, curator):
    owner, root = tale.api.user, accounts.create_user(username="root", admin=True)
    revoked, by_admin = (tokens.issue_token(user=owner, name=name) for name in "ab")
    editor, leaving_browser, staying_browser = member("editor"), logged_in(root), logged_in(root)
    spent, withdrawn, unused = (members.invite(by=None) for _ in range(3))
    file = back_up()

    tokens.revoke_token(user=owner, token_id=revoked.token.pk)
    staying_browser.post(f"/admin/core/apitoken/{by_admin.token.pk}/delete/", {"post": "yes"})
    stranger.api.post("/account/delete", {"password": PASSWORD}, 204)
    members.sign_up_by_invitation(invitation=spent.invitation, username="new", password=PASSWORD)
    members.withdraw_invitation(world=None, invitation_id=withdrawn.invitation.pk)
    tale.api.delete("/worlds/vale/members/viewer")
    tale.api.put("/worlds/vale/members/editor", {"role": "viewer"})
    curator.groups.clear()
    User.objects.filter(pk=curator.pk).update(is_active=False)
    owner.set_password("a-newer-password")
    owner.save()
    old_cookie = leaving_browser.cookies["sessionid"].value
    leaving_browser.post("/logout/")
    leaving_browser.cookies["sessionid"] = old_cookie

    for _ in range(2):  # The record of the removals outlasts a restore.
        restore(file)
        assert [tokens.authenticate_token(t.secret) for t in (revoked, by_admin)] == [None, None]
        assert usernames() == {"owner", "root", "editor", "viewer"}
        assert list(tables_holding("xylophone")) == []
        assert [is_open(each) for each in (spent, withdrawn, unused)] == [False, False, True]
        assert list(tale.world.memberships.values_list("user", "role")) == [
            (editor.user.pk, "viewer")
        ]
        assert not Group.objects.get(name="Curators").user_set.exists()
        assert not User.objects.get(pk=curator.pk).is_active
        assert User.objects.get(pk=owner.pk).check_password("a-newer-password")
        browsers = (leaving_browser, staying_browser)
        assert [each.get("/profiles/").status_code for each in browsers] == [302, 200]


def test_erased_text_stays_erased(tale):
    def erase(memory, query=""):
        tale.api.delete(f"/memory-atoms/{memory['id']}?{query}")

    entries = [tale.write(f"It is a {word}.", "mira") for word in ("numbat", "quokka", "heron")]
    without_entry, with_entry, _kept = (entry["memories"][0] for entry in entries)
    by_hand = tale.remember("erik", "It is a wombat.")
    original = tale.remember("erik", "It is a dingo.")
    tale.believe("mira", "He keeps a potoroo.", pro=[with_entry])
    belief = tale.believe("mira", "He eats bilby.")
    fork = tale.fork()
    file = back_up()

    erase(without_entry)
    erase(with_entry, "with_entry=true&with_beliefs=true")
    erase(by_hand)
    for claim in Claim.objects.filter(statement=belief["statement"]):
        erase_claim(claim=claim)
    # This copy is in no backup, and its original is gone by the time that it is erased.
    later = tale.fork("later")
    tale.api.delete("/worlds/vale/simulations/fork")
    tale.world.main.events.filter(atoms=original["id"]).delete()
    erase(next(memory for memory in later.held("erik") if "dingo" in memory["content"]))

    restore(file)
    for word in ("quokka", "wombat", "dingo", "potoroo", "bilby"):
        assert list(tables_holding(word)) == [], word
    assert list(tables_holding("numbat")) == ["worlds_turn"]
    assert tale.texts("mira") == fork.texts("mira") == ["It is a heron."]


@pytest.mark.one_database
def test_erasing_a_rewritten_entry_spares_the_fork_that_kept_the_old_words(tale):
    entry, fork = tale.write("It is a heron.", "mira"), tale.fork()
    file = back_up()
    [memory] = tale.api.patch(f"/entries/{entry['id']}", {"body": "It is a quokka."})["memories"]
    tale.api.delete(f"/memory-atoms/{memory['id']}")
    restore(file)
    assert (tale.texts("mira"), fork.texts("mira")) == ([], ["It is a heron."])


def save_chat(tale, *lines):
    visit, mira = access.visit(tale.api.user, tale.world), tale.node("mira")
    for line in lines:
        chat = local_chat.say(local_chat.LocalChat(visit, mira), line)
    conversations.save(visit, mira, chat.scene)
    return chat.scene


def test_deleted_private_records_stay_deleted(tale):
    api, user = tale.api, tale.api.user
    api.put("/v1/memories/user", {"occupation": "Keeps a numbat"})
    api.put("/v1/memories/work", {"current_projects": [{"name": "Heron"}]})
    for whom, word in [("assistant", "quokka"), ("assistant", "egret"), ("erik", "wombat")]:
        said = [{"role": "user", "content": f"Haha, I love my {word}."}]
        api.post(f"/relations/{whom}/sessions", {"session_id": word[0], "messages": said})
    offer = suggestions.Offer("interests", "bilby", "I like the bilby.")
    suggestions.offer(user=user, offers=[offer], origin="", by="tiny")
    line = save_chat(tale, "I own a dingo.").turns.get()
    file = back_up()

    api.delete("/v1/memories/user")
    api.delete("/relations/assistant/sessions/q")
    api.delete("/relations/erik")
    suggestions.decide(user=user, suggestion_id=user.suggestions.get().pk, accept=False)
    api.delete(f"/memory-atoms/{line.events.get().atoms.get().pk}?with_entry=true")

    restore(file)
    for word in ("numbat", "quokka", "wombat", "bilby", "dingo"):
        assert list(tables_holding(word)) == [], word
    assert "relations_conversation" in tables_holding("egret")
    assert list(tables_holding("heron")) == ["profiles_profile"]


@pytest.mark.one_database
def test_what_was_deleted_by_mistake_comes_back(tale, member):
    viewer, confined = member("viewer"), Api(tale.api.user, world_id=tale.world.pk)
    line = save_chat(tale, "I saw a heron.").turns.get()
    file = back_up()
    tale.api.delete(f"/entries/{line.pk}")
    jobs.run_queued()
    assert list(tables_holding("heron")) == []
    tale.api.delete("/worlds/vale")

    restore(file)
    assert {"worlds_turn", "relations_conversation"} <= set(tables_holding("heron"))
    assert [api.get(f"/worlds/{tale.id}")["slug"] for api in (viewer, confined)] == ["vale"] * 2


@pytest.mark.one_database
def test_what_was_made_again_or_made_later_is_no_removal(tale, member):
    member("viewer")
    tale.api.put("/v1/memories/user", {"occupation": "Baker"})
    monday = back_up()
    tale.api.delete("/v1/memories/user")
    tale.api.delete("/worlds/vale/members/viewer")
    tale.api.put("/v1/memories/user", {"occupation": "Smith"})
    tale.api.put("/worlds/vale/members/viewer", {"role": "editor"})
    newcomer = Api(accounts.create_user(username="newcomer"))

    friday = restore(monday)
    assert "newcomer" not in usernames()
    restore(friday)
    assert list(tables_holding("smith")) == ["profiles_profile"]
    assert tale.world.memberships.get().role == "editor"
    assert newcomer.get("/worlds")["results"] == []


@pytest.mark.one_database
def test_the_last_administrator_of_a_backup_stays_deleted(db):
    first = accounts.create_user(username="first", admin=True)
    file = back_up()
    accounts.create_user(username="second", admin=True)
    delete_account(user=first)
    restore(file)
    assert usernames() == set()


@pytest.mark.one_database
def test_the_removals_of_another_installation_destroy_nothing(release):
    """This installation has the backup's names, account numbers and, from an archive, its ids."""
    api = Api(User.objects.create(pk=1, username="owner"))
    delete_account(user=User.objects.create(pk=2, username="leaver"))
    bring(api, release.archive.read_bytes())
    tale = tale_of(api, "vale")
    [memory] = [each for each in tale.held("mira") if "zorblax" in each["content"]]
    api.delete(f"/memory-atoms/{memory['id']}?with_entry=true")

    restore(release.backup)
    assert usernames() == {"owner", "leaver", "stranger"}
    assert "memories_memoryatom" in tables_holding("zorblax")
    assert tokens.authenticate_token(release.facts["revoked_token"])
    login = Client().post("/login/", {"username": "owner", "password": release.facts["password"]})
    assert login.status_code == 302


def test_removals_made_under_the_release_are_inferred(released_installation):
    release = released_installation
    upgrades.migrate()
    restore(release.backup)
    assert usernames() == {"owner", "stranger"}
    assert list(tables_holding("quokka")) == []
    assert list(tables_holding("zorblax")) == ["worlds_turn"]
    assert tokens.authenticate_token(release.facts["revoked_token"]) is None
    assert tokens.authenticate_token(release.facts["token"])
    assert list(tables_holding(release.facts["model_key"])) == []


@pytest.mark.one_database
def test_an_account_that_a_restore_by_the_release_displaced_is_not_deleted(released_installation):
    release = released_installation
    displaced = backups.new_path("before-restore")
    shutil.copy(release.backup, displaced)
    upgrades.migrate()
    restore(displaced)
    assert "leaver" in usernames()


@pytest.mark.one_database
def test_the_chats_that_starting_afresh_deleted_stay_deleted(api):
    visit, assistant = assistant_of(api.user)
    local_chat.say(local_chat.LocalChat(visit, assistant), "I own a dingo.")
    file = back_up()
    api.delete("/relations/assistant")
    restore(file)
    assert list(tables_holding("dingo")) == []
