"""Reads passages once, and gathers all that needs no model into one record for each."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from uuid import UUID

from analysis import contradictions, overlap
from analysis.contradictions import Proposition
from analysis.dates import relative_dates
from analysis.overlap import SentenceTerms
from analysis.record import Analysis, Cast, Passage
from analysis.text.language import Language, WordList, lexicon, plain
from analysis.text.language_detection import identify
from analysis.text.names import replace_mentions
from analysis.text.sentences import open_quote, sentences
from analysis.text.words import proper_names, search_terms

MAX_SENTENCES, MAX_PROPOSITIONS = 60, 40  # Sentences after so many are not read for these.

_ENDS_ASKING = re.compile(r"[?？][\W]{0,5}(?:\[[^\]]{0,300}\])?$")


def analyse(passages: Iterable[Passage], cast: Cast) -> list[Analysis]:
    """Return the analysis of each passage, in their order."""
    return [_analyse(passage, cast) for passage in passages]


def _analyse(passage: Passage, cast: Cast) -> Analysis:
    text = unicodedata.normalize("NFC", passage.text)
    mentions = cast.names.mentions(text)
    # A name says nothing of the language around it, unless it is all there is.
    nameless = replace_mentions(text, mentions, lambda _thing: "")
    code, lang = identify(nameless if re.search(r"\w", nameless) else text, cast.language)
    is_own = passage.is_speech or lang.first_person.occurs_in(cast.spell_out(text).lower())
    speaker, pieces = passage.speaker if is_own else None, sentences(text)
    return Analysis(
        checksum=passage.checksum,
        speaker=speaker,
        language=code,
        rules=lang.code,
        terms=search_terms(text, lang),
        dates=list(relative_dates(text, lang)),
        proper_names=proper_names(text, lang),
        tells_time=lang.times.occurs_in(text.lower()),
        tells_change=_words_of_change(lang.code).occurs_in(plain(text)),
        asks="?" in text or "？" in text,
        ends_asking=_ENDS_ASKING.search(text[-320:]) is not None,
        cast_digest=cast.digest[:16],
        mentions=[(thing.pk, start, end) for thing, start, end in mentions],
        sentences=list(_sentences(pieces, cast, lang, speaker)),
        propositions=list(_propositions(pieces, cast, lang, speaker)),
    )


def _sentences(
    pieces: list[str], cast: Cast, lang: Language, speaker: UUID | None
) -> Iterator[SentenceTerms]:
    who = overlap.PERSON + speaker.hex if speaker else None
    for sentence in pieces[:MAX_SENTENCES]:
        names = overlap.named_terms(cast.names.mentions(sentence))
        yield overlap.parse(sentence, names, lang, who)


def _propositions(
    pieces: list[str], cast: Cast, lang: Language, speaker: UUID | None
) -> Iterator[Proposition]:
    who, quote = speaker.hex if speaker else None, ""
    for sentence in pieces[:MAX_PROPOSITIONS]:
        # In a quotation inside a longer text, "I" is somebody else.
        is_quoted, quote = bool(quote), open_quote(sentence, quote)
        names = contradictions.spans_of(cast.names.mentions(sentence))
        if is_quoted:
            continue
        if stated := contradictions.parse_sentence(sentence, names, lang, who):
            yield stated


@cache
def _words_of_change(code: str) -> WordList:
    return WordList(lexicon(__package__, code)["changes"])
