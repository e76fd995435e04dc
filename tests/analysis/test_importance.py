import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import importance
from analysis.importance import rate_text
from analysis.text.language import language
from analysis.text.language_detection import detect


def reading(text):
    return rate_text(text, detect(text, "en"))


LADDERS = {
    "en": [
        "Good morning!",
        "Erik carried the apples down to the market.",
        "She promised to guard the gate.",
        "The raiders murdered her father before her eyes, and she screamed in terror.",
    ],
    "de": [
        "Guten Morgen!",
        "Erik trug die Äpfel hinunter zum Markt.",
        "Sie versprach, das Tor zu bewachen.",
        "Die Räuber ermordeten ihren Vater vor ihren Augen, und sie schrie vor Angst.",
    ],
    "zh": [
        "早上好！",
        "埃里克把苹果搬到了山下的集市。",
        "她发誓要守住城门。",
        "强盗在她面前杀死了她的父亲，她惊恐地尖叫。",
    ],
}


@pytest.mark.parametrize("code", LADDERS)
def test_importance_rises_with_what_is_at_stake(code):
    greeting, errand, promise, murder = map(reading, LADDERS[code])
    assert (
        greeting.importance < 3 <= errand.importance < promise.importance < 9 <= murder.importance
    )
    assert errand.emotional_weight < 3 < 8 <= murder.emotional_weight
    assert {"#trauma", "#death", "#emotion:afraid"} <= set(murder.tags)
    assert errand.tags == []


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("She was astonished.", "surprised"),
        ("He wept.", "sad"),
        ("Er war wütend auf sie.", "angry"),
        ("Sie hatte Todesangst.", "afraid"),
        ("她非常高兴。", "happy"),
        ("他感到惭愧。", "ashamed"),
    ],
)
def test_emotions(text, emotion):
    assert reading(text).tags[-1] == f"#emotion:{emotion}"


@pytest.mark.parametrize(
    "text",
    [
        "She was not afraid.",
        "He didn't die.",
        "I am dead tired.",
        "I won't go to the market.",
        "She sank into the armchair.",
        "He was dead wrong about the wedding cake.",
        "Das ist ein Geheimtipp.",
        "Sie hatte keine Angst.",
        "Er starb nicht.",
        "Er trank den Wein lieber kalt.",
        "她不害怕。",
        "今天累死了。",
    ],
)
def test_what_is_denied_or_only_a_figure_of_speech_is_not_tagged(text):
    assert reading(text).tags == []


def test_a_supposition_counts_for_less_than_the_deed():
    assert (
        reading("Perhaps he killed the king.").importance
        < reading("He killed the king.").importance
    )


def test_length_alone_does_not_make_a_text_important():
    assert reading("The cart rolled along the dusty road past green fields. " * 50).importance <= 5


def test_a_victory_is_no_trauma():
    assert (
        "#trauma"
        not in reading("She killed the dragon and won, and the town cheered with joy!").tags
    )


def test_the_authors_tags_come_first_and_a_number_sign_is_no_tag():
    assert reading("He was furious in room #12. #secret").tags[0] == "#secret"


@given(st.text(max_size=300))
def test_any_text_gets_scores_on_the_scale(text):
    found = reading(text)
    assert {found.importance, found.emotional_weight} <= set(range(1, 11))


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("He slit the old man's throat.", "#death"),
        ("Nobody survived.", "#death"),
        ("He cut off her left hand.", "#violence"),
        ("The ship slowly sank.", "#disaster"),
        ("She could not stop crying.", "#emotion:sad"),
        ("Jon starb.", "#death"),
        ("Sie wusste es nicht und weinte.", "#emotion:sad"),
        ("He said nothing and wept.", "#emotion:sad"),
        ("Er brachte den König um.", "#death"),
        ("他砍下了敌将的头。", "#death"),
    ],
)
def test_what_takes_several_words_to_say_or_few_to_tell_its_language(text, tag):
    assert tag in reading(text).tags


def test_the_particulars_of_ones_own_life_outweigh_a_longer_compliment():
    told, praised = (
        importance.rate_text(text, language("en")).importance
        for text in (
            "I flew to Lisbon last week.",
            "That sounds like such a wonderful trip for you, and your pictures look lovely.",
        )
    )
    assert told >= praised + 3
