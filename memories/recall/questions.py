"""Takes a query apart. No character in it is an operator: it is all just words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core import embedder
from core.text.language import Language, detect, language, plain
from core.text.words import WORD, spaced_terms, stem, terms, unspaced_terms
from memories.recall.cache import node_term
from memories.recall.index import Index, Scores
from memories.recall.signals import Keyword
from worlds.directory import Directory
from worlds.models import Node

MOST_KEYWORDS = 200
LONE_CHARACTER = 0.3  # a Chinese character apart from its word says little
MAIN_VOICE = 0.1  # the share of all lines beyond which a speaker's name tells nothing apart


@dataclass(frozen=True)
class Question:
    keywords: list[Keyword]
    people: list[Node]
    months: set[int]
    vector: Scores | None


def understand(text: str, index: Index, directory: Directory, present: Sequence[Node]) -> Question:
    text = directory.spell_out(unicodedata.normalize("NFC", text))
    spoken = detect(text, directory.simulation.world.language)
    mentions = directory.names.mentions(text, any_case=text.islower())
    named = list(dict.fromkeys([*(mention.thing for mention in mentions), *present]))
    voices = {node for node in named if _is_main_voice(node, index)}

    rest = text
    for node, start, end in reversed(mentions):
        if node in voices:
            rest = rest[:start] + " " + re.sub("^['’]s", "", rest[end:])
    keywords = list(_keywords(rest, spoken))
    keywords += [_node_keyword(node, spoken) for node in named if not (keywords and node in voices)]
    return Question(
        keywords[-MOST_KEYWORDS:],
        [node for node in named if node.is_character],
        _months(text, spoken),
        _vector(text, spoken),
    )


def _is_main_voice(node: Node, index: Index) -> bool:
    return len(index.lines_of.get(node.pk, [])) > max(10, MAIN_VOICE * index.size)


def _keywords(text: str, spoken: Language) -> Iterator[Keyword]:
    # A query is too short to be sure of its language, so each word is stemmed as either.
    for word in dict.fromkeys(WORD.findall(plain(text))):
        if word not in spoken.stopwords:
            bare = word.removesuffix("'s").replace("'", "")
            yield Keyword(word, {stem(bare, language(code)): 1.0 for code in ("en", "de")})
    pieces = list(dict.fromkeys(unspaced_terms(text)))
    has_pairs = any(len(piece) > 1 for piece in pieces)
    for piece in pieces:
        yield Keyword(piece, {piece: LONE_CHARACTER if has_pairs and len(piece) == 1 else 1.0})


def _node_keyword(node: Node, spoken: Language) -> Keyword:
    """Finds a node by its other names too, even in what was written before it had them."""
    alternatives = {node_term(node): 1.0}
    for name in (node.title, *node.aliases):
        pairs = [term for term in unspaced_terms(name) if len(term) > 1]
        if pairs or len(terms(name, spoken)) == 1:
            alternatives |= dict.fromkeys(pairs or spaced_terms(name, spoken), 0.8)
    return Keyword(node.title, alternatives)


def _months(text: str, spoken: Language) -> set[int]:
    if spoken.code == "zh":
        written = re.findall(r"(?<!\d)(\d\d?)月|(十?[一二三四五六七八九十]月)", text)
        return {int(digits) if digits else spoken.months.get(name, 0) for digits, name in written}
    # "may" and "march" are verbs, unless they are capitalised inside the sentence.
    words = [word.lower() for word in WORD.findall(text)[1:] if word[0].isupper()]
    words += [word for word in WORD.findall(text.lower()) if word not in ("may", "march")]
    return {spoken.months[word] for word in words if word in spoken.months}


def _vector(text: str, spoken: Language) -> Scores | None:
    """An embedder's view of a language that it never learned would only add noise."""
    engine = embedder.current()
    if engine and spoken.code in engine.model.languages and WORD.search(text):
        return engine.embed([text])[0] if engine.load(download=False) else None
    return None
