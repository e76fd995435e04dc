import csv
import io
import json
import random
import zipfile
from pathlib import Path

import pytest

from core import jobs
from stories.branches.tables import TABLES
from tests.transfer import files
from tests.transfer.conftest import bring, download, tale_of, upload
from tests.transfer.test_readers import mistyped
from tests.worldream.routes import furnish
from transfer.archive import format as archive
from transfer.archive.tables import NAMES
from transfer.exporters import EXPORTS
from worlds.models import World

FIRST_VERSION = Path(__file__).with_name("archive-1.zip")


def exported(tale, who, kind, query=""):
    return download(tale.api, tale.at(who, f"/export/{kind}", query))


def archive_of(tale):
    return download(tale.api, f"/worlds/{tale.id}/archive")


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def full(tale):
    values = furnish(tale)
    bring(tale.api, files.card_png())
    tale.tell("mira", {"id": values["memory_id"]}, "ash")
    tale.decide("mira", tale.quests("mira")[0], "accept")
    tale.move_clock("1210-01-01")
    tale.fork()
    jobs.run_queued()
    return tale


def minds(tale):
    """What it answers, without ids."""
    return [
        (
            tale.context(who, "heron")["text"],
            [(q["title"], q["status"]) for q in tale.quests(who)],
            tale.texts(who, "as_of_turn=1"),
        )
        for who in ("mira", "erik", "ash", "jörn")
    ]


def test_export_wipe_import_and_export_again_gives_the_same_bytes(tale):
    first, before = archive_of(full(tale)), minds(tale)
    tale.api.delete(f"/worlds/{tale.id}")
    assert bring(tale.api, first)["state"] == "done"
    assert members(archive_of(tale)) == members(first)
    assert minds(tale) == before
    assert b"xylophone" not in b"".join(members(first).values())
    assert bring(tale.api, first)["added"] == {}


def test_a_copy_in_the_same_installation_answers_alike_and_shares_nothing(tale, stranger):
    original = archive_of(full(tale))
    bring(stranger.api, original, "copy")
    theirs = tale_of(stranger.api, "copy")
    assert minds(theirs) == minds(tale)
    for atom in theirs.world.main.atoms.filter(
        summary__contains="heron", event__turn__telling=None
    ):
        stranger.api.delete(f"/memory-atoms/{atom.pk}?with_entry=true")
    assert archive_of(tale) == original


def test_an_archive_never_replaces_a_world(tale, stranger):
    refused = bring(stranger.api, archive_of(tale), "vale")
    assert (refused["state"], "exists" in refused["error"]) == ("failed", True)
    assert len(stranger.entries()) == 1


def test_an_archive_of_the_first_version_opens(api):
    bring(api, FIRST_VERSION.read_bytes(), "old")
    old = tale_of(api, "old")
    assert old.texts("ash", "as_of=1203-05-08") == ["Mira: The heron flew."]
    now, then = members(archive_of(old)), members(FIRST_VERSION.read_bytes())
    renamed = {archive.member_for(model, 1): archive.member_for(model) for model in NAMES}
    for name in then.keys() - {archive.MANIFEST, "tables/worlds.world.jsonl"}:
        rows = then[name].replace(b'"is_overseen"', b'"via_narrator"').splitlines()
        for earlier, later in zip(rows, now[renamed[name]].splitlines(), strict=True):
            assert json.loads(earlier).items() <= json.loads(later).items(), name


def test_an_archive_has_every_table_of_a_world():
    assert NAMES.keys() == archive.PATHS.keys() | TABLES.keys()
    assert len(set(NAMES.values())) == len(NAMES)


def test_a_damaged_archive_is_refused_and_stores_nothing(api):
    whole, chance, states = members(FIRST_VERSION.read_bytes()), random.Random(1), set()
    for name in chance.sample(
        sorted(name for name in whole if whole[name] and "jsonl" in name), 20
    ):
        rows = [json.dumps(mistyped(json.loads(row), chance)) for row in whole[name].splitlines()]
        ended = bring(api, files.zipped(whole | {name: "\n".join(rows)}), "old")
        states.add(ended["state"])
        assert World.objects.exists() == (ended["state"] == "done"), name
        World.objects.all().delete()
    assert states <= {"done", "failed"}
    assert "failed" in states


def test_a_newer_archive_is_refused_by_name(api):
    newer = files.zipped(
        {archive.MANIFEST: {"format": archive.NAME, "version": archive.VERSION + 1}}
    )
    assert "newer" in upload(api, newer, status=400)["detail"]


@pytest.mark.parametrize("kind", ["card.json", "card.png"])
def test_unknown_extensions_survive_the_round_trip(tale, kind):
    bring(tale.api, files.card_png())
    again = files.read(exported(tale, "jörn", kind))
    [figure], [lore] = again.figures.values(), again.lore
    assert figure.card["extensions"] == {"theirs/card": {"a": True}}
    assert figure.card["description"] == "{{char}} tends the light."
    assert figure.card["character_book"]["entries"][0]["content"] == "Not in force."
    assert (lore.book["extensions"], lore.fields["extensions"]["theirs/entry"]) == (
        {"theirs/book": 1},
        [2],
    )
    assert lore.fields["decorators"] == ["@@depth 2"]
    assert bring(tale.api, exported(tale, "jörn", kind))["added"] == {}


def test_world_info_keeps_its_own_fields(tale):
    bring(tale.api, files.WORLD_INFO)
    book = json.loads(exported(tale, "erik", "world-info.json"))
    [entry] = book["entries"].values()
    assert (entry["key"], entry["scanDepth"], entry["disable"]) == (["tide"], 7, False)
    assert book["extensions"] == {"theirs/book": 1}


@pytest.mark.parametrize("kind", EXPORTS)
def test_an_export_holds_what_they_knew_then_and_nothing_erased(tale, kind):
    tale.write("The heron flew.", "mira")
    tale.write("The zebra hid.", "erik")
    erased = tale.write("The xyzzy sang.", "mira")["memories"][0]
    tale.believe("mira", "He is a poet", pro=[erased])
    tale.write("The otter swam.", "mira")
    tale.api.delete(f"/memory-atoms/{erased['id']}?with_entry=true")
    written = exported(tale, "mira", kind, "as_of_turn=3")
    text = str(files.read(written).lore) if kind == "card.png" else written.decode()
    assert [word in text for word in ("heron", "zebra", "xyzzy", "otter")] == [
        True,
        False,
        False,
        False,
    ]
    assert b"xyzzy" not in b"".join(members(archive_of(tale)).values())


def test_all_250_memories_are_exported_and_go_with_their_character(tale):
    tale.api.post(
        tale.at("saga", "/entries"),
        [{"body": f"Heron {n}.", "witnesses": ["mira"]} for n in range(250)],
    )
    assert len(files.read(exported(tale, "mira", "memories.csv")).memories) == 250
    assert len(files.read(exported(tale, "mira", "card.json")).lore) == 250
    assert members(archive_of(tale))["tables/remembrances.jsonl"].count(b"\n") == 250
    tale.api.delete(tale.at("mira"))
    assert not tale.world.main.atoms.exists()


def test_no_cell_is_a_formula_and_each_comes_back_as_it_was(tale):
    texts = ["=1+1", "+A1", "-2", "@SUM(A1)", "'=quoted", "＝1", 'a";=b']
    for text in texts:
        tale.remember("mira", text)
    tale.add("character", "=cmd", slug="cmd", description="-1")
    for written in (
        download(tale.api, f"/worlds/{tale.id}/cast.csv"),
        sheet := exported(tale, "mira", "memories.csv"),
    ):
        cells = [cell for row in csv.reader(io.StringIO(written.decode())) for cell in row]
        assert not any(cell.startswith(tuple("=+-@＝")) for cell in cells)
    assert [memory.content for memory in files.read(sheet).memories] == texts


def test_markup_stays_text_in_a_dossier(tale):
    tale.remember("mira", "<img src=x> [a](b)\n# Heading")
    assert "\\<img src=x\\> \\[a\\](b) # Heading" in exported(tale, "mira", "dossier.md").decode()


@pytest.mark.parametrize("kind", ["world-info.json", "card.json", "memories.csv"])
def test_an_export_that_is_imported_again_tells_nobody_else_and_adds_nothing(tale, kind):
    tale.add("character", "Erik, Junior", slug="junior")
    tale.write("I poisoned the well.", "junior")
    assert bring(tale.api, exported(tale, "junior", kind))["added"].keys() <= {"cards"}
    assert (tale.texts("erik"), len(tale.texts("junior"))) == ([], 1)


def test_the_export_tab_speaks_of_the_slider_only_beside_one(tale, pages):
    address = tale.url("exports", "mira")
    page = pages.get(address).text
    assert ("time-slider" in page, "on the slider" in page) == (False, False)
    tale.write("The heron flew.", "mira")
    page = pages.get(address).text
    assert ("time-slider" in page, "on the slider" in page) == (True, True)


def test_a_copy_beside_its_original_notices_a_contradiction_with_what_was_copied(tale):
    tale.write("I love figs.", "mira", speaker="erik")
    bring(tale.api, download(tale.api, "/worlds/vale/archive"), "copy")
    copy = tale_of(tale.api, "copy")
    copy.write("I hate figs.", "mira", speaker="erik")
    assert (len(copy.conflicts()), tale.conflicts()) == (2, [])  # hers, and his own
