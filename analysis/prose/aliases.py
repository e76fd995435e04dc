"""Decides which names of a text are one person. A title tells Mr. Voss from Mrs. Voss."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from analysis.heads.head import TokenEncoder
from analysis.presence.grammar import ANY, FEMALE, MALE, Grammar, agree
from analysis.presence.people import gender_of_name
from analysis.prose.names import Usage
from analysis.text.language import lexicon

# These titles go with a given name. A woman who has one of the others goes by her husband's.
WITH_GIVEN_NAME = {
    "sir",
    "lord",
    "lady",
    "dame",
    "aunt",
    "auntie",
    "uncle",
    "cousin",
    "master",
    "miss",
}
UNMARRIED, MARRIED = (
    {"miss", "mademoiselle", "mlle", "fräulein"},
    {"mrs", "lady", "madame", "mme", "frau"},
)
PARTICLES = {"de", "von", "van"}
NEAR, MUCH_LATER = 2, 100  # These count paragraphs.
RIVAL = 4  # A name that several bear means the one who is named this many times as often.


class Name(NamedTuple):
    written: str
    title: str
    words: tuple[str, ...]

    @classmethod
    def parse(cls, written: str, rules: Grammar) -> "Name":
        words, title = written.split(), ""
        titles = [
            n for n, word in enumerate(words[:-1]) if word.lower().rstrip(".") in rules.titles
        ]
        words = words[titles[0] :] if titles else words
        while len(words) > 1 and words[0].lower().rstrip(".") in rules.titles:
            title = words.pop(0).lower().rstrip(".")
        return cls(
            written,
            title,
            tuple(word for word in words if word.lower() not in PARTICLES or len(words) == 1),
        )


@dataclass(eq=False)
class Person:
    names: list[Name]
    gender: str
    usage: Usage = field(default_factory=Usage)
    may_be: "Person | None" = None

    @property
    def given(self) -> set[str]:
        return {name.words[0] for name in self.names if len(name.words) > 1}

    @property
    def surnames(self) -> set[str]:
        return {name.words[-1] for name in self.names if len(name.words) > 1}

    @property
    def titles(self) -> set[str]:
        return {name.title for name in self.names} - {""}


class Aliases:
    def __init__(
        self, usages: Mapping[str, Usage], rules: Grammar, encoder: TokenEncoder | None
    ) -> None:
        self.usages, self.rules, self.encoder = usages, rules, encoder
        self.people: list[Person] = []
        self.may_be: dict[Name, Person | None] = {}
        self.bearers: dict[str, list[Person]] = defaultdict(list)  # by each word of their names

    def join(self) -> list[Person]:
        """Return the people. Fuller names come first, so that shorter ones can join them."""
        names = [Name.parse(written, self.rules) for written in self.usages]
        names.sort(key=lambda name: (-self.usages[name.written].count, name.written))
        full = [name for name in names if len(name.words) > 1]
        for name in full:
            self._add(name, self._with_full_name(name))
        short = [name for name in names if len(name.words) == 1]
        given = [name for name in short if not name.title and self._with_given_name(name)]
        for name in given:
            self._add(name, self._with_given_name(name))
        for name in (name for name in short if name.title):
            self._add(name, self._with_title(name))
        for name in (name for name in short if not name.title and name not in given):
            self._add(name, self._with_surname(name))
        for person in sorted(self.people, key=lambda person: person.usage.count):
            self._join_nickname(person)
        return self.people

    def _add(self, name: Name, candidates: list[Person]) -> None:
        candidates.sort(key=lambda person: -person.usage.count)
        counts = [person.usage.count for person in candidates]
        if candidates and counts[0] >= RIVAL * sum(counts[1:2]):
            person = candidates[0]
            person.names.append(name)
        else:
            self.people.append(
                person := Person([name], ANY, may_be=next(iter(candidates), self.may_be.get(name)))
            )
        person.usage.add(self.usages[name.written])
        person.gender = self._gender(person)
        for word in name.words:
            self.bearers[word] += [person] * all(each is not person for each in self.bearers[word])

    def _gender(self, person: Person) -> str:
        for title in sorted(person.titles):
            if self.rules.titles[title] != ANY:
                return self.rules.titles[title]
        male, female = person.usage.pronouns[MALE], person.usage.pronouns[FEMALE]
        if max(male, female) >= 3 * min(male, female) + 4:
            return MALE if male > female else FEMALE
        article = "The " * (person.usage.with_article > person.usage.count / 2)
        return gender_of_name(article + person.names[0].written, self.encoder)

    def _suits(self, name: Name, person: Person) -> bool:
        titles = {name.title, *person.titles}
        is_clash = name.title in UNMARRIED | MARRIED and titles & UNMARRIED and titles & MARRIED
        return agree(self.rules.titles.get(name.title, ANY), person.gender) and not is_clash

    def _with_full_name(self, name: Name) -> list[Person]:
        first, last = name.words[0], name.words[-1]
        return [
            person
            for person in self.bearers[last]
            if last in person.surnames
            and any(first == each or _are_forms(first, each) for each in person.given)
            and self._suits(name, person)
            and not (name.title == "mrs" and person.gender != FEMALE)
        ]

    def _with_given_name(self, name: Name) -> list[Person]:
        word, usage = name.words[0], self.usages[name.written]
        as_surname = sum(u.count for n, u in self.usages.items() if n.endswith(f" {word}"))
        found = [
            person
            for person in self.bearers[word]
            if word in person.given
            and person.usage.with_article <= person.usage.count / 2
            and not (person.titles == {"mrs"} and gender_of_name(word, self.encoder) == MALE)
            and not self._is_formal(person)
            and not self._is_stranger_to(usage, person)
            and as_surname <= RIVAL * person.usage.count
        ]
        found.sort(key=lambda person: (bool(person.titles & MARRIED), -person.usage.count))
        # Beside so frequent a given name, several rare full names are a maiden and a married one.
        is_main = usage.count > 2 * RIVAL * sum(person.usage.count for person in found)
        return found[:1] if is_main else found

    def _is_formal(self, person: Person) -> bool:
        """Nobody calls Lady Anne plain Anne."""
        titled = [name for name in person.names if name.title in ("lady", "sir", "dame")]
        return 2 * sum(self.usages[name.written].count for name in titled) > person.usage.count

    def _is_stranger_to(self, usage: Usage, person: Person) -> bool:
        """Tell whether a full name of no known family turns up long after its given name."""
        is_late = min(person.usage.paragraphs) > sorted(usage.paragraphs)[:3][-1] + MUCH_LATER
        family = {n for n in self.usages if n.split()[-1] in person.surnames and n.startswith("Mr")}
        return is_late and not family and not _nearness(person.usage, usage)

    def _with_title(self, name: Name) -> list[Person]:
        word, usage = name.words[0], self.usages[name.written]
        bearers = [person for person in self.bearers[word] if self._suits(name, person)]
        alike = [p for p in bearers if word in p.given and name.title in p.titles]
        by_given = [
            p for p in bearers if word in p.given and name.title in WITH_GIVEN_NAME | {"mr"}
        ]
        if alike or by_given:
            return alike or by_given
        ranks = WITH_GIVEN_NAME - {"miss", "master"}
        found = [
            person
            for person in bearers
            if (word in person.surnames or self.rules.titles[name.title] == ANY)
            and not (person.titles - {name.title}) & ranks
            and (name.title != "lady" or "lady" in person.titles)
            and (person.gender != ANY or self.rules.titles[name.title] != FEMALE)
            and not self._are_two(usage, person.usage)
            and not self._is_younger(person, name)
        ]
        if name.title in MARRIED and usage.narrated > usage.count / 4:  # She may be the mother.
            self.may_be[name] = next(iter(found), None)
            found = [person for person in found if name.title in person.titles]
        # Of several sisters, it means the one who is named nearby, but not in the same breath.
        fits = {person: _fit(usage, person.usage) for person in found}
        return [each for each in found if 1.5 * fits[each] >= max(fits.values())]

    def _is_younger(self, person: Person, name: Name) -> bool:
        """A text keeps to "Mr. John Voss" only where "Mr. Voss" is someone else."""
        full = [each for each in person.names if len(each.words) > 1]
        titled = [self.usages[each.written] for each in full if each.title == name.title]
        count, spoken = sum(u.count for u in titled), sum(u.count - u.narrated for u in titled)
        is_usual = 3 * count > 2 * sum(self.usages[each.written].count for each in full)
        return is_usual and count > 1 and spoken > 0 and self.usages[name.written].narrated > 2

    def _with_surname(self, name: Name) -> list[Person]:
        """A bare surname is a man's, if any man bears it."""
        word = name.words[0]
        bearers = [p for p in self.bearers[word] if any(n.words[-1] == word for n in p.names)]
        own = Person([name], ANY, self.usages[name.written])
        if own.usage.with_article > own.usage.count / 2 or own.usage.located > own.usage.count / 3:
            return [p for p in bearers if p.usage.with_article > p.usage.count / 2]
        if not (
            own.usage.tagged or own.usage.called or own.usage.acting or self.rules.code == "de"
        ):
            return []
        men = [person for person in bearers if person.gender != FEMALE]
        titled = [p for p in men if any(n.title and n.words == name.words for n in p.names)]
        women = [p for p in bearers if self._gender(own) == FEMALE and not p.titles & MARRIED]
        return titled or men or women

    def _are_two(self, usage: Usage, other: Usage) -> bool:
        """A narrator keeps to one name for each person, and has two people side by side."""
        answers = sum(not other.speeches.isdisjoint((n - 1, n + 1)) for n in usage.speeches)
        together = len(usage.sentences & other.sentences) + answers
        return together >= 1 + min(usage.narrated, other.narrated) / 15

    def _join_nickname(self, person: Person) -> None:
        """A nickname is used in speech, for someone whom the narration calls by the whole name."""
        if (
            person.usage.count < 2
            or person.surnames
            or len({name.words for name in person.names}) > 1
        ):
            return
        nickname = person.names[0].words[0]
        owners = sorted(self._owners(person, nickname), key=lambda owner: -owner.usage.count)
        if not owners or self._are_two(person.usage, owners[0].usage):
            return
        rivals = sum(each.usage.count for each in owners[1:2])
        is_clear = owners[0].usage.count >= RIVAL * max(1, rivals)
        fewer = min(person.usage, owners[0].usage, key=lambda usage: usage.narrated)
        is_spoken = fewer.narrated <= fewer.count / 4 or 3 * fewer.narrated < person.usage.narrated
        if is_clear and is_spoken:
            owners[0].names += person.names
            owners[0].usage.add(person.usage)
            self.people = [each for each in self.people if each is not person]
        else:
            person.may_be = owners[0]

    def _owners(self, person: Person, nickname: str) -> Iterator[Person]:
        for other in self.people:
            given = other.given | {
                n.words[0] for n in other.names if n.title in WITH_GIVEN_NAME | {""}
            }
            is_short = any(
                _are_forms(nickname, each) and len(nickname) <= len(each) for each in given
            )
            is_formal = self._is_formal(other)
            if (
                other is not person
                and is_short
                and not is_formal
                and agree(person.gender, other.gender)
            ):
                yield other


def _nearness(usage: Usage, other: Usage) -> int:
    """Count the paragraphs with one name that have the other close by."""
    around = range(-NEAR, NEAR + 1)
    return sum(any(n + step in other.paragraphs for step in around) for n in usage.paragraphs)


def _fit(usage: Usage, other: Usage) -> float:
    together = len(usage.sentences & other.sentences) / max(1, usage.narrated)
    return _nearness(usage, other) / math.sqrt(other.count) * max(0.1, 1 - 5 * together)


def _are_forms(name: str, other: str) -> bool:
    """Tell whether one given name is a customary short form of the other."""
    short, long = sorted((name.lower(), other.lower()), key=len)
    stem = short.removesuffix("ie").removesuffix("y")
    is_pet_name = (
        len(stem) > 1 and stem != short and long.startswith(stem.rstrip(stem[-1]) + stem[-1])
    )
    return short != long and (
        is_pet_name or short in _nicknames().get(long, ()) or long in _nicknames().get(short, ())
    )


@cache
def _nicknames() -> dict[str, list[str]]:
    lines = lexicon("analysis.presence", "en")["nicknames"]["lines"].splitlines()
    return {name: short for name, *short in map(str.split, lines)}
