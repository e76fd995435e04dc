import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.meaning.labels import EMOTIONS, THEMES
from analysis.text.language import CODES, language, lexicon
from analysis.text.language_detection import detect
from analysis.text.names import NameBook, NamedEntity
from analysis.text.phrases import Span, listing, relative
from analysis.text.sentences import sentences
from analysis.text.tokens import count_tokens
from analysis.text.words import nouns, terms


@pytest.mark.parametrize(
    ("text", "default", "expected"),
    [
        ("The king was in his hall.", "de", "en"),
        ("Der König war in seiner Halle.", "en", "de"),
        ("米拉打开了箱子", "en", "zh"),
        ("Mira 打开了箱子", "de", "zh"),
        ("She wrote 钥匙 on the wall.", "zh", "en"),
        ("Schwert", "de", "de"),
        ("sword", "zh", "en"),
        ("", "en", "en"),
    ],
)
def test_language_is_detected_from_the_text_before_the_default(text, default, expected):
    assert detect(text, default).code == expected


def keys_of(table):
    return {k: keys_of(v) if isinstance(v, dict) else None for k, v in table.items()}


@pytest.mark.parametrize("code", CODES)
def test_every_language_has_every_list_and_phrase(code):
    lang, english = language(code), language("en")
    assert keys_of(lang.phrases) == keys_of(english.phrases)
    assert (set(lang.phrases["themes"]), set(lang.phrases["emotions"])) == ({*THEMES}, {*EMOTIONS})


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize(
    "package",
    ["analysis.skills", "characters.quests", "relations", "skills"],
)
def test_every_package_has_its_words_in_every_language(package, code):
    assert keys_of(lexicon(package, code)) == keys_of(lexicon(package, "en"))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Dr. Voss paid 3.50 crowns. He left.", 2),
        ('"Stop!" she said. He stopped.', 2),
        ("J. R. Hale came. No. 5 was empty.", 2),
        ("Am 3. Mai kam sie. Er ging.", 2),
        ("He counted to 3. Then he ran.", 2),
        ("他来了。她说：“走吧！”他们走了。", 3),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(text, count):
    assert len(sentences(text)) == count


@given(st.text())
def test_sentences_add_up_to_the_text(text):
    assert "".join(sentences(text)) == text


def test_terms_ignore_case_accents_inflection_and_apostrophes():
    english = language("en")
    assert terms("The CAFÉ's swords, O’Brien", english) == terms("cafe sword obrien", english)


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("en", "The old mill burned and her ring fell into a well.", ["mill", "ring", "well"]),
        ("de", "Die alte Mühle brannte, und ihr Ring fiel ins Stroh.", ["Mühle", "Ring", "Stroh"]),
        ("zh", "她用钥匙打开了箱子", ["钥匙", "箱子"]),
    ],
)
def test_nouns(code, text, expected):
    assert list(nouns(text, language(code))) == expected


BOOK = NameBook(
    [
        NamedEntity("mira", "mira", "Mira", is_person=True),
        NamedEntity("mirna", "mirna", "Mirna", is_person=True),
        NamedEntity("ash", "ash", "Ash", is_person=True),
        NamedEntity("g1", "guard-1", "Guard 1", is_person=True),
        NamedEntity("g2", "guard-2", "Guard 2", is_person=True),
        NamedEntity("oda", "oda-voss", "Oda Voss", ("the miller",), is_person=True),
        NamedEntity("liang", "诸葛亮", "诸葛亮", ("孔明",), is_person=True),
        NamedEntity("king", "könig", "Der König", is_person=True),
        NamedEntity("mill", "old_mill", "The Old Mill"),
        NamedEntity("will", "will", "Will", is_person=True),
        NamedEntity("burg", "alte-burg", "Alte Burg"),
        NamedEntity("twin1", "twin-a", "Twin"),
        NamedEntity("twin2", "twin-b", "Twin"),
    ]
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mirna met Guard 2.", ["mirna", "g2"]),
        ("Guard 12 and Miranda and a guard.", []),
        ("@guard-1 and @guard-10 and @mira's cat", ["g1", "mira"]),
        ("write to erik@mira.example", []),
        ("ASH saw ash fall on Mira's hair.", ["ash", "mira"]),
        ("Oda nodded, and the miller left the old mill.", ["oda", "oda", "mill"]),
        ("Oda Holt is someone else, and so is Karl Voss.", []),
        ("Then Voss spoke, and Mrs. Voss's dog barked.", ["oda", "oda"]),
        ("Will you stay? Will stayed in der Alten Burg.", ["will", "burg"]),
        ("孔明笑了，@诸葛亮说好", ["liang", "liang"]),
        ("Miras Brief an des Königs Boten, nicht an die Königin.", ["mira", "king"]),
        ("A Twin came, then @twin-b.", ["twin2"]),
    ],
)
def test_mentions(text, expected):
    assert [mention.thing for mention in BOOK.mentions(text)] == expected


@pytest.mark.parametrize(
    ("code", "span", "expected"),
    [
        ("en", Span(3, "month", exact=False), "about three months ago"),
        ("en", Span(-2, "day"), "in two days"),
        ("en", Span(1, "day"), "yesterday"),
        ("en", Span(40, "year", exact=False), "about 40 years ago"),
        ("de", Span(2, "hour"), "vor zwei Stunden"),
        ("de", Span(1, "year", exact=False), "vor etwa einem Jahr"),
        ("zh", Span(3, "month", exact=False), "大约三个月前"),
        ("zh", Span(0, "minute"), "刚才"),
    ],
)
def test_relative_times(code, span, expected):
    assert relative(span, language(code)) == expected


def test_listing():
    assert listing(["a", "b", "c"], language("de")) == "a, b und c"


def test_token_count_is_never_below_the_usual_rules_of_thumb():
    english = "Mira opened the locked crate with the brass key, and found nothing. " * 5
    assert len(english) / 4 <= count_tokens(english) <= len(english) / 2.5
    assert count_tokens("米拉用黄铜钥匙打开了箱子") >= 12
