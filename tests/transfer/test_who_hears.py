"""Whispers, notes, late joiners and exits in imported chats and plays."""

import pytest

from tests.transfer.conftest import bring, tale_of
from tests.transfer.files import chat, heard, read, said

GREETINGS = [
    said("Ada", "Sit, both of you.", is_user=True),
    said("Pim", "Thanks."),
    said("Rue", "Gladly."),
]


def test_a_message_is_split_by_audience_and_a_second_import_adds_nothing(api):
    mixed = '"More soup?" *I whisper to Pim.* "Rue is a zorblax." (OOC: and a zebra)'
    log = [*GREETINGS, said("Ada", mixed, 1, is_user=True)]
    assert bring(api, chat(*log), "inn")["added"]["entries"] == 6
    inn = tale_of(api, "inn")
    known = {who: str(inn.texts(who)) for who in ("pim", "rue", "ada")}
    assert ["zorblax" in text for text in known.values()] == [True, False, True]
    assert ("soup" in known["rue"], "zebra" in str(known)) == (True, False)
    assert bring(api, chat(*log), "inn")["added"] == {}
    log[-1] = said("Ada", mixed.replace("soup", "bread"), 1, is_user=True)
    assert bring(api, chat(*log), "inn")["added"] == {}


def test_one_who_first_speaks_after_time_has_passed_only_may_have_heard(api, pages):
    log = [
        said("Ada", "The deed is a zorblax.", is_user=True),
        said("Pim", "I will keep that to myself."),
        said("Ada", "*Two weeks later, we reach the coast.*", is_user=True),
        said("Rue", "Fresh fish!"),
    ]
    made = bring(api, chat(*({**message, "send_date": None} for message in log)), "coast")
    coast = tale_of(api, "coast")
    assert coast.texts("rue") == ["Rue: Fresh fish!"]
    first, *_between, last = coast.world.main.turns.all()
    assert last.story_time - first.story_time == 14 * 24 * 3600
    [question] = api.get(coast.at(first.story.slug, "/review"))["results"]
    assert (question["kind"], question["character"], len(question["entries"])) == (
        "witness",
        "@rue",
        3,
    )
    assert coast.url("story-review", first.story.slug) in pages.get(f"/imports/{made['id']}/").text


def test_tool_calls_are_no_story():
    call = said("SillyTavern System", "Rolled.", is_system=True, extra={"tool_invocations": [{}]})
    log = read(chat(GREETINGS[0], call, GREETINGS[1]))
    assert (list(log.figures), log.skipped["Tool calls"]) == (["Ada", "Pim"], 1)


@pytest.mark.parametrize(
    ("direction", "hearers"),
    [
        ("Rue flounces out, slamming the door.", "Ada Pim"),
        ("She snatches up her shawl and hurries from the room.", "Ada Pim"),
        ("Rue falls asleep in the armchair.", "Ada Pim"),
        ("Rue retires to the window seat.", "Ada Pim Rue"),
        ("Rue begins to exit.", "Ada Pim Rue"),
    ],
)
def test_a_direction_in_any_wording(real_embedder, direction, hearers):
    opening = "ACT I\n\n[Enter Ada, Pim and Rue.]\n\nADA. Sit.\n\nRUE. Never.\n\n"
    play = f"{opening}[{direction}]\n\nPIM. Listen.\n\nADA. Well?\n\nPIM. Hm."
    assert heard(play)["Listen."] == hearers
