"""Input with too many items is refused in little memory, and what users bring still passes."""

import io
import json
import os
import subprocess
import sys
import zipfile

import pytest

from core import jobs, limits
from core.api.parsers import BoundedJSONParser
from core.errors import Invalid
from tests.transfer import files
from tests.transfer.conftest import download, upload
from tests.transfer.files import chat, read, said, zipped
from tests.transfer.floods import repeated

pytestmark = pytest.mark.one_database

VALUES = "JSON keys and values. The limit is 4,000,000."
LINES = "lines. The limit is 1,000,000."
MARKUP = "tags and attributes. The limit is 4,000,000."
OUTCOMES = {
    "request": "JSON keys and values. The limit is 2,000,000.",
    "charx": VALUES,
    "png card": VALUES,
    "png chunks": "parts of a picture. The limit is 100,000.",
    "portrait": "read",  # The card is taken without it.
    "lore entries": "lore entries. The limit is 200,000.",
    "lore keys": "words in one list. The limit is 200,000.",
    "lore lines": LINES,
    "chat line": VALUES,
    "chat lines": LINES,
    "conversation": VALUES,
    "conversations": "conversations. The limit is 200,000.",
    "export nesting": "nested more than 200 deep.",
    "export text": "the limit for its kind is 64.0\xa0MB.",
    "docx": MARKUP,
    "docx names": "kinds of tags and attributes. The limit is 10,000.",
    "docx namespace": "XML namespace. The limit is 200.",
    "epub": MARKUP,
    "csv rows": "rows. The limit is 200,000.",
    "csv cells": "cells. The limit is 4,000,000.",
    "zip directory": "files. The limit is 200,000.",
    "zip members": "files. The limit is 200,000.",
    "lines": LINES,
    "other line ends": LINES,
    "sentences": "sentences. The limit is 1,000,000.",
}


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory needs Linux.")
def test_floods_of_tiny_items_are_refused_under_a_cap_on_memory(tmp_path):
    variables = os.environ | {"WORLDREAM_DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.transfer.floods", *OUTCOMES]
    outcomes = json.loads(subprocess.check_output(command, env=variables))
    assert {name: outcomes[name][-len(end) :] for name, end in OUTCOMES.items()} == OUTCOMES


@pytest.mark.parametrize("route", ["/api/worlds", "/v1/chat/completions"])
def test_a_request_with_too_many_items_answers_413(api, route):
    response = api.client.post(route, repeated(b"[]", 4 * 10**6), "application/json")
    assert (response.status_code, "2,000,000" in response.text) == (413, True)


def test_a_file_with_too_many_items_is_unreadable(api):
    refusal = upload(api, b"a\n" * (limits.LINES + 1), status=400)
    assert (refusal["code"], refusal["detail"][-len(LINES) :]) == ("unreadable", LINES)


def test_the_largest_batch_of_entries_is_parsed():
    entry = {"body": "Hello.", "witnesses": [f"guest-{n}" for n in range(limits.NODES_PER_LIST)]}
    batch = [entry] * limits.ENTRIES_PER_BATCH
    assert BoundedJSONParser().parse(io.BytesIO(json.dumps(batch).encode())) == batch


@pytest.mark.parametrize("wrap", [list, lambda talks: {"x": [[1]], "conversations": talks}])
@pytest.mark.parametrize("pack", [files.encoded, lambda data: zipped({"conversations.json": data})])
def test_the_limit_on_items_holds_for_each_conversation_of_an_export(monkeypatch, wrap, pack):
    data = pack(wrap([files.CHATGPT[0] | {"id": f"c-{n}"} for n in range(20)]))
    whole = read(data)
    monkeypatch.setattr(limits, "DOCUMENT_ITEMS", 500)
    assert (read(data), len(whole.entries)) == (whole, 40)


def test_a_million_empty_rows_below_a_sheet_do_not_count():
    assert len(read(files.SHEET + ",,,,,\n" * 2**20).memories) == 2


def test_the_witnesses_of_all_entries_count_together(monkeypatch):
    log = chat(*(said(f"Guest {n}", "Hello.") for n in range(10)))
    monkeypatch.setattr(limits, "IMPORT_WITNESSES", 99)
    with pytest.raises(Invalid, match="too many witnesses"):
        read(log)


def test_a_row_of_an_archive_has_the_limit_of_a_document(tale):
    with zipfile.ZipFile(io.BytesIO(download(tale.api, "/worlds/vale/archive"))) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    members["tables/nodes.jsonl"] = repeated(b"{}", 7 * 10**6)
    made = upload(tale.api, zipped(members), "world=copy")
    jobs.run_queued()
    assert tale.api.get(f"/imports/{made['id']}")["error"].endswith(VALUES)


def test_a_list_of_wrong_items_is_refused_by_its_first_few(tale):
    entry = {"body": "Hello.", "witnesses": ["mira", *[[]] * 900]}
    refusal = tale.api.post(tale.at("saga", "/entries"), entry, 400)
    assert list(refusal["fields"]) == [f"witnesses.{n}" for n in range(1, 11)]


def test_too_many_renames_are_refused_unread(api):
    address = f"/imports/{upload(api, files.PROSE, 'preview=true')['id']}"
    refusal = api.patch(address, {"names": {str(n): [] for n in range(1001)}}, 400)
    assert refusal["fields"] == {"names": ["Send at most 1000."]}
