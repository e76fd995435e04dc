import copy
from base64 import b64encode

import pytest
from django.core.management import call_command

from core import jobs
from core.errors import Invalid
from tests.database import everything
from tests.memories.test_curation import tables_holding
from tests.model_server import answers
from tests.transfer import files
from tests.transfer.conftest import bring, tale_of, upload
from tests.transfer.files import CARD, CHAT, EVERY, chat, said
from transfer.imports import lifecycle
from transfer.imports.writer import ImportWriter
from transfer.models import Import
from worlds.models import World


def content():
    """Without what only counts versions, or records the import itself."""
    left_out = ("Import", "ImportStep", "World", "Mind", "Simulation")
    return {model: rows for model, rows in everything().items() if model.__name__ not in left_out}


@pytest.mark.parametrize("kind", ["png", "lorebook", "chat", "play", "prose", "csv"])
def test_again_adds_nothing_and_undo_leaves_what_was_there(tale, kind, tmp_path):
    tale.write("The heron flew.", speaker="mira")
    jobs.run_queued()
    before, first = content(), bring(tale.api, EVERY[kind])
    after = content()
    assert (first["state"], first["done"]) == ("done", first["total"])
    assert after != before
    assert (bring(tale.api, EVERY[kind])["added"], content()) == ({}, after)
    tale.api.post(f"/imports/{first['id']}/undo", status=200)
    jobs.run_queued()
    assert (content(), list(tmp_path.iterdir())) == (before, [])


def test_a_new_world_does_not_forget_and_goes_when_its_import_is_undone(api):
    made = bring(api, EVERY["chat"], "fresh")
    assert (made["world"], World.objects.get().forgetting) == ("fresh", False)
    assert tale_of(api, "fresh").clock == "2024-06-05T15:05:00Z"
    api.post(f"/imports/{made['id']}/undo", status=200)
    jobs.run_queued()
    assert (api.get(f"/imports/{made['id']}")["state"], World.objects.count()) == ("undone", 0)


def test_a_longer_chat_adds_only_its_new_lines(tale):
    bring(tale.api, chat(*CHAT))
    assert bring(tale.api, chat(*CHAT, said("Mira", "Late.", 9)))["added"] == {"entries": 1}
    assert (
        bring(tale.api, chat(CHAT[1], said("Mira", "Other.", 7), said("Erik", "Hm.")))["added"][
            "stories"
        ]
        == 1
    )
    assert (len(tale.recall("mira", "well")) > 0, tale.recall("erik", "well")) == (True, [])


@pytest.mark.parametrize("dates", [True, False])
def test_an_edited_message_is_skipped_with_a_reason(api, dates):
    log = [said(name, f"Line {n}.", n) for n, name in enumerate(["Mira", "Erik"] * 3)]
    bring(api, chat(*log), "quay", dates=dates)
    log[2] = said("Mira", "Quite other words.", 2)
    log += [said("Erik", "In the same minute.", 5)]
    again = bring(api, chat(*log), "quay", dates=dates)
    [skipped] = again["skipped"]
    assert ("edited" in skipped["reason"], skipped["count"]) == (True, 1)
    turns = tale_of(api, "quay").world.main.turns
    assert [turn.body for turn in turns.all()] == [*(f"Line {n}." for n in range(6)), log[6]["mes"]]
    api.patch(f"/entries/{turns.get(body='Line 2.').pk}", {"body": log[2]["mes"]})
    assert bring(api, chat(*log), "quay", dates=dates)["added"] == {}


def test_a_message_of_another_speaker_or_date_is_no_edit(api):
    log = [said(name, f"Line {n}.", n) for n, name in enumerate(["Mira", "Erik"] * 3)]
    bring(api, chat(*log), "quay")
    again = bring(api, chat(*log[:4], said("Erik", "Mine.", 4), said("Erik", "Later.", 9)), "quay")
    assert (again["added"], again["skipped"]) == ({"entries": 2}, [])


def test_a_chats_dates_do_not_move_the_clock_of_a_story_in_progress(tale):
    tale.write("The heron flew.", "mira")
    bring(tale.api, EVERY["chat"])
    assert (tale.clock[:4], "The heron flew." in tale.texts("mira")) == ("1203", True)


def test_a_cards_lore_is_its_own_and_its_keys_are_cues(tale, pages, member):
    bring(tale.api, EVERY["png"])
    assert tale.recall("jörn", "lantern") == ["Keeper keeps a green lamp for owner."]
    assert tale.recall("mira", "lantern") == tale.recall("jörn", "zebra") == []
    assert "Unprompted" not in tale.context("jörn", "lantern")["text"]
    address = f"/portraits/{tale.node('jörn').pk}.png"
    assert address in pages.get(tale.url("world")).text
    assert pages.get(address).content.startswith(b"\x89PNG")
    pages.force_login(
        World.objects.get(owner__username="stranger").owner,
        "django.contrib.auth.backends.ModelBackend",
    )
    assert pages.get(address).status_code == 404


def test_one_card_in_two_worlds_shares_nothing(api):
    for world in ("one", "two"):
        bring(api, CARD, world)
    one, two = tale_of(api, "one"), tale_of(api, "two")
    bring(api, chat(said("Jörn", "The key is in the well.")), "one")
    api.delete(f"/memory-atoms/{one.results('jörn', 'lantern')[0]['id']}")
    assert (one.recall("jörn", "lantern"), len(two.recall("jörn", "lantern"))) == ([], 1)
    assert (len(one.recall("jörn", "key")), two.recall("jörn", "key")) == (1, [])


def test_lore_is_common_unless_it_names_its_readers(tale):
    book = copy.deepcopy(files.WORLD_INFO)
    book["entries"]["5"] = {
        "content": "Mira snores.",
        "characterFilter": {"names": ["Mira"], "isExclude": True},
    }
    bring(tale.api, book)
    tale.add("character", "Newcomer")
    assert tale.texts("newcomer") == ["The ebb comes at noon."]
    assert tale.texts("mira") == ["The ebb comes at noon.", "The vault opens to a whistle."]
    assert tale.texts("erik") == ["Mira snores.", "The ebb comes at noon."]


@pytest.mark.parametrize(
    ("kind", "word"), [("card", "green"), ("chat", "well"), ("chatgpt", "roof")]
)
def test_an_erased_word_of_an_import_is_nowhere(api, kind, word):
    world = tale_of(api, bring(api, EVERY[kind], "fresh")["world"])
    atom = world.world.main.atoms.get(summary__contains=word)
    api.delete(f"/memory-atoms/{atom.pk}?with_entry=true")
    jobs.run_queued()
    assert list(tables_holding(word)) == []


def test_an_export_goes_to_the_assistant_and_the_relationship(tale):
    made = bring(tale.api, EVERY["export"])
    assert tale_of(tale.api, made["world"]).recall("assistant", "bees")[0].endswith("on the roof.")
    assert (made["world"], tale.api.get("/relations/assistant")["session_count"]) == (
        "assistant",
        1,
    )
    assert [s["value"] for s in tale.api.get("/v1/memories/suggestions")["results"]] == [
        "Be brief."
    ]
    assert bring(tale.api, EVERY["chatgpt"])["added"] == {}
    tale.api.post(f"/imports/{made['id']}/undo", status=200)
    jobs.run_queued()
    assert list(tables_holding("bees")) == list(tables_holding("Be brief")) == []


def test_corrections_in_the_preview_decide_who_knows_prose(api):
    scenes = {"1": {"present": ["Mira"]}, "2": {"present": ["Mira", "Oda"], "told_by": "Erik"}}
    bring(api, files.PROSE, "mill", names={"Ash": "Erik"}, add=["Oda"], scenes=scenes)
    mill = tale_of(api, "mill")
    assert (mill.node("erik").aliases, mill.recall("oda", "wheel")) == (["Ash"], [])
    assert [memory["told_by"] for memory in mill.held("oda")] == ["@erik"]
    guessed = mill.world.main.turns.filter(is_guessed=True)
    assert "".join(turn.body for turn in guessed).startswith("Ash walked home")
    for turn in guessed:
        api.patch(f"/entries/{turn.pk}", {"witnesses": ["oda"]})
    assert not mill.world.main.turns.filter(is_guessed=True).exists()


def test_the_model_reads_scenes_once_the_user_agrees_and_must_quote(api, model):
    made = upload(api, files.PROSE, "preview=true")
    address = f"/imports/{made['id']}"
    jobs.run_queued()
    assert (made["model_calls"], model.asked) == (2, [])
    present = [("Mira", "said Mira"), ("Ash", "Ash stood by"), ("Zed", "said Mira")]
    model.script.append(answers(present=[{"name": n, "quote": q} for n, q in present]))
    api.post(f"{address}/ask", status=200)
    jobs.run_queued()
    scenes = api.get(f"{address}/scenes")["results"]
    assert [(s["present"], s["by"]) for s in scenes] == [(["Mira"], "model"), (["Ash"], "rules")]
    api.post(f"{address}/start", status=200)
    jobs.run_queued()
    assert len(model.asked) == 2


def test_the_models_speakers_and_asides_count_only_with_a_quote(api, model):
    text = (
        'Mira, Erik and Oda sat down. "Tea?" said Oda.\n\n"No," said Erik.\n\n"Later," said Mira.'
    )
    text += '\n\n"The deed is forged."\n\n"Pass the salt."'
    address = f"/imports/{upload(api, text, 'world=inn&preview=true')['id']}"
    present = [
        {"name": name, "quote": "Mira, Erik and Oda sat"} for name in ("Mira", "Erik", "Oda")
    ]
    speakers = [
        {"paragraph": 3, "name": "Oda", "quote": "The deed is forged"},
        {"paragraph": 2, "name": "Oda", "quote": "The deed is forged"},
    ]
    asides = [
        {"paragraph": 3, "heard_by": ["Mira"], "quote": "The deed is forged"},
        {"paragraph": 4, "heard_by": ["Mira"], "quote": "she said in her ear"},
    ]
    model.script.append(answers(present=present, speakers=speakers, asides=asides))
    api.post(f"{address}/ask", status=200)
    jobs.run_queued()
    api.post(f"{address}/start", status=200)
    jobs.run_queued()
    turns = tale_of(api, "inn").world.main.turns
    later, deed, salt = (turns.get(body__contains=word) for word in ("Later", "deed", "salt"))
    assert (later.speaker.slug, deed.speaker.slug) == ("mira", "oda")
    assert ({w.slug for w in deed.witnesses.all()}, salt.witnesses.count()) == ({"mira", "oda"}, 3)


@pytest.mark.parametrize("ending", ["cancel", "refusal", "crash"])
def test_an_import_that_ends_halfway(api, monkeypatch, ending):
    monkeypatch.setattr("transfer.imports.writer.ENTRIES_AT_ONCE", 2)
    made, write = upload(api, EVERY["chat"], "world=fresh"), ImportWriter._entries

    def halfway(writer, lines):
        if writer.source.done:
            monkeypatch.setattr(ImportWriter, "_entries", write)
            if ending != "cancel":
                raise Invalid("No room.") if ending == "refusal" else jobs.TryLater
        write(writer, lines)
        if ending == "cancel":
            api.post(f"/imports/{made['id']}/undo", status=200)

    monkeypatch.setattr(ImportWriter, "_entries", halfway)
    jobs.run_queued()
    jobs.sweep(everything=True)
    jobs.run_queued()
    ended = api.get(f"/imports/{made['id']}")
    expected = {"cancel": ("undone", None), "refusal": ("failed", None), "crash": ("done", 4)}
    assert (ended["state"], ended["added"].get("entries")) == expected[ending]
    assert World.objects.exists() == (ending == "crash")


def test_a_long_import_goes_on_in_stints(api, monkeypatch):
    monkeypatch.setattr("transfer.imports.writer.ENTRIES_AT_ONCE", 1)
    monkeypatch.setattr(lifecycle, "TIME_LIMIT_SECONDS", -1)
    assert bring(api, EVERY["chat"], "fresh")["added"]["entries"] == 4


def test_a_refused_file_stores_nothing(api, tmp_path):
    assert upload(api, EVERY["chat"][:-9], status=400)["code"] == "unreadable"
    upload(api, CARD, "world=no+slug", 400)
    assert (Import.objects.count(), World.objects.count(), list(tmp_path.iterdir())) == (0, 0, [])


def test_an_import_is_its_users_own_and_takes_an_editor(tale, member, stranger):
    upload(member("viewer"), CARD, f"world={tale.id}", 403)
    address = f"/imports/{upload(tale.api, files.PROSE, 'preview=true')['id']}"
    for method, route in [
        ("GET", ""),
        ("PATCH", ""),
        ("GET", "/scenes"),
        ("POST", "/ask"),
        ("POST", "/start"),
        ("POST", "/undo"),
    ]:
        assert stranger.api.send(method, address + route, {}).status_code == 404
    assert stranger.api.get("/imports")["results"] == []
    bring(stranger.api, CARD, tale.id)
    assert not tale.world.nodes.filter(slug="jörn").exists()


def test_a_form_with_a_file_is_taken_too(api, tmp_path):
    (file := tmp_path / "Saga.jsonl").write_bytes(EVERY["chat"])
    with file.open("rb") as opened:
        made = api.client.post("/api/imports", {"file": opened, "world": "fresh"}).json()
    assert (made["title"], made["world"], made["counts"]["entries"]) == ("Saga", "fresh", 4)


def test_a_misspelt_name_in_a_correction_is_refused(api):
    address = f"/imports/{upload(api, files.PROSE, 'preview=true')['id']}"
    refusal = api.patch(address, {"scenes": {"1": {"present": ["Mirra"]}}}, 400)
    assert "Mirra is not in the cast" in refusal["detail"]


def test_undo_leaves_what_has_been_used_or_edited_since(tale, member):
    sheet = "name,kind\nOda,\nPim,\nRue,\nInn,place\nGuild,faction\nIdle,object"
    made = bring(tale.api, sheet)
    tale.api.patch(tale.at("oda"), {"description": "Mine now."})
    tale.traits("pim", memory_quality="poor")
    member("viewer")
    tale.api.put("/worlds/vale/members/viewer", {"role": "player", "character": "rue"})
    tale.write("It rained.", "mira", location="inn")
    tale.api.put(tale.at("guild", "/members"), {"members": ["mira"]})
    before = set(tale.world.nodes.values_list("slug", flat=True))
    tale.api.post(f"/imports/{made['id']}/undo", status=200)
    jobs.run_queued()
    assert before - set(tale.world.nodes.values_list("slug", flat=True)) == {"idle"}


def test_lore_that_is_kept_from_an_unknown_name_reaches_nobody(tale):
    entry = {"content": "She is adopted.", "characterFilter": {"names": ["m_1"], "isExclude": True}}
    assert bring(tale.api, {"entries": {"0": entry}}, names={"m_1": ""})["skipped"][0]["count"] == 1
    assert tale.texts("erik") == []
    bring(tale.api, {"entries": {"0": entry}}, names={"m_1": "Mira"})
    assert (tale.texts("mira"), tale.texts("erik")) == ([], ["She is adopted."])


def test_a_renamed_conversation_goes_on_where_it_was(api):
    [longer] = copy.deepcopy(files.CLAUDE)
    longer["chat_messages"].append({"sender": "human", "text": "And wasps."})
    bring(api, files.CLAUDE)
    assert bring(api, [longer | {"name": "Insects"}])["added"] == {"entries": 1}
    assert len(api.user.relationships.get().conversations.get().messages) == 3


@pytest.mark.parametrize("kind", ["card", "prose", "chat"])
def test_markup_in_a_file_stays_text_on_the_pages(api, pages, kind):
    marked = EVERY[kind].replace(b"Mira", b"<x-y>Mira").replace("Jörn".encode(), b"<x-y>")
    made = upload(api, marked, "preview=true&name=<x-y>")
    shown = [pages.get(f"/imports/{made['id']}/").text, pages.get("/imports/").text]
    pages.post(f"/imports/{made['id']}/", {"start": "", "format": "prose"})
    shown.append(pages.get(f"/imports/{made['id']}/").text)
    assert all("&lt;x-y&gt;" in page and "<x-y>" not in page for page in shown)


def test_counts_are_worded_by_their_number(api, pages, tmp_path):
    page = pages.get(f"/imports/{upload(api, EVERY['chat'], 'preview=true')['id']}/").text
    assert "<dt>scene</dt><dd>1</dd>" in page
    assert "<dt>entries</dt><dd>4</dd>" in page
    (file := tmp_path / "Saga.jsonl").write_bytes(EVERY["chat"])
    told = call_command("import_file", str(file), user=api.user.username, world="quay")
    assert "Saga (1 scene; 4 entries)" in told
    assert "3 characters, places and things; 1 story; 4 entries." in told


def test_a_cards_preview_shows_its_portrait(api, pages):
    [figure] = files.read(EVERY["png"]).figures.values()
    drawn, bare = (upload(api, EVERY[kind], "preview=true")["id"] for kind in ("png", "card"))
    assert f'base64,{b64encode(figure.portrait).decode()}"' in pages.get(f"/imports/{drawn}/").text
    assert "card-portrait" not in pages.get(f"/imports/{bare}/").text
    Import.objects.get(pk=drawn).path.unlink()
    assert "Cancel" in pages.get(f"/imports/{drawn}/").text
