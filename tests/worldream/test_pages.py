import html
import re
from urllib.parse import quote

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from core import tokens
from tests.forms import open_form
from tests.worldream.routes import OWN_PAGES, PAGES, filled, furnish
from worlds.models import World
from worlds.services import members
from worlds.services.nodes import create_node

MARKUP = '<script>alert("x")</script>{{ 7|add:7 }}'


def test_markup_stays_text_on_every_page(tale, pages):
    values = furnish(tale, f"@erik {MARKUP}")
    tale.api.patch("/worlds/vale", {"title": MARKUP, "description": MARKUP})
    for slug in ("mira", "erik", "mill", "saga"):
        tale.api.patch(tale.at(slug), {"title": MARKUP, "description": MARKUP, "aliases": [MARKUP]})
    tale.api.put(tale.at("saga", "/scene"), {"name": MARKUP})
    tale.api.put(tale.at("mira", "/situation"), {"situation": MARKUP})
    everywhere = {"tags": [MARKUP], "triggers": [MARKUP], "effects": MARKUP, "add_details": MARKUP}
    tale.revise("mira", {"id": values["memory_id"]}, importance=9, **everywhere)
    tale.move_clock("1210-01-01")
    user = tale.api.user
    tokens.issue_token(user=user, name=MARKUP, world_id=tale.world.pk)
    tale.api.post(f"/imports?preview=true&name={quote(MARKUP.replace('/', ''))}", b"name\nOda")
    addresses = [
        "/",
        "/notifications/",
        "/account/",
        "/account/tokens/",
        "/imports/",
        members.invite(by=user, world=tale.world, role="player", character=tale.node("mira")).path,
        *(filled(route, values, tale) for route, _ in PAGES + OWN_PAGES),
    ]
    shown = [
        pages.get(address, {"q": "script", "to": "+1 year"}, follow=True) for address in addresses
    ]
    assert {page.status_code for page in shown} == {200, 405}
    assert not [page.request["PATH_INFO"] for page in shown if "<script>alert" in page.text]
    assert sum("&lt;script&gt;alert" in page.text for page in shown) > 20


def test_a_form_error_keeps_what_was_typed(tale, pages):
    typed = {
        "type": "dialog",
        "body": "A long speech.",
        "story_time": "30 February 1203",
        "witnesses": "ash",
    }
    page = pages.post(tale.url("story", "saga"), typed)
    assert page.status_code == 400
    assert all(
        part in page.text for part in ("A long speech.", "from 1 to 28", "Choose who speaks.")
    )
    assert 'value="ash" checked' in page.text
    assert tale.entries() == []


def test_a_paste_is_split_and_can_be_undone(tale, pages):
    tale.write("Earlier.", "mira")
    text = "Chapter 1\r\n\r\nThe door opened.\r\n\r\nErik: Who is there?"
    landing = pages.post(
        tale.url("story", "saga"), {"type": "narration", "body": text, "witnesses": "mira"}
    )
    assert "first=2&last=4" in landing.url
    assert [entry["type"] for entry in tale.entries()[1:]] == ["note", "narration", "dialog"]
    assert tale.texts("mira") == ["Earlier.", "Erik: Who is there?", "The door opened."]
    open_form(pages, landing.url, "Undo").send()
    assert tale.texts("mira") == ["Earlier."]


@pytest.mark.parametrize(
    ("typed", "stays"), [({}, False), ({"is_whisper": "on"}, True), ({"type": "note"}, True)]
)
def test_whoever_is_unticked_has_left_unless_it_is_a_whisper(tale, pages, typed, stays):
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira", "erik"]})
    for fields in ({"body": "Psst.", "witnesses": "mira", **typed}, {"body": "The key is here."}):
        open_form(pages, tale.url("story", "saga"), "Add to the story").send(**fields)
    assert tale.texts("erik") == ["The key is here."] * stays


def hidden_fields(page):
    found = re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', page.text)
    return {name: [html.unescape(v) for n, v in found if n == name] for name, _value in found}


def test_a_stale_form_does_not_undo_what_was_changed_meanwhile(tale, pages):
    entry = tale.write("A secert.", "mira", "erik")
    opened = pages.get(tale.url("entry-edit", entry["id"]))
    tale.api.patch(f"/entries/{entry['id']}", {"witnesses": ["mira"]})
    typed = {
        "type": "narration",
        "body": "A secret.",
        "witnesses": ["mira", "erik"],
        "story_time": "1203-05-07 12:00",
    }
    pages.post(tale.url("entry-edit", entry["id"]), hidden_fields(opened) | typed)
    assert (tale.texts("mira"), tale.texts("erik")) == (["A secret."], [])


def test_an_entry_that_leaps_ahead_asks_first_and_the_leap_can_be_undone(tale, pages):
    tale.write("Erik carried the apples to the market.", "mira")
    before = tale.held("mira")
    typed = {"type": "narration", "body": "Later.", "story_time": "1230-05-07"}
    asked = pages.post(tale.url("story", "saga"), typed)
    assert ("will be forgotten" in asked.text, tale.held("mira")) == (True, before)
    pages.post(tale.url("story", "saga"), hidden_fields(asked) | typed)
    assert tale.held("mira") == []
    pages.post(tale.url("clock"), {"to": "1203-05-08", "undo_aging": "on"})
    assert (tale.held("mira"), tale.transitions("mira", before[0])) == (before, [])


def test_htmx_gets_the_partial_alone(tale, pages):
    headers = {"HX-Request": "true", "HX-Target": "memories"}
    page = pages.get(tale.url("memories", "mira"), headers=headers)
    assert page.text.strip().startswith('<div id="memories"')
    assert "HX-Target" in page["Vary"]


def test_an_expired_login_does_not_replace_the_page(tale):
    answer = Client().post(tale.url("story", "saga"), headers={"HX-Request": "true"})
    assert (answer.status_code, answer["HX-Reswap"]) == (403, "none")


def queries(fetch):
    fetch()  # fills the caches
    with CaptureQueriesContext(connection) as captured:
        assert fetch().status_code == 200
    return len(captured)


@pytest.mark.parametrize(
    "where",
    [
        "story saga",
        "memories mira",
        "memory-timeline mira",
        "character mira",
        "node mill",
        "world",
        "/entries saga",
        "/memories mira",
        "/memory-events mira",
        "beliefs mira",
        "/claims mira",
        "review",
    ],
)
@pytest.mark.one_database
def test_a_list_takes_as_many_queries_for_many_rows_as_for_one(tale, pages, where):
    tale.add("place", "Mill")
    name, *slug = where.split()

    def fetch():
        return tale.api.send("GET", tale.at(*slug, name)) if "/" in name else pages.get(address)

    address = "/" if "/" in name else tale.url(name, *slug)
    counts = []
    for rows in (1, 8):
        for _ in range(rows):
            entry = tale.write(
                "@ash saw a heron.", "mira", speaker="erik", location="mill", event_type="told"
            )
            for stance in ("believes", "denies"):
                tale.believe(
                    "mira", entry["id"], about="mill", stance=stance, pro=entry["memories"][:1]
                )
        counts.append(queries(fetch))
    assert counts[0] == counts[1]


def test_the_demo_world_fills_all_tiers_and_keeps_its_secret(reader, pages, api):
    for _ in range(2):
        pages.post("/demo/")
    assert sorted(World.objects.values_list("slug", flat=True)) == [
        "gannet-light",
        "gannet-light-2",
    ]
    for who, knows in [("ilse", True), ("tobin", True), ("maren", False), ("nessa", False)]:
        assert all(
            api.get(f"/nodes/{who}/memories?world=gannet-light")["stats"]["at_hand"].values()
        )
        found = api.post(f"/nodes/{who}/recall?world=gannet-light", {"query": "lamp"}, 200)
        assert ("put out the lamp" in str(found)) is knows


def test_the_demo_world_has_a_false_belief_that_rests_on_planted_evidence(reader, pages, api):
    pages.post("/demo/")
    [belief] = api.get("/nodes/maren/claims?subject=tobin&category=history")["results"]
    first = api.get(f"/claims/{belief['id']}/audits")["results"][0]
    purse = api.get(f"/memory-atoms/{first['evidence_memory_ids'][0]}")
    assert (belief["stance"], purse["id"] in belief["supporting_memory_ids"]) == ("believes", True)
    assert "purse" in purse["summary"]
    for who, knows in [("crake", True), ("maren", False)]:
        assert (
            "slipped a purse" in str(api.post(f"/nodes/{who}/recall", {"query": "purse"}, 200))
        ) is knows


def test_a_large_cast_comes_in_pages_and_can_be_searched(tale, pages):
    for number in range(30):
        create_node(world=tale.world, kind="character", title=f"Guard {number}")
    shown = [
        pages.get(tale.url("world"), q).context["page"] for q in ({}, {"page": 2}, {"q": "mi"})
    ]
    assert [len(page) for page in shown] == [30, 3, 1]
    assert shown[-1][0].title == "Mira"
