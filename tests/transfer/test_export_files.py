"""The exports of ChatGPT and Claude are read in each shape in which they are handed out."""

import pytest

from core import limits
from core.errors import Invalid
from tests.transfer.files import CHATGPT, CLAUDE, node, read, zipped


def marker(*parts):
    return "\ue200" + "\ue202".join(parts) + "\ue201"


@pytest.mark.parametrize(
    "written",
    [
        "Visit " + marker("entity", '["city", "Ghent", "in Belgium"]') + ".",
        "Visit " + marker("product_entity", '["turn0product1", "Ghent"]') + ".",
        "Visit " + marker("url", "Ghent", "https://example.org") + ".",
        "Visit \ue203Ghent\ue204. " + marker("cite", "turn0search1"),
        "Visit Ghent " + marker("image_group", "x" * 900) + ".",
        "Visit Ghent【4:0†source】." + marker("entity", "[broken"),
    ],
    ids=range(6),
)
def test_a_marker_gives_the_words_that_it_shows(written):
    [entry] = read([{"mapping": {"a": node(None, "assistant", written)}}]).entries
    assert entry.body == "Visit Ghent."


def nested(text=""):
    talks = ([CHATGPT[0] | {"id": name, "unused": text}] for name in "ab")
    inner = (zipped({"conversations-000.json": each}) for each in talks)
    members = {f"a/Conversations-{n}.zip": data for n, data in enumerate(inner)}
    return zipped(members | {"a/Files.zip": "It is never opened."})


def test_conversations_are_found_in_each_inner_zip():
    assert len(read(nested()).sessions) == 2
    assert read(zipped({"b.zip": zipped({"conversations.json": CLAUDE})})).format == "claude"


def test_the_size_limit_holds_for_the_inner_zips_together(monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 15_000)
    with pytest.raises(Invalid, match="the limit for its kind"):
        read(nested("a" * 9_000))


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (zipped({"a.zip": zipped({"conversations.zip": nested()})}), "no conversations"),
        (zipped({"a.zip": "Not a ZIP."}), "damaged"),
        ({"data_files": [{"filename": "projects-000.zip"}]}, "only lists the files"),
    ],
    ids=range(3),
)
def test_an_export_without_conversations_gets_a_sentence(data, complaint):
    with pytest.raises(Invalid, match=complaint):
        read(data)
