import re

import pytest

from core import embedder, jobs
from core.errors import Invalid
from core.text.decoding import decode
from relations.estimates import estimate, read_messages
from relations.tasks import catch_missed_sleep
from relations.transcripts import read_transcript

GERMAN = re.compile(r"\b(?:ich|du|dir|sie|das|keine|lass)\b", re.IGNORECASE)
COLD = {
    "en": ["Good afternoon. Kindly provide the quarterly figures.", "That will be all. Regards."],
    "de": ["Guten Tag. Bitte senden Sie mir den Bericht.", "Das genügt. Ich danke Ihnen."],
    "zh": ["您好，请提供本季度的报告。", "知悉。无需寒暄。"],
}
WARM = {
    "en": ["hey dude, missed you!", "haha that's so funny 😂", "thanks so much, you're the best"],
    "de": ["Hey, schön dich zu sehen!", "haha, der war gut 😂", "Danke dir, du bist der Beste"],
    "zh": ["嘿，好想你呀！", "哈哈哈笑死我啦", "谢谢你，有你真好"],
}


@pytest.fixture
def said(multilingual):
    def score(*texts):
        is_english = all(text.isascii() for text in texts) and not GERMAN.search(" ".join(texts))
        encoder = embedder.reading_model("en" if is_english else "de")
        return estimate(read_messages([(text, True) for text in texts], encoder))

    return score


@pytest.mark.parametrize("code", COLD)
def test_cold_and_warm_transcripts_move_the_vector_in_opposite_directions(
    multilingual, api, stranger, code
):
    for client, lines, sign in [(api, COLD[code], -1), (stranger.api, WARM[code], 1)]:
        messages = [{"role": "user", "content": line} for line in lines]
        saved = client.post(
            "/relations/assistant/sessions", {"session_id": "a", "messages": messages}
        )
        vector = client.get("/relations/assistant")["vector"]
        moves = [vector["warmth"] - 0.5, vector["humor"] - 0.5, 0.5 - vector["formality"]]
        assert all(sign * move > 0.01 for move in moves)
        assert (saved["estimated"], vector["resilience"]) == (True, 0.5)
        assert {found["dimension"] for found in saved["evidence"]} == saved["signals"].keys()
        assert all(found["quote"] in " ".join(lines) for found in saved["evidence"])


def missed(*values):
    return pytest.param(
        *values, marks=pytest.mark.xfail(reason="The model misreads it.", strict=True)
    )


@pytest.mark.parametrize(
    "text",
    [
        "What is the capital of France?",
        "Look:\n```\nlol = 'i trust you'\n```",
        "There are no jokes in this film.",
        "I have nobody else on the team who knows it.",
        "I have nobody else to ask about this.",
    ],
)
def test_without_evidence_nothing_is_scored(said, text):
    scoring = said(text)
    assert (scoring.signals, scoring.resilience_type) == ({}, "untested")


@pytest.mark.parametrize(
    "text",
    [
        "Sie ging nach Hause.",
        "How do I go deeper into this cave?",
        'She wrote "I have nobody else, haha" in her letter.',
        "Make this email more formal.",
        "The letter should be less formal.",
        "Make this email less formal: Dear Mr Smith, please find it attached.",
        "Write a mail to Bob, be formal.",
        missed("We talk casually at work."),
        missed("you're the only one who can fix it"),
        missed("Ich habe sonst niemanden eingeladen."),
    ],
)
def test_words_about_something_else_ask_and_confide_nothing(said, text):
    scoring = said(text)
    assert (scoring.corrections, scoring.resilience_type) == ([], "untested")
    assert scoring.signals.keys().isdisjoint({"humor", "trust"})


def test_the_assistants_own_manner_is_no_evidence(reader):
    messages = [("What is the capital of France?", True), ("haha, love you, my friend!", False)]
    assert estimate(read_messages(messages, reader)).signals == {}


def test_a_rejection_is_cold(said):
    scoring = said("Stop talking to me like we're friends. You're annoying and I'm sick of you")
    assert max(scoring.signals["warmth"], scoring.signals["trust"]) < 0.4


def test_a_conversation_that_was_saved_without_a_model_is_read_later(reader, api, settings):
    chosen, settings.EMBEDDER = settings.EMBEDDER, "none"
    given = {"session_id": "a", "messages": [{"role": "user", "content": "I don't trust you."}]}
    saved = api.post("/relations/assistant/sessions", given)
    assert (saved["is_unread"], saved["signals"]) == (True, {})
    settings.EMBEDDER = chosen
    catch_missed_sleep()
    jobs.run_queued()
    read = api.get("/relations/assistant/sessions/a")
    assert (read["is_unread"], read["signals"]["trust"] < 0.5) == (False, True)


@pytest.mark.parametrize(
    ("text", "dimension", "is_high"),
    [
        ("I have never told anyone this.", "trust", True),
        ("I don't trust you.", "trust", False),
        ("Ich vertraue dir nicht.", "trust", False),
        ("Das habe ich noch nie jemandem erzählt.", "trust", True),
        ("我不相信你。", "trust", False),
        ("这件事我从来没告诉过别人。", "trust", True),
        ("Stop joking haha", "humor", True),
        ("别开玩笑了哈哈哈", "humor", True),
        ("That's not funny.", "humor", False),
        ("Do we have free will?", "depth", True),
        ("ok", "energy", False),
        ("Können Sie das nicht prüfen?", "formality", True),
        ("Kannst du das nicht prüfen?", "formality", False),
    ],
)
def test_which_way_a_line_points(said, text, dimension, is_high):
    assert (said(text).signals[dimension] > 0.5) is is_high


@pytest.mark.parametrize(
    ("text", "dimension", "wanted"),
    [
        ("Kindly be less formal, sir.", "formality", 0),
        ("Could you be a bit more casual?", "formality", 0),
        ("don't be so formal", "formality", 0),
        ("hey dude, be more formal", "formality", 1),
        ("No more jokes, please.", "humor", 0),
        ("Please stop calling me sweetheart, it's too much.", "warmth", 0),
        missed("Lass bitte die Witze, mir ist nicht danach.", "humor", 0),
        ("You're too cold.", "warmth", 1),
        ("Seien Sie bitte nicht so förmlich.", "formality", 0),
        ("Du kannst mich ruhig duzen.", "formality", 0),
        ("Bitte siezen Sie mich.", "formality", 1),
        ("Keine Witze mehr, bitte.", "humor", 0),
        ("请您别这么正式。", "formality", 0),
        ("请正式一点。", "formality", 1),
        ("别开玩笑了。", "humor", 0),
    ],
)
def test_a_correction_is_the_value_that_was_asked_for(said, text, dimension, wanted):
    scoring = said(text)
    assert (scoring.corrections, scoring.signals[dimension]) == ([dimension], wanted)


@pytest.mark.parametrize(
    ("texts", "kind", "signal"),
    [
        (["I disagree.", "Fair point, I see it now."], "relationship", 0.85),
        (["Das sehe ich anders.", "Stimmt, da hast du recht."], "relationship", 0.85),
        (["我不同意。", "你说得对，有道理。"], "relationship", 0.85),
        (["You're wrong.", "Forget it."], "relationship", 0.15),
        (["You're right."], "untested", None),
        (["You're wrong.", "Fair enough. I have nobody else anyway."], "dependency", 0.85),
        (["It's not like I have anyone else to talk to anyway."], "dependency", None),
        (["Ich habe sonst niemanden."], "dependency", None),
        (["我只有你了。"], "dependency", None),
    ],
)
def test_resilience(said, texts, kind, signal):
    scoring = said(*texts)
    assert (scoring.resilience_type, scoring.signals.get("resilience")) == (kind, signal)


@pytest.mark.parametrize(
    "text",
    [
        "Me: Größe?\nNote: this\nAssistant: Gut.",
        "A title\n\n**ADA:** Größe?\nNote: this\n\n[10:02] Mira： Gut.",
        '[{"role": "user", "content": [{"text": "Größe?"}, {"text": "Note: this"}]},'
        '{"role": "assistant", "content": "Gut."}]',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_transcript_reads_the_same_however_it_was_saved(text, encoding):
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert read_transcript(decode(saved), user=["ada"], counterpart=["Mira"]) == [
        {"role": "user", "content": "Größe?\nNote: this"},
        {"role": "assistant", "content": "Gut."},
    ]


@pytest.mark.parametrize(
    "text", ["", "Just prose.", "Assistant: Hello?", '{"a": 1}', '[{"role": 3}]']
)
def test_what_is_no_transcript_is_refused(text):
    with pytest.raises(Invalid):
        read_transcript(text, user=[], counterpart=[])


@pytest.mark.parametrize(
    "text",
    [
        "Me: Hi.\nChatGPT: Love you!\nTip: rest.\nMe: Bye.\nChatGPT: Bye!",
        "You said:\nHi.\nGemini said:\nLove you!\nTip: rest.\nYou said:\nBye.\nGemini said:\nBye!",
        "**User:** Hi.\n**Le Chat:** Love you!\nTip: rest.\n**User:** Bye.\n**Le Chat:** Bye!",
    ],
)
def test_replies_under_an_unknown_name_are_not_the_users(text):
    assert [tuple(each.values()) for each in read_transcript(text, user=[], counterpart=[])] == [
        *(("user", "Hi."), ("assistant", "Love you!\nTip: rest.")),
        *(("user", "Bye."), ("assistant", "Bye!")),
    ]
