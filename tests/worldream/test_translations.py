import gettext
import re

import pytest
from babel.messages import pofile
from django.conf import settings
from django.utils import translation

from tests.worldream.routes import furnish
from worlds import date_formats, dates
from worlds.calendar import GREGORIAN, Date

pytestmark = pytest.mark.one_database

PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sd%]|</?\w+")


@pytest.mark.parametrize("locale", ["de", "zh_Hans"])
def test_every_message_is_translated_and_compiled(locale):
    folder = settings.LOCALE_PATHS[0] / locale / "LC_MESSAGES"
    with (folder / "django.po").open("rb") as source, (folder / "django.mo").open("rb") as made:
        messages, compiled = (
            list(pofile.read_po(source))[1:],
            gettext.GNUTranslations(made)._catalog,
        )
    assert len(messages) > 1000
    for message in messages:
        ids, texts = ((x if message.pluralizable else [x]) for x in (message.id, message.string))
        key = f"{message.context}\x04{ids[0]}" if message.context else ids[0]
        assert all(texts), message.id
        assert compiled.get((key, len(texts) - 1) if message.pluralizable else key) == texts[-1]
        assert sorted(PLACEHOLDER.findall(texts[-1])) == sorted(PLACEHOLDER.findall(ids[-1]))


@pytest.mark.parametrize(
    ("code", "written"), [("de", "7. Mai 1203, 14:00"), ("zh-hans", "1203年5月7日, 14:00")]
)
def test_a_date_can_be_typed_as_it_is_shown(code, written):
    time = GREGORIAN.seconds(Date(1203, 5, 7, 14))
    with translation.override(code):
        assert dates.format_time(time, GREGORIAN) == written
    assert date_formats.read_date(written, GREGORIAN) == time


def test_the_interface_follows_the_browser_until_one_is_chosen(pages):
    assert "Welten" in pages.get("/", headers={"Accept-Language": "de-AT"}).text
    pages.post("/language/", {"language": "zh-hans"})
    assert 'lang="zh-hans"' in (page := pages.get("/", headers={"Accept-Language": "de"}).text)
    assert "世界" in page


def test_a_prompt_follows_the_world_and_not_the_reader(tale):
    furnish(tale)
    asked = (tale.at("mira", "/context"), {"situation": "A heron, and Erik.", "involved": ["erik"]})
    texts = {
        tale.api.send("POST", *asked, **{"Accept-Language": code}).json()["text"]
        for code in ("zh-hans", "de", "en")
    }
    assert len(texts) == 1


def test_so_do_a_dossier_and_the_titles_that_are_made_up(tale, model):
    tale.api.patch("/worlds/vale", {"language": "zh"})
    asked = {"model": "vale/mira", "messages": [{"role": "user", "content": "Hello."}]}
    german = {"headers": {"Accept-Language": "de"}}
    tale.api.client.post("/v1/chat/completions", asked, "application/json", **german)
    dossier = tale.api.client.get("/api/nodes/mira/export/dossier.md", **german).getvalue()
    assert "短期" in dossier.decode()
    assert re.search("聊天|对话", tale.world.personas.get().story.title)
