"""Parses a query into keywords, people and periods. No character in it is an operator."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from analysis.dates import NamedDate, named_dates, relative_dates, relative_words
from analysis.text.language import Language, language, lexicon, plain
from analysis.text.language_detection import detect
from analysis.text.names import without_names
from analysis.text.words import WORD, term_of, unspaced_terms
from core import embedder
from memories.recall import dates
from memories.recall.dates import Period
from memories.recall.index import Index, node_term
from memories.recall.query import Keyword, Question
from worlds.calendar import Calendar, ImpossibleTime
from worlds.custom_calendar import CustomCalendar
from worlds.date_formats import dates_in
from worlds.directory import Directory
from worlds.models import Node

MAX_KEYWORDS = 200
MAX_PERIODS = 100
LONE_CHARACTER_WEIGHT = 0.3  # A Chinese character says little apart from its word.
ALIAS_WEIGHT = 0.8
ENDING_WEIGHT = 0.6  # This weighs a word that ends a state, as "moved" ends "lives".
MAIN_SPEAKER_SHARE = 0.1  # The name of someone with this share of all lines is no help.


def parse_query(
    text: str, index: Index, directory: Directory, present: Sequence[Node], now: int
) -> Question:
    text = directory.spell_out(unicodedata.normalize("NFC", text))
    world = directory.simulation.world
    lang = detect(text, world.language)
    mentions = directory.names.mentions(text, any_case=text.islower())
    named = list(dict.fromkeys([*(mention.thing for mention in mentions), *present]))
    dominant = {node for node in named if _is_main_speaker(node, index)}
    rest = text
    for node, start, end in reversed(mentions):
        if node in dominant:
            rest = rest[:start] + " " + re.sub("^['’]s", "", rest[end:])
    # A character called April is no month.
    periods = list(_periods(without_names(text, mentions), lang, index, world.calendar, now))
    words, engine = lexicon("analysis", lang.code), embedder.current(world.language)
    asks_past = re.search(words["asks_past"], plain(text)) is not None
    keywords = list(_keywords(rest, lang, {} if asks_past else _endings(lang.code)))
    to_embed = rest if keywords else text
    searched = [node for node in named if not (keywords and node in dominant)]
    keywords += [_node_keyword(node, lang) for node in searched]
    return Question(
        keywords[-MAX_KEYWORDS:],
        {node.pk: node.title for node in named if node.is_character},
        periods[:MAX_PERIODS],
        asks_when=re.search(words["asks_when"], plain(text)) is not None,
        asks_name=re.search(words["asks_name"], plain(text)) is not None,
        asks_past=asks_past,
        vector=engine.embed_query(to_embed, lang.code) if engine and keywords else lambda: None,
        is_embedded=bool(engine and lang.code in engine.model.languages),
        akin_from=engine.model.akin_from if engine else 1,
    )


def _is_main_speaker(node: Node, index: Index) -> bool:
    return index.has_lines(node.pk) > max(10, MAIN_SPEAKER_SHARE * index.size)


def _keywords(text: str, lang: Language, endings: Mapping[str, list[str]]) -> Iterator[Keyword]:
    def keyword(label: str, term: str, terms: dict[str, float]) -> Keyword:
        return Keyword(label, dict.fromkeys(endings.get(term, ()), ENDING_WEIGHT) | terms)

    text = plain(text)
    for time in relative_words(text, lang):  # Last year's "yesterday" is another day.
        text = text.replace(time, " ")
    # A query is too short to be sure of its language, so each word is stemmed as either.
    for word in dict.fromkeys(WORD.findall(text)):
        if word not in lang.stopwords:
            term, terms = term_of(word, lang), {term_of(word, language(c)) for c in ("en", "de")}
            forms = _forms(lang.code).get(term, ())
            yield keyword(word, term, dict.fromkeys(sorted({*terms, *forms}), 1.0))
    pieces = list(dict.fromkeys(unspaced_terms(text)))
    has_pairs = any(len(piece) > 1 for piece in pieces)
    for piece in pieces:
        weight = LONE_CHARACTER_WEIGHT if has_pairs and len(piece) == 1 else 1.0
        yield keyword(piece, piece, {piece: weight})


def _node_keyword(node: Node, lang: Language) -> Keyword:
    """Return a keyword that finds a node by any name, even in texts older than that name."""
    alternatives = {node_term(node.pk): 1.0}
    for name in (node.title, *node.aliases):
        pairs = [term for term in unspaced_terms(name) if len(term) > 1]
        words = [word for word in WORD.findall(plain(name)) if word not in lang.stopwords]
        if pairs or len(words) == 1:
            alternatives |= dict.fromkeys(pairs or [term_of(words[0], lang)], ALIAS_WEIGHT)
    return Keyword(node.title, alternatives)


def _periods(
    text: str, lang: Language, index: Index, calendar: Calendar, now: int
) -> Iterator[Period]:
    # By its small words, "Was geschah am 6. Mai" is English. So the other language is tried too.
    other = language("de" if lang.code == "en" else "en")
    found = list(named_dates(text, lang)) or list(named_dates(text, other))
    if isinstance(calendar, CustomCalendar):
        found = [date for date in found if date.year is not None]  # It has no May.
        with suppress(ImpossibleTime):
            found = [NamedDate(*date) for date in dates_in(text, calendar, now)] or found
    named = list(dict.fromkeys(found))[:MAX_PERIODS]
    if not named:  # In "the week before 3 May", the week does not count from now.
        yield from dates.relative_periods(relative_dates(text, lang), calendar, now)
    for date in named:
        times = index["learned_at"][index["is_held"]] if date.year is None else [0]
        first, last = (calendar.date(int(time)).year for time in (np.min(times), np.max(times)))
        yield from dates.periods_of(date, calendar, range(last, first - 1, -1)[:MAX_PERIODS])


@cache
def _forms(code: str) -> dict[str, list[str]]:
    groups = (group.split(":") for group in lexicon("analysis", code)["forms"].split())
    stemmed = ([term_of(form, language(code)) for form in group] for group in groups)
    return {term: group for group in stemmed for term in group}


@cache
def _endings(code: str) -> dict[str, list[str]]:
    groups = (group.split(":") for group in lexicon("analysis", code)["endings"].split())
    stemmed = ([term_of(word, language(code)) for word in group] for group in groups)
    return {state: endings for state, *endings in stemmed}
