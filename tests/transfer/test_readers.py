import codecs
import json
import random
from dataclasses import asdict

import pytest

from analysis.prose.cast import find_cast
from analysis.prose.paragraphs import Block
from core import limits
from core.errors import Invalid
from tests.transfer import files
from tests.transfer.files import CARD, EVERY, TEXTS, chat, encoded, heard, read, said, zipped
from transfer.importers.timestamps import parse_time
from transfer.imports.plan import Plan


@pytest.mark.parametrize(
    "data",
    [
        CARD,
        files.card_png(),
        files.card_png(keyword="Chara"),
        files.charx(),
        b"\xff\xd8\xff..." + files.charx(),
    ],
    ids=["json", "png", "older png", "charx", "jpeg"],
)
def test_a_card_in_any_wrapping(data):
    card = read(data)
    [figure], [lore] = card.figures.values(), card.lore
    assert (figure.name, figure.aliases) == ("Jörn", ["Keeper"])
    assert figure.description == "Keeper tends the light.\n\nDry."
    assert (lore.content, lore.holders) == ("Keeper keeps a green lamp for Ada.", ["Jörn"])
    assert lore.keys == ["lantern", "beacon", "fire"]
    assert bool(figure.portrait) == (data is not CARD)


@pytest.mark.parametrize(
    "card",
    [
        {"name": "Oda", "description": "A smith."},
        {"char_name": "Oda", "char_persona": "A smith."},
        {
            "name": "Old",
            "spec": "chara_card_v2",
            "data": {"name": "Oda", "description": "A smith.", "tags": None},
        },
    ],
)
def test_older_cards(card):
    assert read(card).figures["Oda"].description == "A smith."


@pytest.mark.parametrize(
    "book",
    [
        {"spec": "lorebook_v3", "data": {"entries": [{"keys": ["tide"], "content": "Ebb."}]}},
        {
            "entries": {
                "0": {"key": ["tide"], "content": "Ebb."},
                "1": {"content": "x", "disable": True},
            }
        },
        {"lorebookVersion": 5, "entries": [{"keys": ["tide"], "text": "Ebb."}]},
        {"type": "risu", "data": [{"key": "tide", "content": "Ebb."}]},
        {"kind": "memory", "entries": [{"keywords": ["tide"], "entry": "Ebb."}]},
    ],
)
def test_lorebooks_of_each_program(book):
    assert [(e.keys, e.content, e.holders) for e in read(book).lore] == [(["tide"], "Ebb.", None)]


def test_lore_for_unknown_readers_does_not_become_common():
    entry = {"content": "A secret.", "characterFilter": {"names": [], "tags": ["17"]}}
    book = read({"entries": {"0": entry}})
    assert (book.lore, book.skipped.total()) == ([], 1)


@pytest.mark.parametrize(
    "spelling",
    [
        1717599410682,
        "1717599410682",
        1717599410,
        "2024-06-05T16:56:50.682+02:00",
        "2024-06-05@14h56m50s682ms",
        "2024-6-5@14h56m50s",
        "2024-6-5 @14h 56m 50s 6ms",
        "JUNE 5, 2024 2:56:50pm",
    ],
)
def test_every_date_spelling(spelling):
    assert parse_time(spelling) == 1717599410


def test_midnight_and_dates_that_are_none():
    assert parse_time("June 5, 2024 12:00am") == parse_time("2024-06-05")
    assert [parse_time(odd) for odd in ("soon", None, True, [], "2024-13-45", 1e300)] == [None] * 6


def test_a_group_chat_follows_exits_and_keeps_hidden_lines():
    assert heard(EVERY["chat"]) == {
        "Good evening, Jörn.": "Erik Jörn Mira",
        "I am tired. *walks out*": "Erik Jörn Mira",
        "The key is in the well.": "Jörn Mira",
        "Erik comes back in.": "Erik Jörn Mira",
    }
    assert "The key" not in str(read(EVERY["chat"], hidden=False).entries)


def test_a_list_of_those_present_is_followed():
    log = chat(
        said(
            "Mira", "One\u2028two.", original_avatar="m1.png", present=["m1.png", "Silent Sam.png"]
        ),
        said("Erik", "Three.", present=["m1.png"]),
    )
    assert heard(log) == {"One\u2028two.": "Mira Silent Sam", "Three.": "Erik Mira"}


@pytest.mark.parametrize("kind", ["chatgpt", "claude", "export"])
def test_only_the_visible_branch_of_an_export_is_read(kind):
    export = read(EVERY[kind])
    assert [entry.speaker for entry in export.entries] == ["user", "assistant"]
    assert "zebra" not in str(export.entries)


def test_a_large_export_is_streamed_to_the_same_result(monkeypatch):
    expected = read(files.CHATGPT).entries
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10)
    assert (
        read(codecs.BOM_UTF8 + EVERY["chatgpt"]).entries
        == read(EVERY["export"]).entries
        == expected
    )
    with pytest.raises(Invalid, match="after 1 conversations"):
        read(EVERY["chatgpt"][:-9])


def test_entrances_exits_asides_and_scenes_decide_who_hears():
    lines = heard(files.PLAY)
    assert lines["It will come."] == "Erik First Guard Mira"
    assert (lines["I sank it."], lines["I doubt them."]) == ("Erik", "Erik Mira")
    assert (lines["I must go."], lines["Alone at last."]) == ("Erik Mira", "Mira")
    assert lines["Nobody visits."] == "Erik"


@pytest.mark.parametrize(
    "play",
    [
        "ACT I.\n\n Enter Mira and Erik.\n\nMIRA.\nStay.\n\nERIK.\nNo.\n"
        "\n [_Exit._]\n\nMIRA.\nAlone.\n\n Re-enter Erik.\n\nERIK.\nBack.",
        "Enter Mira and Erik.\n\n  Mir. Stay.\n  Er. No. [Exit.]\n"
        "  Mir. Alone.\n\nEnter Erik.\n\n  Er. Back.\n  Mir. So.\n  Er. Yes so.",
        "MIRA: Stay.\nERIK: No.\n(Erik leaves.)\nMIRA: Alone.\n(Erik comes back.)\nERIK: Back.",
        "Scene 1\n\nMira: Stay.\n\nErik: No. (He goes out.)\n\nMira: Alone.\n\nErik: Back.",
        "MIRA\tStay.\n\nERIK\tNo.\n\n\t[Exit ERIK]\n\nMIRA\tAlone.\n\nERIK\tBack.",
        "ACT 1\n=====\n\nScene 1\n=======\n[Enter Mira and Erik.]\n\n"
        "MIRA  Stay.\n\nERIK  No.\t[He exits.]\nMIRA\nAlone.\n\nERIK  Back.",
        "Erster Akt\n\nMIRA. Stay.\n\nERIK. No. (Ab.)\n\n"
        "MIRA. Alone.\n\n(Erik tritt auf.)\n\nERIK. Back.",
    ],
    ids=range(7),
)
def test_the_usual_layouts(play):
    lines = heard(play)
    assert [lines[line] for line in ("Stay.", "No.", "Alone.", "Back.")] == [
        "Erik Mira",
        "Erik Mira",
        "Mira",
        "Erik Mira",
    ]


def test_a_chinese_play():
    lines = heard(
        "第一幕\n\n米拉：别走。\n老王：不行。\n（老王下）\n米拉：只剩我了。\n（老王上）\n老王：我回来了。"
    )
    assert (lines["不行。"], lines["只剩我了。"]) == ("米拉 老王", "米拉")


def test_a_screenplay():
    lines = heard(files.SCREENPLAY)
    assert lines["The gold is in the third one."] == lines["I trusted neither."] == "Mira"
    assert (lines["He suspects us."], lines["All quiet."]) == ("Ash Mira", "Erik")
    assert "zebra" not in str(lines)


@pytest.mark.parametrize("kind", ["prose", "docx", "epub"])
def test_prose_is_cut_into_scenes_with_a_guess_of_who_is_there(kind):
    prose = read(EVERY[kind])
    assert (prose.format, prose.title) == ("prose", "The Mill")
    assert [set(s.present) for s in Plan(prose, {}, {}).stretches] == [{"Mira", "Erik"}, {"Ash"}]


SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "fenced": lambda text: f"```text\n{text}\n```\n".encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("kind", TEXTS)
def test_files_as_people_save_them(kind, how):
    assert asdict(read(SAVED[how](EVERY[kind].decode()))) == asdict(read(EVERY[kind]))


def test_json_below_a_comment_and_a_chat_as_one_list():
    assert read(b"// Saved today\n" + EVERY["card"]).format == "card"
    assert read(files.CHAT).entries == read(EVERY["chat"]).entries


def test_gb18030():
    sheet = "角色,记忆\n米拉,我今天在集市上丢了钱包，找了很久也没有找到。\n"
    assert read(sheet.encode("gb18030")).memories == read(sheet).memories


@pytest.mark.parametrize(
    "sheet",
    [
        "My notes;;\n\nCHARACTER;Memory;Importance;Date\n;;;\n"
        "Mira;Jörn paid, at last.;8,0;5.3.2024\nErik;The ship sank.;;25.03.2024",
        "Who\tText\tImportance\tWhen\nMira\tJörn paid, at last.\t8\t05/03/2024\n"
        "Erik\tThe ship sank.\t\t25/03/2024",
        "sep=,\nname, content, importance, date\n"
        'Mira, "Jörn paid, at last.", 8, 3/5/2024\nErik,The ship sank.,,3/25/2024',
    ],
)
def test_a_sheet_in_other_spellings(sheet):
    assert read(sheet).memories == read(files.SHEET).memories


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "empty"),
        (EVERY["chat"][:-20], "Line 6: The JSON is cut off"),
        (json.dumps(CARD, indent=1)[:90], "Line 6: The JSON is cut off"),
        (chat(said("A", "x"), [1]), "Line 2: This is no chat message"),
        ("Größe, Füße und Söhne\nsind schön".encode()[:-2], "damaged, or is no text"),
        ('{"a": 1}', "no card, lorebook"),
        ("[" * 100_000, "nested"),
        (
            {
                "name": "A",
                "description": "",
                "extensions": json.loads('{"a":' * 99 + "1" + "}" * 99),
            },
            "nested",
        ),
        (files.card_png()[:-30], "PNG is cut off"),
        (files.picture(), "holds no character card"),
        (files.charx()[:-30], "ZIP is cut off"),
        (zipped({"card.json": b" " * (limits.DOCUMENT_BYTES + 1)}), "limit"),
        (zipped({"../../a.txt": "x"}), "This ZIP is no card"),
        (zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}), "damaged"),
        (b"%PDF-1.7", "PDF"),
        (bytes(range(1, 256)), "no text"),
        ("name,memory,date\nA,x,01/02/2024", "Line 2: In “01/02/2024”, either could be the day"),
        ("name,memory,importance\nA,x,3\nB,y,11", "Line 3: The importance"),
        ('name,memory\nA,"x\nB,y', "Line 2: A quotation mark"),
        ("name,memory\nA,one, two", "Line 2: It has more cells"),
        ("a,b\n1,2\n3,4\n5,6\n", "needs a header"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_a_file_that_cannot_be_read_gets_a_sentence(data, complaint):
    with pytest.raises(Invalid, match=complaint):
        read(data)


ODD = [None, True, 7, -1e308, "", "\0\ud800", [], [[]], {}, {"a": None}, "x" * 300]


def damaged(data, chance):
    start = chance.randrange(len(data))
    end = start + chance.choice([1, 2, 30, len(data)])
    filling = chance.choice([b"", chance.randbytes(end - start)[:40], data[start:end] * 2, b"\n"])
    return data[:start] + filling + data[end:]


def mistyped(value, chance):
    if chance.random() < 0.06:
        return chance.choice(ODD)
    if isinstance(value, dict):
        return {k: mistyped(v, chance) for k, v in value.items() if chance.random() > 0.03}
    return [mistyped(each, chance) for each in value] if isinstance(value, list) else value


def is_read_or_refused(data):
    try:
        plan = Plan(read(data), {}, {})
    except Invalid as refusal:
        return refusal.detail.endswith((".", "?"))
    people = {*plan.figures, "user", "assistant", None}
    return all(
        {line.entry.speaker, *line.entry.witnesses} <= people and line.entry.body.encode()
        for line in plan.lines
    )


@pytest.mark.parametrize("kind", EVERY)
def test_damaged_files_are_read_or_cleanly_refused(kind):
    chance = random.Random(kind)
    for _round in range(150):
        assert is_read_or_refused(data := damaged(EVERY[kind], chance)), data


@pytest.mark.parametrize("kind", ["card", "lorebook", "chatgpt", "claude", "chat"])
def test_json_of_the_wrong_shape_is_read_or_cleanly_refused(kind):
    chance = random.Random(kind)
    for _round in range(300):
        rows = [mistyped(row, chance) for row in (files.CHAT if kind == "chat" else [TEXTS[kind]])]
        assert is_read_or_refused(data := encoded("\n".join(map(json.dumps, rows)))), data


@pytest.mark.parametrize(
    "aside",
    [
        "[Aside] Well. [To the audience]",
        "[Aside, looking at Mira]",
        f"[Aside, {'very ' * 20}low]",
        "[a] [b]\n[c]\n[d] (Aside)",
    ],
)
def test_an_aside_in_any_spelling_is_not_overheard(aside):
    lines = heard(files.PLAY.replace("[Aside] I", f"{aside} I"))
    assert [who for text, who in lines.items() if "I sank it" in text] == ["Erik"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("---\n" + "-a: b\n" * 40 + "Hello there.\n", "Hello there."),
        ("---\n- Come here, she said.\n---\nHe came.", "Come here"),
        ("Head\n*** START OF A\nOne.\n*** END OF A\nx\n*** START OF B\nTwo.\n*** END OF B", "One."),
        (files.PLAY.replace("The ship", "[[The Gull]]"), "The Gull"),
        ("It was old.\n\nTHE SIGN\nIt hung there.\n\nEST. 1901\n\nSo it said.", "It was old."),
        (
            zipped(
                {
                    "word/document.xml": "<d><p><sdt><c><r><t>Not</t></r></c></sdt><moveFrom>"
                    "<r><t>x</t></r></moveFrom>"
                    "<r><t> here.</t></r></p></d>"
                }
            ),
            "Not here.",
        ),
    ],
    ids=range(6),
)
def test_no_text_is_dropped(text, kept):
    assert kept in " ".join(entry.body for entry in read(text).entries)


@pytest.mark.parametrize(
    ("play", "line", "listeners"),
    [
        (
            "Enter Mira and the Witches.\n\nFIRST WITCH.\nHail.\n\nSECOND WITCH.\nHail too.\n\n"
            "MIRA.\nSpeak.\n\n[Witches vanish.]\n\nMIRA.\nGone.\n\nFIRST WITCH.\nBoo.",
            "Gone.",
            "Mira",
        ),
        (
            "ACT I\n\nMRS HOLM.\nSit.\n\nDR. VIK.\nThanks.\n\nMRS HOLM.\nTea?\n\nDR. VIK.\nNo.",
            "Tea?",
            "Dr. Vik Mrs Holm",
        ),
        (
            "Enter Mira and Erik.\n\nMIRA. Stay.\nERIK. I will not. Exit.\nMIRA. So.\nERIK. Back.",
            "So.",
            "Mira",
        ),
        (
            "ACT I\n\nMIRA. Stay.\n\nERIK. No.\n\n(He goes into Mira's study.)\n\n"
            "MIRA. So.\n\nERIK. Back.",
            "So.",
            "Mira",
        ),
        (
            "ACT I\n\nMIRA. Stay.\n\nERIK. No.\n\n[Erik strikes Mira, and exit.]\n\n"
            "MIRA. So.\n\nERIK. Back.",
            "So.",
            "Mira",
        ),
    ],
    ids=["plural", "titles", "bare exit", "her room", "and exit"],
)
def test_a_direction_moves_those_it_means(play, line, listeners):
    assert heard(play)[line] == listeners


def cast_of(text, code):
    found = find_cast([Block(each) for each in text.split("\n\n")], code, None)
    return {member.name for member in found if not member.is_place}


def test_a_date_is_no_member_of_the_cast_unless_it_speaks():
    letter = 'Langford, Dec.\n\nIt rained, and Monday passed slowly. "Come in," said Friday.\n\n'
    assert cast_of(letter * 3, "en") == {"Friday"}


@pytest.mark.parametrize(
    "sentence",
    [
        "Am dritten Tag sagte sie nichts.",
        "Den ganzen Weg lachte Oda.",
        "Eines Abends fragte Oda danach.",
        "Drei Tage lachte das ganze Jahr.",
        "Mit schwerer Zunge sprach Oda.",
        "Vor Wut schrie Oda.",
        "Oda erzählte das Abenteuer.",
        "Er sagte Lebewohl.",
        "Sie nickte zum Abschied.",
        "Alle schwiegen, als er das Rätsel erzählte.",
        "Die Hoffnung flüsterte weiter.",
    ],
)
def test_a_german_noun_beside_a_verb_of_saying_is_not_yet_a_person(sentence):
    told = f"„Komm“, sagte Oda. Der alte Fährmann sprach zum Wirt. {sentence} "
    assert cast_of(told * 2, "de") == {"Oda", "Fährmann", "Wirt"}


@pytest.mark.parametrize(
    ("code", "text", "cast"),
    [
        ("de", "„Schlaf“, sprach die Nacht. Am Morgen fragte die Magd.", {"Nacht", "Magd"}),
        (
            "en",
            "Rain continued, cold rain. Morning called. Hazel said that hazel bends.",
            {"Hazel"},
        ),
        ("zh", "王芳说：“走吧。”忽然说：“等等。”次日说：“好。”", {"王芳"}),
    ],
    ids=["de", "en", "zh"],
)
def test_a_common_word_is_in_the_cast_only_if_it_speaks(code, text, cast):
    assert cast_of(f"{text} " * 3, code) == cast


@pytest.mark.parametrize(
    ("serial", "date"),
    [
        ("45365", "2024-03-14"),
        ("45365.75", "2024-03-14 18:00"),
        ("45365,4375", "2024-03-14 10:30"),
        ("45365.3333333333", "2024-03-14 08:00"),
    ],
)
def test_a_spreadsheets_day_number_is_a_date(serial, date):
    counted, written = read(f"name;memory;date\nA;x;{serial}\nA;y;{date}").memories
    assert counted.fields["story_time"] == written.fields["story_time"]


def test_a_bare_year_is_not_taken_for_a_day_number():
    with pytest.raises(Invalid, match="“1850” is no date"):
        read("name,memory,date\nA,x,1850")


@pytest.mark.parametrize("text", [files.PLAY, files.MEMOIR], ids=["play", "prose"])
def test_no_break_spaces_do_not_change_who_hears_a_story(text):
    assert Plan(read(text.replace(" ", "\xa0")), {}, {}).lines == Plan(read(text), {}, {}).lines
