"""A player learns neither who is behind an alias, nor what a trauma filter hides."""

import re

import pytest

from claims.models import Claim
from memories.models import Remembrance
from tests.api import Api
from tests.conftest import logged_in
from tests.tale import Tale
from tests.worldream import players
from tests.worldream.routes import furnish

ROBBERY = "The Grey Fox stole the lantern at the Den."
TRAUMA = "Zorblax drowned the heron in the millrace."


@pytest.fixture
def player(tale):
    return players.add_player(tale)


@pytest.fixture
def seen(tale, player):
    """The same tale, read with the player's token."""
    theirs = Tale.__new__(Tale)
    theirs.api, theirs.id, theirs.slug = Api(player), tale.id, tale.slug
    return theirs


@pytest.fixture
def robbery(tale):
    """Mira's memory of Erik under his alias."""
    tale.api.patch(tale.at("erik"), {"aliases": ["the Grey Fox"]})
    return tale.write(ROBBERY, "mira")["memories"][0]


def places_showing(pattern, tale, values, player, pages, question):
    """Read everything as the player, and through View as."""
    pages.post(tale.url("view-as"), {"character": "mira"})
    texts = players.read_api(Api(player), tale, values, question)
    texts |= players.read_pages(logged_in(player), tale, values, question)
    viewed = players.read_pages(pages, tale, values, question)
    texts |= {f"View as {address}": text for address, text in viewed.items()}
    assert sum("The heron flew." in text for text in texts.values()) > 10
    return [place for place, text in texts.items() if re.search(pattern, text, re.IGNORECASE)]


@pytest.mark.one_database
def test_an_alias_leads_a_player_nowhere(tale, player, pages, seen):
    values = furnish(tale)
    tale.add("character", "Zorblax", aliases=["the Grey Fox"])
    tale.add("place", "Zorblax Cellar", aliases=["the Den"])
    told = tale.write(ROBBERY, "mira", "zorblax")["memories"]
    memory = next(each for each in told if each["character"] == "@mira")
    tale.revise("mira", memory, move_to="long")
    tale.write("The Grey Fox betrayed Mira.", "mira")
    tale.remember("mira", "The Grey Fox burnt the lantern.", tags=["trauma"])
    reworded = tale.remember("mira", "Somebody hid the lantern.")
    tale.revise("mira", reworded, content="The Grey Fox hid the lantern.", move_to="long")
    tale.believe("mira", "The Grey Fox is a thief", about="zorblax")
    tale.believe("mira", "He likes lanterns", about="zorblax", pro=[memory])
    tale.believe("mira", "Zorblax robbed it", about="mill", pro=[memory])
    assert "@zorblax" in tale.memory("mira", memory)["triggers"]

    values |= {"memory_id": memory["id"]}
    assert places_showing("zorblax", tale, values, player, pages, "Grey Fox lantern Den") == []
    assert seen.memory("mira", memory)["content"] == ROBBERY
    assert ROBBERY in seen.recall("mira", "Grey Fox")
    assert seen.recall("mira", "Zorblax") == []
    assert seen.api.get(tale.at("zorblax"), 404) == seen.api.get(tale.at("nobody"), 404)
    assert ROBBERY in tale.recall("mira", "Zorblax")


def test_a_player_who_knows_both_names_cannot_join_them(tale, player, seen, robbery):
    tale.revise("mira", robbery, move_to="long")
    bread = tale.write("Erik baked bread.", "mira")["memories"][0]
    belief = tale.believe("mira", "He is up early", pro=[bread, robbery])
    tale.recall("mira", "Erik")  # The author's index must not serve the player.
    client = logged_in(player)

    assert seen.api.get(tale.at("erik"))["aliases"] == []
    assert "Fox" not in str(seen.api.get("/nodes"))
    assert seen.memory("mira", robbery)["involved"] == []
    assert seen.memory("mira", bread)["involved"] == ["@erik"]
    assert seen.recall("mira", "Erik") == ["Erik baked bread."]
    assert seen.recall("mira", "the Grey Fox") == [ROBBERY]
    assert seen.reactions("mira", "Erik comes in.") == []
    assert "Erik" not in str(seen.context("mira", "The Grey Fox comes in.")["included"])
    [shown] = seen.claims("mira")
    assert (shown["id"], shown["supporting_memory_ids"]) == (belief["id"], [bread["id"]])
    seen.api.post(tale.at("mira", "/context"), {"situation": "", "involved": ["Grey Fox"]}, 400)
    assert "Erik" in client.get(tale.url("mentions"), {"q": "eri"}).text
    assert "Erik" not in client.get(tale.url("mentions"), {"q": "fox"}).text
    assert "Erik" not in client.get(tale.url("world"), {"q": "fox"}).text
    page = client.get(tale.url("node", "erik")).text
    assert ("baked bread" in page, "Fox" in page) == (True, False)
    assert tale.memory("mira", robbery)["involved"] == ["@erik"]
    assert tale.api.get(tale.at("erik"))["aliases"] == ["the Grey Fox"]


def test_an_alias_does_not_show_who_was_listening(tale, seen, robbery):
    tale.write("Erik baked bread.", "mira", scene="Bakery")
    tale.write("I hate the Grey Fox.", "erik", speaker="mira", scene="Alone")
    assert [b["character"] for b in tale.api.get(tale.at("mira", "/relationships"))["results"]] == [
        "@erik"
    ]
    assert seen.api.get(tale.at("mira", "/relationships"))["results"] == []


def test_removing_an_alias_does_not_unmask_its_bearer(tale, seen, robbery):
    tale.revise("mira", robbery, move_to="long", triggers=["lantern", "@erik"])
    tale.api.patch(tale.at("erik"), {"aliases": []})
    [reaction] = seen.reactions("mira", "A lantern.")
    assert "erik" not in str(reaction).lower()
    assert seen.memory("mira", robbery)["involved"] == []
    seen.api.get(tale.at("erik"), 404)


@pytest.mark.parametrize(
    "statement",
    [
        "Erik is the Grey Fox.",
        "He is really the Grey Fox",
        "Erik ist Grey Fox",
        "Grey Fox就是Erik。",
    ],
)
def test_a_player_learns_an_alias_when_their_character_does(tale, seen, robbery, statement):
    tale.api.patch(tale.at("erik"), {"aliases": ["the Grey Fox", "Old Tom"]})
    assert seen.recall("mira", "Erik") == []
    belief = tale.believe("mira", statement, pro=[robbery])
    assert seen.api.get(tale.at("erik"))["aliases"] == ["the Grey Fox"]
    assert seen.recall("mira", "Erik") == [ROBBERY]
    assert seen.memory("mira", robbery)["involved"] == ["@erik"]
    tale.api.patch(f"/claims/{belief['id']}", {"stance": "denies", "version": belief["version"]})
    assert seen.memory("mira", robbery)["involved"] == []


def test_nothing_short_of_that_belief_teaches_an_alias(tale, seen, robbery):
    tale.believe("erik", "Erik is the Grey Fox", about="ash")
    tale.believe("ash", "Erik is the Grey Fox")
    for statement in ("Erik is not the Grey Fox", "Erik is the Grey Fox's brother"):
        tale.believe("mira", statement, category="identity")
    suspicion = tale.believe("mira", "Erik is the Grey Fox", stance="suspects", pro=[robbery])
    assert seen.api.get(tale.at("erik"))["aliases"] == []
    assert suspicion["id"] in [claim["id"] for claim in seen.claims("mira")]
    # A language model may be told the aliases, so its word does not show that she knows.
    Claim.objects.filter(pk=suspicion["id"]).update(stance="believes", model="tiny")
    assert seen.api.get(tale.at("erik"))["aliases"] == []
    assert suspicion["id"] not in [claim["id"] for claim in seen.claims("mira")]


def test_a_models_wording_does_not_unmask_an_alias(tale, seen, robbery):
    worded = {"gist": "Erik stole it.", "effects": "Hides lanterns. Fears Erik."}
    Remembrance.objects.filter(atom=robbery["id"]).update(triggers=["erik", "lantern"], **worded)
    shown = seen.memory("mira", robbery)
    assert [shown[name] for name in ("content", "effects", "triggers")] == [
        *(ROBBERY, "Hides lanterns."),
        ["lantern"],
    ]


@pytest.mark.one_database
def test_a_player_sees_neither_the_trauma_filter_nor_what_it_hides(tale, player, pages, seen):
    values = furnish(tale)
    tale.add("character", "Zorblax")
    fresh = tale.write(f"{TRAUMA} #trauma", "mira", "zorblax")["memories"][0]
    old = tale.remember("mira", TRAUMA, tier="long", category="trauma")
    belief = tale.believe("mira", "Water is deadly", about="mill", pro=[fresh, old])
    drawn = tale.believe("mira", "It has a millrace", about="mill", pro=[old])
    Claim.objects.filter(pk=drawn["id"]).update(model="tiny")
    assert TRAUMA in seen.recall("mira", "heron")
    counted = seen.tiers("mira")["stats"]["total_memories"]

    tale.traits("mira", trauma_filter=True, memory_quality="poor")
    values |= {"memory_id": old["id"], "claim_id": belief["id"]}
    hidden = 'zorblax|millrace|trauma.filter|shut out|shuts out|"veiled":true'
    assert places_showing(hidden, tale, values, player, pages, "heron") == []
    assert seen.tiers("mira")["stats"]["total_memories"] == counted - 2
    assert "Water is deadly" in [claim["statement"] for claim in seen.claims("mira")]
    with_traits = seen.context("mira")["text"]
    assert TRAUMA in tale.texts("mira")

    tale.traits("mira", trauma_filter=True)
    assert seen.context("mira")["text"] == with_traits
    tale.traits("mira", trauma_filter=False)
    assert TRAUMA in seen.recall("mira", "heron")
