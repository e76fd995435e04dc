"""Each signal on an index of its own, with no database."""

from collections import Counter
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.recall import scores as signals
from memories.recall.dates import Period
from memories.recall.index import Document, Index, RankingFields, node_term
from memories.recall.query import Keyword, QueryMatcher, Question
from memories.recall.ranking import Ranking
from worlds.calendar import DAY

MIRA, ERIK = uuid4(), uuid4()
EAST, NORTH = np.eye(2, dtype=np.float32)


def line(words="", scene=1, speaker=None, vector=None, time=0, keys=(), **facts):
    return lambda n: Document(
        n,
        RankingFields(n, scene, time, **facts),
        Counter(words.split()),
        speaker,
        vector=vector,
        keys=keys,
    )


def asking(*lines, words="", now=0, **question):
    index = Index()
    index.put(make(number) for number, make in enumerate(lines, start=1))
    keywords = [Keyword(word, {word: 1.0}) for word in words.split()]
    return QueryMatcher(index, Question(keywords, **question), now)


MAY = [Period(10 * DAY, 11 * DAY)]
# For each signal: lines of which it prefers the first to the second, and the question.
PREFERENCES = {
    signals.keywords: ([line("key", 1), line("cup", 2)], {"words": "key"}),
    signals.coverage: ([line("brass key"), line("key key key")], {"words": "brass key"}),
    signals.scene_keywords: ([line("cup", 1), line("cup", 2), line("key", 1)], {"words": "key"}),
    signals.meaning: ([line(vector=EAST), line(vector=NORTH)], {"vector": EAST.copy}),
    signals.meaning_nearby: (
        [line(vector=NORTH), line(scene=2, vector=NORTH), line(vector=EAST)],
        {"vector": EAST.copy},
    ),
    signals.scene_meaning: (
        [line(vector=NORTH), line(scene=2, vector=NORTH), line(vector=EAST)],
        {"vector": EAST.copy},
    ),
    signals.statement_meaning: (
        [line(vector=NORTH, keys=(EAST,), has_statement=True), line(vector=NORTH)],
        {"vector": EAST.copy},
    ),
    signals.has_statement: ([line(has_statement=True), line()], {}),
    signals.speaker: ([line(speaker=MIRA), line(speaker=ERIK)], {"people": {MIRA: "", ERIK: ""}}),
    signals.date: ([line(time=10 * DAY), line(time=12 * DAY)], {"periods": MAY}),
    signals.relative_date: (
        [line(refers_from=10 * DAY, refers_until=11 * DAY), line(refers_until=365 * DAY)],
        {"periods": MAY},
    ),
    signals.tells_when: ([line(tells_time=True), line()], {"asks_when": True}),
    signals.gives_names: ([line(proper_names=1), line()], {"asks_name": True}),
    signals.news: ([line("key cup"), line("key cup")], {}),
    signals.opens_scene: ([line(speaker=MIRA), line(speaker=ERIK)], {}),
    signals.states: ([line(), line(ends_asking=True)], {}),
    signals.importance: ([line(importance=9), line(importance=2)], {}),
    signals.salience: ([line(salience=0.9), line(salience=0.2)], {}),
    signals.recency: ([line(time=90 * DAY), line(time=0)], {"now": 90 * DAY}),
}


@pytest.mark.parametrize("signal", [s for s in signals.WEIGHTS if s is not signals.answer])
def test_each_signal_prefers_what_it_is_named_for(signal):
    lines, question = PREFERENCES[signal]
    scores = signal(asking(*lines, **question))
    assert scores[0] > scores[1]


def test_an_answer_gains_only_from_a_question_in_its_own_scene():
    lines = [line("key", asks=True), line("stair"), line("key"), line("cup")]
    lines += [line("key", asks=True), line("well", scene=2)]
    assert np.flatnonzero(signals.answer(asking(*lines, words="key"))).tolist() == [1]


def test_a_word_is_lent_most_to_the_line_after_it_and_two_lines_at_most():
    scores = signals.keywords(asking(line("a"), line("key"), *[line("b")] * 3, words="key"))
    assert scores[1] > scores[2] > scores[0] == scores[3] > scores[4]


def test_narration_about_someone_counts_like_their_own_line():
    lines = [line(speaker=MIRA), line(node_term(MIRA)), line(), line(speaker=ERIK)]
    assert signals.speaker(asking(*lines, people={MIRA: ""})).tolist() == [1, 1, 0.5, 0]


def test_no_nudge_outweighs_a_word_or_makes_a_match():
    fresh = {"time": 900 * DAY, "importance": 10, "salience": 1}
    old = line("brass key", 1, importance=1, salience=0)
    ranking = Ranking(
        asking(
            old, line("key", 2, **fresh), line("cup", 3, **fresh), words="brass key", now=900 * DAY
        )
    )
    assert ranking.best(10) == [0, 1]


WRITES = st.lists(
    st.tuples(st.integers(1, 8), st.none() | st.text("abcd ", max_size=8), st.integers(1, 2)),
    max_size=25,
)


@given(WRITES)
def test_an_index_that_grew_write_by_write_ranks_like_one_built_at_once(writes):
    grown, held = Index(), {}
    grown.put(line()(number) for number in range(1, 9))
    held = {number: line()(number) for number in range(1, 9)}
    for number, words, scene in writes:
        if words is None and len(held) > 1:
            grown.remove([number])
            held.pop(number, None)
        elif words is not None:
            held[number] = line(" ".join(words), scene, MIRA)(number)
            grown.put([held[number]])
    whole = Index()
    whole.put(held[number] for number in sorted(held))
    question = Question([Keyword(word, {word: 1.0}) for word in "ab"])
    rankings = [(Ranking(QueryMatcher(index, question)), index) for index in (grown, whole)]
    first, second = ({i["id"][s]: r.scores[s] for s in r.best(10)} for r, i in rankings)
    assert first == pytest.approx(second, abs=1e-3)
