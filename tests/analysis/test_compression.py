import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.compression import CORE, GIST, compress
from analysis.meaning.rating import Rating, rate
from analysis.text.language_detection import detect
from analysis.text.sentences import sentences

FILLER = {
    "en": "The sky was grey. A cart rolled by. It was a dull afternoon in the valley. ",
    "de": "Der Himmel war grau. Ein Karren rollte vorbei. Es war ein trüber Nachmittag im Tal. ",
    "zh": "天空灰蒙蒙的。路上有车经过。下午很安静。",
}
FACTS = [
    ("en", "She owed 37 crowns."),
    ("en", "There were twelve of them."),
    ("en", "Oda waited."),
    ("en", "It belonged to Oda."),
    ("en", "She wasn't there."),
    ("de", "Es waren siebenunddreißig."),
    ("de", "Es gehörte Oda."),
    ("de", "Sie kam nicht."),
    ("zh", "一共是三十七枚。"),
    ("zh", "周瑜走了。"),
    ("zh", "她没有来。"),
]


def shortened(text, share=GIST, rating=None):
    return compress(text, detect(text, "en"), share, lambda _: [], rating or Rating())


@pytest.mark.parametrize("share", [GIST, CORE])
@pytest.mark.parametrize(("code", "fact"), FACTS)
def test_names_numbers_and_negations_survive(code, fact, share):
    text = f"{FILLER[code] * 3}{fact} {FILLER[code]}"
    assert fact in shortened(text, share)
    assert len(shortened(text, share)) < 0.65 * len(text)


def test_short_text_and_a_single_sentence_stay_as_they_are():
    for text in (FILLER["en"].strip(), "And " + "the road went on and " * 40 + "ended."):
        assert shortened(text, CORE) == text


def test_what_mattered_is_kept_before_the_scenery(reader):
    text = FILLER["en"] * 4 + "The boy drowned."
    assert "The boy drowned." in shortened(text, CORE, *rate([text], reader))


def test_a_quotation_is_kept_or_dropped_whole():
    quotation = 'He said, "The road is long. It costs 5 crowns. Go well."'
    assert quotation in shortened(FILLER["en"] * 4 + quotation, CORE)


@given(
    st.lists(
        st.sampled_from([*sentences(FILLER["en"]), *(f + " " for _, f in FACTS[:5])]), min_size=1
    )
)
def test_only_whole_sentences_of_the_text_remain_in_their_order(parts):
    remaining = iter(part.strip() for part in parts)
    kept = sentences(shortened("".join(parts).strip()))
    assert kept
    assert all(sentence.strip() in remaining for sentence in kept)


def test_what_people_did_is_kept_before_the_scenery(reader):
    text = f"Ann met Dr. Hale at the gate. {FILLER['en'] * 2}He said nothing. "
    text += f"Then he handed her the oars. {FILLER['en']}"
    assert "Then he handed her the oars." in shortened(text, CORE, *rate([text], reader))
