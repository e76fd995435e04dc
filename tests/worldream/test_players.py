"""A player sees only what their character knows. These walk every route."""

import re

import pytest

from tests.api import Api
from tests.conftest import logged_in
from tests.database import everything
from tests.tale import Tale
from tests.worldream.players import add_player
from tests.worldream.routes import API, PAGES, READING_POSTS, filled, furnish

SECRET = "zorblax"


@pytest.fixture
def player(tale):
    return add_player(tale)


def hide(tale):
    """The word in every place where the author may put what Mira does not know."""
    tale.add("character", f"Spy {SECRET}", slug="spy")
    tale.add("place", SECRET)
    tale.add("story", f"The {SECRET} plot", slug="plot")
    for slug in ("mira", "erik", "mill", "saga", "guild"):
        tale.api.patch(tale.at(slug), {"description": SECRET})
    theirs = tale.write(f"The heron is a {SECRET}.", "erik", "spy", scene=SECRET)
    tale.write("The heron landed.", "mira", "spy", external_id=SECRET)
    tale.write("Is the heron alone, my dear friend?", "spy", speaker="mira")
    tale.write(f"A note on the {SECRET}.", "mira", type="note")
    tale.tell("erik", theirs["memories"][0], "mira", content="The heron is harmless, my friend.")
    tale.believe("erik", SECRET, about="mira")
    tale.believe("erik", SECRET, about="mill")
    tale.learn("erik", SECRET)
    wiped = tale.write(f"Spy sold the heron a {SECRET}.", "mira")["memories"][0]
    tale.believe("mira", "He knows herons", pro=[wiped])
    tale.forget("mira", wiped, override=True)
    altered = tale.write(f"The heron ate a {SECRET} with @spy.", "mira")["memories"][0]
    tale.revise("mira", altered, content="The heron ate.", stance="mistake", override=True)
    tale.believe("mira", "He feeds herons", pro=[altered])
    tale.traits("mira", selective_memory=[SECRET], memory_conditions={SECRET: "detail_loss"})
    tale.api.put(tale.at("mira", "/situation"), {"situation": SECRET, "involved": ["spy"]})
    tale.fork(SECRET).write(f"The heron said {SECRET}.", "mira")
    return [theirs["memories"][0]["id"], wiped["id"], altered["id"]]


def addresses(routes, values, tale, memories):
    for route, view in routes:
        for memory in [values["memory_id"], *memories][: 4 if "memory_id" in route else 1]:
            address = filled(route, values | {"memory_id": memory}, tale)
            for variant in {address.replace("/mira", f"/{who}") for who in ("mira", "erik", "spy")}:
                yield route, view, variant


@pytest.mark.one_database
def test_no_route_shows_a_player_what_their_character_does_not_know(tale, player):
    values, api = furnish(tale), Api(player)
    memories, before, answers = hide(tale), everything(), {}
    for route, view, address in addresses(API, values, tale, memories):
        for method in {"get", "post", "put", "patch", "delete"} & set(dir(view.cls)):
            body = READING_POSTS.get(route.rpartition("/")[2])
            answer = api.send(method.upper(), address.removeprefix("/api"), body)
            answers[method, address] = (answer.status_code, answer.text)
    for path in ("/worlds", "/nodes", "/account/data", "/relations", "/notifications"):
        answers["get", path] = (200, str(api.get(path)))
    assert everything() == before
    assert re.findall(f".{{80}}(?:{SECRET}|@spy)", str(answers), re.IGNORECASE) == []
    opened = [address for (_m, address), (status, _text) in answers.items() if status == 200]
    assert len(opened) > 20
    assert [a for a in opened if "/nodes/erik/" in a or "/spy" in a] == []
    assert "The heron ate." in str(answers)
    assert "mistake" not in str(answers)


@pytest.mark.parametrize("is_trial", [False, True], ids=["player", "view-as"])
@pytest.mark.one_database
def test_no_page_shows_it_and_no_link_leads_nowhere(tale, player, pages, is_trial):
    values = furnish(tale)
    memories, client = hide(tale), pages if is_trial else logged_in(player)
    if is_trial:
        client.post(tale.url("view-as"), {"character": "mira"})
    before, seen = everything(), {}
    tried = [address for _route, _view, address in addresses(PAGES, values, tale, memories)]
    tried += [a.replace("/vale/", "/vale@5/") for a in tried if "/mira/memories" in a]
    search = [tale.url("memory-search", "mira") + "?q=heron", tale.url("mentions") + "?q="]
    waiting = [
        *search,
        tale.url("character", "mira") + "?situation=heron+Spy&max_tokens=999",
        *tried,
    ]
    while waiting:
        if (address := waiting.pop()) not in seen:
            seen[address] = page = client.get(address, follow=True)
            assert page.status_code == 200 or address in tried, address
            links = (part.split('"')[0] for part in page.text.split('href="')[1:])
            waiting += [link for link in links if link.startswith("/w/") and "@" not in address]
    assert [address for address, page in seen.items() if SECRET in page.text.lower()] == []
    assert (
        "The heron ate."
        not in client.get(tale.url("memory-archive", "mira"), {"words": SECRET}).text
    )
    assert sum(page.status_code == 200 for page in seen.values()) > 30
    assert all(client.post(a).status_code in (403, 404, 405) for a in tried if "view-as" not in a)
    assert everything() == before
    if is_trial:
        client.post(tale.url("view-as"))
        assert SECRET in client.get(tale.url("story", "saga")).text


def test_a_player_learns_nothing_from_a_refusal_the_past_or_another_run(tale, player):
    tale.write("It rained.", "mira")
    tale.write("Erik plotted.", "erik")
    tale.fork()
    api, own = Api(player), Tale(Api(player), "home")
    assert (
        api.get("/nodes/erik")["world"] == own.slug
    )  # the one in the vale is no rival for the slug
    assert api.get(tale.at("erik"), 404) == api.get(tale.at("nobody"), 404)
    refusals = [
        api.post(tale.at("mira", "/context"), {"situation": "", "involved": [who]}, 400)[
            "detail"
        ].replace(who, "")
        for who in ("erik", "nobody")
    ]
    assert refusals[0] == refusals[1]
    api.get(tale.at("mira", "/memories", "as_of_turn=1"), 403)
    api.get(tale.at("mira", "/memories", "simulation=fork"), 404)
    assert api.get(tale.of_world("/clock"))["turn"] == 1
    api.get(f"/relations/erik?world={tale.id}", 404)


def test_a_player_in_a_fork_sees_that_fork(tale, member):
    viewer, fork = member("viewer"), tale.fork()
    fork.write("A crow in the fork.", "mira")
    tale.write("A crow at home.", "mira")
    tale.api.put(fork.of_world("/members/viewer"), {"role": "player"}, 400)
    tale.api.put(fork.of_world("/members/viewer"), {"role": "player", "character": "mira"})
    assert [e["body"] for e in viewer.get(tale.at("saga", "/entries"))["results"]] == [
        "A crow in the fork."
    ]


def test_a_players_relationships_do_not_show_who_was_only_listening(tale, player):
    def met():
        bonds = Api(player).get(tale.at("mira", "/relationships"))["results"]
        return [bond["character"] for bond in bonds]

    tale.remember("mira", "Erik is a smith.")
    tale.write("Thank you, my dear friend, I trust you.", "erik", speaker="mira")
    assert met() == []
    tale.write("And I you.", "mira", speaker="erik")
    assert met() == ["@erik"]
