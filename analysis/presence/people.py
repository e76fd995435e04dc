"""Finds the people in a sentence, whether it names them or uses a pronoun."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

from analysis.heads.head import TokenEncoder, head
from analysis.presence.grammar import ANY, FEMALE, MALE, Grammar, agree, grammar
from analysis.text.language import HAN, language
from analysis.text.names import Mention, NameBook, NamedEntity

T = TypeVar("T")

SURE_OF_GENDER = 0.9
MALENESS = {MALE: 1.0, FEMALE: 0.0, ANY: 0.5}
_OWNER = re.compile(r"['’]s?(?!\w)| s\b|的")
_TITLE_BEFORE = re.compile(r"\b([^\W\d]+)\.? $")
_CALLS = re.compile(r"[_*]?\s*(?:[,.!?;:…，。！？：—–\"”’'«“」]|--|$)")
AND = re.compile(r" (?:and|und|&) |[和与、]")
_ENDS_LIST = re.compile(r"\s*(?:[^\w\s]|$|that\b)")
_NAME_GOES_ON = re.compile(r" ([A-Z][a-z]+)\b")
_NAMES_ANOTHER = re.compile(r", (?:who|whom|whose|(?:and|or) [A-Z][a-z]|you know, [a-z]+s\b)")
_BEFORE_CALL = re.compile(
    r"(?:^|[,.!?;:…，。！？—–\"“‘'„»「]|--)[\s_]*"
    r"(?:(?:oh?|ah|hey|hi|hello|well|bye|thanks|hallo|ach|na) )?"
    r"(?:(?:my |meine? )?(?:dear(?:est)?|liebe[r]?) )?$",
    re.IGNORECASE,
)


class Form(Enum):
    NAME = auto()
    SELF = auto()  # I, me
    PRONOUN = auto()
    NOUN = auto()  # the old man, her mother


@dataclass(slots=True)
class Reference(Generic[T]):
    start: int
    end: int
    form: Form
    person: T | None = None
    gender: str = ANY
    is_subject: bool = False
    is_owner: bool = False
    is_reflexive: bool = False
    is_settled: bool = False  # It is a pronoun whose person is known for certain.


class People(Generic[T]):
    """The characters whom a text may name. `names` may know places and things as well."""

    def __init__(
        self,
        names: NameBook[T],
        titles: Mapping[T, str],
        encoder: TokenEncoder | None = None,
        genders: Mapping[T, str] | None = None,
    ) -> None:
        self.names, self.titles, self.encoder = names, titles, encoder
        self._odds = {person: MALENESS[gender] for person, gender in (genders or {}).items()}

    @staticmethod
    def called(names: Iterable[str], encoder: TokenEncoder | None = None) -> "People[str]":
        titles = {name: name for name in names}
        book = NameBook(NamedEntity(name, "", name, is_person=True) for name in titles)
        return People(book, titles, encoder)

    def gender(self, person: T) -> str:
        return _likely_gender(self._maleness(person))

    def fit(self, person: T, gender: str) -> float:
        """Return the probability that a pronoun of this gender suits a person."""
        return {MALE: self._maleness(person), FEMALE: 1 - self._maleness(person), ANY: 1}[gender]

    def _maleness(self, person: T) -> float:
        if person not in self._odds:
            self._odds[person] = _maleness_of(self.titles.get(person, ""), self.encoder)
        return self._odds[person]

    def mentions(self, text: str, rules: Grammar, *, is_typed: bool = False) -> list[Mention[T]]:
        """Return the names in a text, in order."""
        found = list(self._names_in(text, rules, is_typed=is_typed))
        if "曰" in text:
            taken = {each.start for each in found}
            found += (each for each in self._given_names_in(text) if each.start not in taken)
        return sorted(found, key=lambda mention: mention.start)

    def _given_names_in(self, text: str) -> Iterator[Mention[T]]:
        """Literary Chinese opens a clause with a given name alone: 操曰 is said by 曹操."""
        short = {person: title[1] for person, title in self.titles.items() if len(title) == 2}
        for person, name in short.items():
            opening = rf"(?<![{HAN}]){re.escape(name)}"
            if (
                re.search(rf"{opening}[{HAN}]{{0,2}}曰", text)
                and [*short.values()].count(name) == 1
            ):
                yield from (Mention(person, *each.span()) for each in re.finditer(opening, text))

    def _names_in(self, text: str, rules: Grammar, *, is_typed: bool) -> Iterator[Mention[T]]:
        """Yield each name with its title. "Miss Voss" is not Mr. Voss."""
        for person, start, end in self.names.mentions(text, any_case=is_typed):
            if (
                is_typed
                and text[start].islower()
                and self._is_word(person, text, start, end, rules)
            ):
                continue
            if person not in self.titles or (
                rules.code == "en" and self._is_lookalike(person, text, start, end)
            ):
                continue
            before = _TITLE_BEFORE.search(text, max(0, start - 16), start)
            word = before[1] if before else ""
            if before and word.istitle() and word.lower() in rules.titles:
                if agree(rules.titles[word.lower()], self.gender(person)):
                    yield Mention(person, before.start(), end)
            elif before and word.lower() in ("the", "der", "die", "das"):
                yield Mention(person, before.start(), end)
            else:
                yield Mention(person, start, end)

    def _is_word(self, person: T, text: str, start: int, end: int, rules: Grammar) -> bool:
        """People type names in lower case, but "the ash" and "I will" name nobody."""
        is_common = text[start:end] in language(rules.code).common_words
        has_determiner = rules.word_before(text, start) in rules.determiners | {"of", "some"}
        return (is_common or has_determiner) and not self.titles.get(person, "").startswith("The ")

    def _is_lookalike(self, person: T, text: str, start: int, end: int) -> bool:
        """Tell "the Vosses" from Voss, and "a stranger" from The Stranger."""
        following = _NAME_GOES_ON.match(text, end)
        word = following[1] if following and " " not in text[start:end] else ""
        is_command = text.startswith("/") and text.count(" ", 0, start) == 1  # /w Voss Come here.
        is_name = word and word.lower() not in language("en").stopwords and not is_command
        if is_name and not self.names.mentions(word):
            return True  # Voss Lodge
        has_article = text[max(0, start - 4) : start].lower() == "the "
        if text[start].islower() and self.titles[person].startswith("The "):
            return not has_article
        return has_article and text[end - 1] == "s" and not self.titles[person].endswith("s")


def gender_of_name(name: str, encoder: TokenEncoder | None) -> str:
    return _likely_gender(_maleness_of(name, encoder))


def _likely_gender(maleness: float) -> str:
    return MALE if maleness >= SURE_OF_GENDER else FEMALE if 1 - maleness >= SURE_OF_GENDER else ANY


def _maleness_of(name: str, encoder: TokenEncoder | None) -> float:
    """Return the probability that a name is a man's. Only a title makes that certain."""
    words = [word.strip(".") for word in name.split()] or ["The"]
    for rules in map(grammar, ("en", "de")):
        for word in map(str.lower, words[:-1] or words):
            if (gender := rules.titles.get(word, ANY)) != ANY:
                return MALENESS[gender]
    if words[0] == "The" or not words[0][:1].isascii():
        return MALENESS[grammar("en").nouns.get(words[-1].lower(), ANY)]
    given = next((word for word in words if word.lower() not in grammar("en").titles), words[0])
    [verdict] = head("names").predict([given], encoder)
    return min(max(verdict[MALE], 0.05), 0.95)


def references(
    text: str, start: int, end: int, named: list[Mention[T]], rules: Grammar
) -> list[Reference[T]]:
    """Return the people in one sentence of a text, in order. Pronouns are not yet resolved."""
    found = [Reference(a, b, Form.NAME, person) for person, a, b in named]
    for word in rules.person.finditer(text, start, end):
        if not any(a < word.end() and word.start() < b for _person, a, b in named):
            found.append(_unnamed(word, rules))
    found.sort(key=lambda reference: reference.start)
    has_subject = False
    for earlier, each in zip([None, *found], found, strict=False):
        is_listed = earlier and AND.fullmatch(text, earlier.end, each.start)
        if earlier and is_listed and not earlier.is_subject and _ENDS_LIST.match(text, each.end):
            continue  # She whispers to Mira and Erik.
        written, before = text[each.start : each.end].lower(), rules.word_before(text, each.start)
        is_contracted = rules.code == "en" and written in rules.subjects  # He's gone.
        has_ending = not is_contracted and bool(_OWNER.match(text, each.end))
        each.is_owner = written in rules.possessives or has_ending
        each.is_reflexive = written.endswith("self")
        if each.is_owner or (before in rules.prepositions and each.start > start):
            continue
        if each.form in (Form.SELF, Form.PRONOUN) and rules.code == "en":
            each.is_subject = written in rules.subjects
        elif not rules.is_spaced:
            each.is_subject = not (has_subject and before.isalnum())
        elif each.form in (Form.NAME, Form.NOUN) or written in rules.subjects:
            each.is_subject = not (has_subject and before.isalnum()) or before in rules.conjunctions
        has_subject |= each.is_subject
    return found


def _unnamed(word: re.Match[str], rules: Grammar) -> Reference[T]:
    if word["noun"]:
        return Reference(*word.span(), Form.NOUN, gender=rules.nouns.get(word["noun"].lower(), ANY))
    if gender := rules.pronouns.get(word[0].lower()):
        return Reference(*word.span(), Form.PRONOUN, gender=gender)
    return Reference(*word.span(), Form.SELF)


def called_in(text: str, named: Sequence[Mention[T]], start: int) -> Iterator[T]:
    """Yield those whom a sentence of speech addresses. "Hello, Mira and Erik!" has two."""
    for each, following in zip(named, [*named[1:], None], strict=False):
        if is_called(text, each, start):
            yield each.thing
        elif following and AND.fullmatch(text, each.end, following.start):
            is_pair_called = is_called(text, Mention(each.thing, each.start, following.end), start)
            yield from [each.thing, following.thing] * is_pair_called


def is_called(text: str, mention: Mention[T], start: int) -> bool:
    """Tell whether a name in speech is the one spoken to, as in "Sit down, Mira."."""
    before = _BEFORE_CALL.search(text[max(start, mention.start - 30) : mention.start])
    after = _CALLS.match(text, mention.end)
    if not (before and after) or _NAMES_ANOTHER.match(text, mention.end):
        return False
    # A name that is a sentence of its own is as often an answer or an echo.
    return (
        before[0].startswith((",", "，"))
        or after[0][-1:] not in (".", "?", "。", "？")
        or any(map(str.isalpha, before[0]))
    )


class Antecedents(Generic[T]):
    """Follows whom "he" and "she" stand for. Someone without a name is None.

    Each mention makes a person more salient, a subject most of all, and salience fades.
    """

    SUBJECT, OBJECT, FADING, FAINTEST = 1.0, 0.4, 0.6, 0.001
    CLAUSE = 50  # characters

    def __init__(self, people: People[T], oneself: T | None) -> None:
        self.people, self.oneself = people, oneself
        self.salience: dict[tuple[T | None, str], float] = {}

    def note(self, person: T | None, gender: str = ANY, weight: float = SUBJECT) -> None:
        key = (person, gender if person is None else ANY)
        self.salience[key] = max(self.salience.get(key, 0), weight) + weight / 4

    def resolve(self, sentence: list[Reference[T]]) -> None:
        faded = ((key, share * self.FADING) for key, share in self.salience.items())
        self.salience = {key: share for key, share in faded if share > self.FAINTEST}
        subject: Reference[T] | None = None
        for each in sentence:
            if each.form is Form.SELF:
                each.person = self.oneself
            elif each.form is Form.PRONOUN and not each.is_settled:
                is_object = not (each.is_subject or each.is_owner or each.is_reflexive)
                # In "she saw her", they are two people. A later clause may speak of her again.
                is_other = is_object and subject and each.start - subject.end <= self.CLAUSE
                each.person = self._likeliest(
                    each.gender, subject.person if subject and is_other else None
                )
            is_topic = each.is_subject or (each is sentence[0] and each.is_owner)
            if each.form is not Form.SELF:
                self.note(each.person, each.gender, self.SUBJECT if is_topic else self.OBJECT)
            subject = each if each.is_subject else subject

    def _likeliest(self, gender: str, unlike: T | None) -> T | None:
        def score(key: tuple[T | None, str]) -> float:
            person, its = key
            if person is None:
                return self.salience[key] * agree(its, gender) / (2 if its == ANY else 1)
            return self.salience[key] * self.people.fit(person, gender) * (person != unlike)

        best = max(self.salience, key=score, default=None)
        return best[0] if best and score(best) else None
