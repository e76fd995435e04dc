"""Collects the names in an English or German text, with the evidence of what each one is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from analysis.presence.grammar import ANY, Grammar
from analysis.presence.people import is_called
from analysis.prose.paragraphs import Paragraph
from analysis.text.language import language, plain
from analysis.text.names import Mention

_WORD = r"(?:O['’]|Ma?c)?[A-ZÀ-Þ][a-zß-ÿ]{1,24}(?:-[A-ZÀ-Þ][a-zß-ÿ]{1,24})?"
_SHORT_TITLE = r"(?:Mrs?|Ms|Dr|Mme|Mlle|M|St|Col|Capt|Rev|Prof|Lt|Sgt)\. "
_PHRASE = re.compile(
    rf"(?<![^\W_])(?:{_SHORT_TITLE})?{_WORD}(?: (?:de |De |von |van )?{_WORD})*(?![^\W_])"
)
_ABBREVIATION = re.compile(r" ?\b(?:Mrs?|Ms|Dr|Mme|Mlle|St)$")
_AFTER_QUOTATION = re.compile(
    r"""(?:[,.!?—-][_*]?["”“«»’'‘]|["“«»],) (?:(?P<verb>[a-zäöüß]+) (?:sich |ih[mnr] )?)?"""
    r"(?:[Tt]he |d(?:er|ie|as) (?:[a-zäöüß]+ )?)?(?:(?:old|young|little|poor) )?$"
)
_VERB_NEXT = re.compile(
    r" (?:[a-z]+ly )?(?:[a-z]+ed|had|was|went|came|took|sat|stood|felt|saw|knew|gave|made|could"
    r"|did|would|[a-z]+s (?:the|a|to|at|his|her|up|down))\b"
)
_LOCATIVES = frozenset(["in", "at", "into", "near", "towards", "nach", "aus", "bei"])
_DATES = frozenset(["april", "may", "june", "august", "monday", "friday", "sunday"])
_NOBODY = frozenset(
    [
        "god",
        "lord",
        "heaven",
        "providence",
        "christ",
        "jesus",
        "gott",
        "january",
        "february",
        "march",
        "july",
        "september",
        "october",
        "november",
        "december",
        "monday",
        "tuesday",
        "wednesday",
        "thursday",
        "friday",
        "saturday",
        "sunday",
        "christmas",
        "easter",
        "michaelmas",
    ]
)


@dataclass
class Usage:
    """Counts how a name is used."""

    count: int = 0
    tagged: int = 0  # said Mira
    called: int = 0  # Sit down, Mira.
    acting: int = 0  # Mira walked
    narrated: int = 0  # It stands outside quotation marks.
    located: int = 0  # at Longford
    with_article: int = 0  # the Hatter
    owned: int = 0  # her Ladyship
    sentences: set[tuple[int, int]] = field(default_factory=set)  # where the narration has it
    speeches: set[int] = field(default_factory=set)  # the paragraphs in which it is a tag
    paragraphs: set[int] = field(default_factory=set)
    pronouns: Counter[str] = field(default_factory=Counter)  # the genders of those that follow

    def add(self, other: "Usage") -> None:
        for name, value in vars(other).items():
            own = getattr(self, name)
            setattr(self, name, own | value if isinstance(own, set) else own + value)


def usages_in(paragraphs: Sequence[Paragraph[str]], rules: Grammar) -> dict[str, Usage]:
    whole = "\n".join(paragraph.text for paragraph in paragraphs)
    ordinary = _OrdinaryWords(whole, rules)
    usages: dict[str, Usage] = {}
    for number, paragraph in enumerate(paragraphs):
        text, told = paragraph.text, paragraph.unquoted
        for start, end in _phrases(text, ordinary, rules):
            usage = usages.setdefault(text[start:end], Usage())
            before = rules.word_before(text, start)
            usage.count += 1
            usage.paragraphs.add(number)
            usage.owned += before in ("my", "your", "his", "her")
            usage.located += before in _LOCATIVES and not re.match(r"['’ ]s\b", text[end:])
            usage.with_article += before in (
                ("the", "a") if rules.code == "en" else rules.determiners
            )
            if told[start] == " ":
                is_within = before == "," or before.isalpha()  # "Alas!" is no call.
                usage.called += is_within and is_called(text, Mention("", start, end), 0)
                continue
            usage.narrated += 1
            if _is_tagged(text, start, end, rules):
                usage.tagged += 1
                usage.speeches.add(number)
            usage.acting += before not in rules.prepositions and bool(_VERB_NEXT.match(text, end))
            usage.sentences.add((number, len(re.findall(r"[a-z]{3}[.!?]", told[:start]))))
            usage.pronouns[_pronoun_after(told, end, rules)] += 1
    words = {word for name in usages for word in name.split()}
    return {name: usage for name, usage in usages.items() if not _is_family(name, usage, words)}


def _is_family(name: str, usage: Usage, words: set[str]) -> bool:
    """Tell "the Vosses" and "the Miss Holts" from a name that ends in s."""
    last = name.split()[-1]
    is_plural = last.endswith("s") and not words.isdisjoint(
        {last[:-1], last.removesuffix("es")} - {last}
    )
    return (
        is_plural and (usage.with_article > 0 or " " in name) and not (usage.tagged or usage.called)
    )


def is_nobody(name: str) -> bool:
    """Tell whether a word has a capital as a date or an oath does."""
    return name.lower() in _NOBODY


class _OrdinaryWords:
    """Tells the words that have a capital only because they open a sentence."""

    def __init__(self, text: str, rules: Grammar) -> None:
        self.rules, self.lang = rules, language(rules.code)
        self.small = Counter(re.findall(r"\b[a-zß-ÿ]+\b", text))
        self.within = Counter(re.findall(rf"(?<=[a-z,;] )({_WORD})\b", text))
        self.speaking = set(re.findall(rf"\b({_WORD}) (?:said|says|asked|asks|replied)\b", text))

    def __contains__(self, word: str) -> bool:
        lower, within = plain(word), self.within[word]
        if lower in self.rules.titles:
            return False
        if lower in self.lang.stopwords | self.rules.conjunctions | self.rules.prepositions:
            return within < max(3, self.small[lower] / 20)
        is_vague = lower in self.lang.vague_nouns or self.lang.times.occurs_in(lower)
        if lower in self.lang.common_words or (is_vague and word not in self.speaking):
            return not within or self.small[lower] > within
        is_adverb = lower.endswith("ly") and len(lower) > 7 and not within
        return (is_adverb or self.small[lower] > within) and word not in self.speaking


def _phrases(text: str, ordinary: _OrdinaryWords, rules: Grammar) -> Iterator[tuple[int, int]]:
    position = 0
    while found := _PHRASE.search(text, position):
        start, position = found.span()
        if (cut := _ABBREVIATION.search(found[0])) and cut.start():  # It begins the next name.
            position = start + cut.start()
            continue
        words = text[start:position].split(" ")
        opens = not rules.word_before(text, start).isalnum()
        while words and (opens or words[0] in ("The", "Old", "Poor")) and words[0] in ordinary:
            start += len(words.pop(0)) + 1
        if (
            len(words) > 2
            and words[1].lower() in rules.titles
            and words[0].lower() not in rules.titles
        ):
            start += len(words.pop(0)) + 1  # On Monday Miss Voss came.
        if (
            len(words) == 2
            and rules.word_before(text, start) in ("in", "of", "on", "by", "last", "next")
            and words[0].lower() in _DATES
        ):
            start += len(words.pop(0)) + 1  # By June Mira was well.
        if words and not re.match(r"['’](?:t|ll|d|ve|re|a?m)\b", text[position:]):
            yield start, position


def _is_tagged(text: str, start: int, end: int, rules: Grammar) -> bool:
    after = re.match(r" ([a-zäöü]+)", text[end : end + 20])
    is_saying = bool(after and after[1] in rules.saying)
    if found := _AFTER_QUOTATION.search(text, max(0, start - 50), start):
        verb = found["verb"] or ""
        is_verb = verb in rules.saying or verb.endswith("ed" if rules.code == "en" else "te")
        return is_verb or (not verb and (is_saying or (found[0][0] == "," and bool(after))))
    return bool(after and after[1] in ("said", "says", "asked", "replied", "answered"))


def _pronoun_after(told: str, end: int, rules: Grammar) -> str:
    """Return the gender of the next pronoun, if it comes before any other name."""
    for word in re.findall(r"\w+", told[end : end + 120]):
        if word.lower() in ("he", "his", "himself", "she", "her", "herself", "er"):
            return rules.pronouns.get(word.lower(), ANY)
        if word.istitle() and word.lower() not in language(rules.code).stopwords:
            break
    return ANY
