"""A page that has gone stale overwrites and deletes nothing that it never showed."""

import pytest

from core.models import User
from tests.forms import form_in, open_form
from tests.tale import START

STALE = "has changed since you saw it"
PASTE = "The door opened.\r\n\r\nThe lamp went out."


def bodies(tale):
    return [entry["body"] for entry in tale.entries()]


def paste(tale, pages):
    composer = open_form(pages, tale.url("story", "saga"), "Add to the story")
    return form_in(composer.send(body=PASTE, witnesses="mira", follow=True), "Undo")


def test_undoing_a_paste_spares_the_entries_that_have_its_numbers_by_now(tale, pages):
    undo = paste(tale, pages)
    tale.api.post(tale.of_world("/rewind"), {"to_turn": 0}, 200)
    tale.write("A new beginning.", "mira")
    assert "Nothing was undone" in undo.send(follow=True).text
    assert bodies(tale) == ["A new beginning."]


def test_undoing_a_paste_spares_an_entry_that_was_edited_since(tale, pages):
    undo = paste(tale, pages)
    tale.api.patch(f"/entries/{tale.entries()[0]['id']}", {"body": "An hour of work."})
    undo.send()
    assert bodies(tale) == ["An hour of work.", "The lamp went out."]


def test_a_rewind_is_previewed_again_when_the_story_has_gone_on(tale, pages):
    for body in ("One.", "Two."):
        tale.write(body, "mira")
    preview = open_form(pages, tale.url("branch", 1), "Preview the rewind").send()
    tale.write("Three.", "mira")
    again = form_in(preview, "Rewind").send(previewed=1)
    assert (STALE in again.text, "Three." in again.text, len(bodies(tale))) == (True, True, 3)
    form_in(again, "Rewind").send(previewed=1)
    assert bodies(tale) == ["One."]


def deletions(tale):
    """Each confirmation's page, a change behind its back, and the route of what it deletes."""
    entry = tale.write("The key is in the well.", "mira")
    memory, skill = entry["memories"][0]["id"], tale.learn("mira", "Riding", level=1)
    claim, fork = tale.believe("mira", "He is sly"), tale.fork()
    tale.api.put("/v1/memories/user", {"occupation": "baker"})
    said = {"session_id": "one", "signals": {"trust": 0.9}}
    tale.api.post("/relations/assistant/sessions", said)

    def write():
        tale.write("More.", "mira")

    def reword():
        tale.api.patch(f"/entries/{entry['id']}", {"body": "An hour of work."})

    return {
        "world": (tale.url("world-delete"), write, f"/worlds/{tale.id}"),
        "fork": (
            fork.url("simulation-delete"),
            lambda: fork.write("More."),
            fork.of_world("/clock"),
        ),
        "character": (tale.url("node-delete", "mira"), write, tale.at("mira")),
        "story": (tale.url("node-delete", "saga"), write, tale.at("saga")),
        "entry": (tale.url("entry-delete", entry["id"]), reword, f"/entries/{entry['id']}"),
        "memory": (
            tale.url("memory", "mira", memory) + "erase/",
            reword,
            f"/memory-atoms/{memory}",
        ),
        "skill": (
            tale.url("skill-delete", "mira", skill["id"]),
            lambda: tale.train("mira", "Riding"),
            tale.at_skill("mira", "Riding"),
        ),
        "belief": (
            tale.url("belief", "mira", claim["id"]) + "erase/",
            lambda: tale.api.patch(f"/claims/{claim['id']}", {"version": 1, "statement": "No"}),
            f"/claims/{claim['id']}",
        ),
        "profile": (
            "/profiles/user/delete/",
            lambda: tale.api.put("/v1/memories/user", {"occupation": "smith"}),
            "/v1/memories/user",
        ),
        "relationship": (
            "/companions/assistant/delete/",
            lambda: tale.api.post("/relations/assistant/sessions", said | {"session_id": "two"}),
            "/relations/assistant/sessions/one",
        ),
    }


@pytest.mark.parametrize(
    "what",
    [
        *("world", "fork", "character", "story", "entry", "memory"),
        *("skill", "belief", "profile", "relationship"),
    ],
)
def test_a_deletion_is_asked_again_when_there_is_more_to_lose(tale, pages, what):
    page, change, route = deletions(tale)[what]
    form = open_form(pages, page, "Cancel")
    change()
    again = form.send()
    assert STALE in again.text
    tale.api.get(route)
    form_in(again, "Cancel").send()
    tale.api.get(route, 404)


def edits(tale):
    """Each form's page and field, and how the API writes and reads that field."""
    entry = tale.write("The key is in the well.", "mira")
    memory, skill = entry["memories"][0]["id"], tale.learn("mira", "Riding", level=1)
    lore = tale.api.post(f"/worlds/{tale.id}/knowledge", {"content": "Salt is dear."})["id"]
    of_memory = tale.at("mira", f"/memories/{memory}")
    return {
        "layers": ("/companions/assistant/layers/", "anchors", "/relations/assistant/layers"),
        "admin": (f"/admin/worlds/turn/{entry['id']}/change/", "body", f"/entries/{entry['id']}"),
        "world": (tale.url("settings"), "description", f"/worlds/{tale.id}"),
        "node": (tale.url("node-edit", "mira"), "description", tale.at("mira")),
        "entry": (tale.url("entry-edit", entry["id"]), "body", f"/entries/{entry['id']}"),
        "memory": (tale.url("memory", "mira", memory) + "edit/", "content", of_memory, "PUT"),
        "situation": (
            tale.url("character", "mira"),
            "situation",
            tale.at("mira", "/situation"),
            "PUT",
        ),
        "skill": (
            tale.url("skill-edit", "mira", skill["id"]),
            "next_milestone",
            tale.at_skill("mira", "Riding"),
        ),
        "lore": (
            tale.url("lore-edit", lore),
            "content",
            f"/memory-atoms/{lore}",
            "PATCH",
            "summary",
        ),
    }


@pytest.mark.parametrize(
    "what", ["layers", "admin", "world", "node", "entry", "memory", "situation", "skill", "lore"]
)
def test_a_field_that_was_changed_elsewhere_is_shown_before_it_is_replaced(tale, pages, what):
    User.objects.update(is_staff=True, is_superuser=True)

    def scene(page, field, route, method="PATCH", key=None):
        button = "Witnesses" if what == "admin" else "Save"
        form, untouched = open_form(pages, page, button), open_form(pages, page, button)
        tale.api.expect(200, method, route, {key or field: "Theirs"})
        assert untouched.send().status_code == 302
        again = form.send(**{field: "Mine"})
        assert ("Changed elsewhere to “Theirs" in again.text, "Mine" in again.text) == (True, True)
        assert "Mine" not in str(stored := tale.api.get(route))
        assert "Theirs" in str(stored)
        form_in(again, button).send()
        assert "Mine" in str(tale.api.get(route))

    scene(*edits(tale)[what])


def test_an_old_list_of_people_takes_nobody_out_and_lets_nobody_back_in(tale, pages):
    tale.add("faction", "Guild")
    memory = tale.write("The key is in the well.", "mira", "erik")["memories"][0]["id"]
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira", "erik"]})
    holders = open_form(pages, tale.url("memory", "mira", memory) + "share/", "Save")
    members = open_form(pages, tale.url("node", "guild"), "Members")
    scene = open_form(pages, tale.url("story", "saga"), "Set the scene")
    tale.api.put(f"/memory-atoms/{memory}/characters", {"characters": [{"character": "mira"}]})
    tale.api.put(tale.at("guild", "/members"), {"members": ["erik"]})
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira"]})
    holders.send(holders=["mira", "erik", "ash"])
    members.send(members="ash")
    scene.send(cast=["mira", "erik", "ash"])
    assert tale.texts("erik") == []
    assert tale.api.get(tale.at("guild", "/members"))["members"] == ["@erik"]
    assert tale.api.get(tale.at("saga", "/scene"))["cast"] == ["@mira"]


def test_a_calendar_that_was_changed_elsewhere_is_not_replaced_unseen(tale, pages):
    route, frost = f"/worlds/{tale.id}/calendar", {"name": "Frost", "days": 28}
    tale.api.put(route, {"months": [frost]})
    form = open_form(pages, tale.url("calendar"), "Save")
    tale.api.put(route, {"months": [frost, {"name": "Thaw", "days": 30}]})
    again = form.send(weekdays="Oak, Elm")
    assert "Frost, 28, Thaw, 30" in again.text
    assert len(tale.api.get(route)["months"]) == 2
    assert form_in(again, "Save").send().status_code == 302


def test_an_old_composer_tells_nothing_to_one_who_has_left_since(tale, pages):
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira", "erik"]})
    composer = open_form(pages, tale.url("story", "saga"), "Add to the story")
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira"]})
    again = composer.send(body="The key is in the well.")
    assert ("Erik left the scene" in again.text, tale.entries()) == (True, [])
    form_in(again, "Add to the story").send()
    assert tale.entries()[0]["witnesses"] == ["@mira"]


@pytest.mark.parametrize(("retyped", "is_asked_again"), [("8 May 1203", False), ("+2 years", True)])
def test_the_clock_goes_to_the_date_that_stands_in_its_box(tale, pages, retyped, is_asked_again):
    tale.write("The soup was warm.", "mira")
    form = open_form(pages, tale.url("clock") + "?to=%2B1+year", "Move the clock")
    answer = form.send(to=retyped)
    if is_asked_again:
        assert (tale.clock, "By 7 May 1205" in answer.text) == (START, True)
        form_in(answer, "Move the clock").send()
    assert tale.clock[:10] == ("1205-05-07" if is_asked_again else "1203-05-08")


def test_an_old_skills_tab_ends_no_state_that_it_never_showed(tale, pages):
    tab = pages.get(tale.url("skills", "mira"))
    tale.states("mira", "injured")
    version = tab.context["shown"].current
    again = pages.post(tale.url("skills", "mira"), {"states": "drunk", "version": version})
    assert STALE in again.text
    assert tale.api.get(tale.at("mira", "/states"))["states"] == ["injured"]


def test_a_text_with_other_line_ends_can_be_edited(tale, pages):
    entry = tale.write("One.\r\nTwo.\rThree.", "mira")
    form = open_form(pages, tale.url("entry-edit", entry["id"]), "Save")
    form.send(body="Four.", **{"initial-body": "One.\r\nTwo.\r\nThree."})
    assert bodies(tale) == ["Four."]


def test_a_simulation_is_not_deleted_with_a_memory_that_was_added_since(tale, pages):
    fork = tale.fork()
    form = open_form(pages, fork.url("simulation-delete"), "Cancel")
    fork.remember("mira", "An hour of work.")
    assert STALE in form.send().text
