"""Finds the people and places of a prose text. The same text always gives the same cast."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from analysis.heads.head import TokenEncoder
from analysis.presence.grammar import ANY, FEMALE, MALE, Grammar, agree, grammar
from analysis.presence.people import Form, People
from analysis.prose import chinese_names, german_names
from analysis.prose.aliases import RIVAL, Aliases, Person
from analysis.prose.descriptions import USUAL, odds_by_description
from analysis.prose.names import Usage, is_nobody, usages_in
from analysis.prose.paragraphs import Block, Paragraph, paragraphs_of
from analysis.prose.reading import attribute
from analysis.prose.tags import Speech
from analysis.text.language import language
from analysis.text.names import NameBook, NamedEntity

MOST_PEOPLE, MOST_PLACES, MOST_NAMES = 120, 30, 1500
READ = 1_500_000  # The cast is taken from so many characters.
DESCRIBED = 3  # Someone without a name joins the cast once so many tags describe them alike.
LONG = 30_000  # In a text of more characters than this, a name needs more evidence.


@dataclass
class Member:
    name: str
    aliases: list[str] = field(default_factory=list)
    gender: str = ANY
    is_place: bool = False
    is_doubtful: bool = False  # It may be no person at all.
    may_be: str = ""  # This other member may be the same person.


def find_cast(blocks: Sequence[Block], code: str, encoder: TokenEncoder | None) -> list[Member]:
    """Return the people, those who are named most first, and then the places."""
    paragraphs: list[Paragraph[str]] = paragraphs_of(blocks)
    paragraphs = [each for each in paragraphs if each.position < READ]
    text, rules = "\n".join(paragraph.text for paragraph in paragraphs), grammar(code)
    if code == "zh":
        return _chinese(text)
    usages = usages_in(paragraphs, rules)
    if code == "de":
        usages = _german(usages, text, rules)
    most_used = sorted(usages, key=lambda name: -usages[name].count)[:MOST_NAMES]
    speakers = {name for name in most_used if usages[name].tagged}
    places = [
        name
        for name in most_used
        if _is_place(name, usages[name], rules) and name.split()[0] not in speakers
    ]
    others = {
        name: usages[name]
        for name in most_used
        if name not in places and (usages[name].tagged or not is_nobody(name))
    }
    people = [p for p in Aliases(others, rules, encoder).join() if _is_person(p, len(text), rules)]
    people = sorted(people, key=lambda person: -person.usage.count)[:MOST_PEOPLE]
    members = [_member(person, people, usages, rules) for person in people]
    if code == "en":
        speeches = attribute(paragraphs, people_of(members, encoder), None, rules, is_quick=True)
        members = _join_addressed(
            speeches, members, dict(zip((m.name for m in members), people, strict=True))
        )
        members += _described(speeches, rules)
    often = [name for name in places if usages[name].located > 1][:MOST_PLACES]
    return members + [Member(name, is_place=True) for name in often]


def people_of(members: Sequence[Member], encoder: TokenEncoder | None) -> People[str]:
    named = (NamedEntity(m.name, "", m.name, tuple(m.aliases), not m.is_place) for m in members)
    titles = {member.name: member.name for member in members if not member.is_place}
    genders = {member.name: member.gender for member in members if member.gender != ANY}
    return People(NameBook(named), titles, encoder, genders)


def _is_place(name: str, usage: Usage, rules: Grammar) -> bool:
    is_titled = name.split()[0].lower().rstrip(".") in rules.titles
    is_located = usage.located >= max(1, usage.count / 5) and usage.located > usage.acting
    return is_located and not (is_titled or usage.tagged or is_nobody(name))


def _is_person(person: Person, length: int, rules: Grammar) -> bool:
    usage, first = person.usage, person.names[0]
    if first.written.lower() in rules.nouns and usage.owned > usage.count / 3:
        return False  # "Her Ladyship" is someone who has a name.
    if usage.tagged:
        return True
    if first.written.lower() in rules.titles | rules.nouns or usage.with_article > usage.count / 2:
        return False
    if person.titles:
        return usage.count > (length > LONG) + 1 or usage.acting > 0
    is_addressed = usage.called > (length > LONG) and usage.called > usage.count / 4
    return is_addressed or usage.acting > max(length > LONG, usage.count / 8)


def _member(
    person: Person, people: list[Person], usages: dict[str, Usage], rules: Grammar
) -> Member:
    name, usage = _best_name(person, usages, rules), person.usage
    article = "The " if name.startswith("The ") else ""
    aliases = [each for n in person.names if (each := article + n.written) != name]
    aliases += [n.written for n in person.names if article and len(n.words) > 1]
    other = next((each for each in people if each is person.may_be), None)
    is_doubtful = not (usage.tagged or person.titles or usage.called) and usage.acting < 4
    may_be = _best_name(other, usages, rules) if other else ""
    return Member(name, aliases, person.gender, is_doubtful=is_doubtful, may_be=may_be)


def _best_name(person: Person, usages: dict[str, Usage], rules: Grammar) -> str:
    """Return the name that the narration uses, with a surname or a title if the text has one."""
    names = sorted(person.names, key=lambda name: -usages[name.written].count)
    usual = max(names, key=lambda name: usages[name.written].narrated)
    full = [name for name in names if len(name.words) > 1 and name.words[0] == usual.words[0]]
    titled = [name for name in names if name.title and name.words == usual.words]
    if person.usage.with_article > person.usage.count / 2:
        return "The " * (rules.code == "en") + usual.written
    if usual.title:
        return next((name for name in full if name.title == usual.title), usual).written
    if full:
        return full[0].written.removeprefix(full[0].written.partition(usual.words[0])[0])
    is_formal = titled and RIVAL * usages[titled[0].written].count >= usages[usual.written].count
    fuller = [name for name in names if len(name.words) > 1 and not name.title]
    longer = [*titled[: bool(is_formal)], *fuller[:1]]
    return max(longer, key=lambda name: usages[name.written].narrated, default=usual).written


def _join_addressed(
    speeches: Sequence[Speech[str]], members: list[Member], people: dict[str, Person]
) -> list[Member]:
    """Join a name that is only ever called with the one who answers to it.

    So "Caroline" is Miss Voss, where the text never puts the two names together.
    """
    answers: dict[str, Counter[str]] = defaultdict(Counter)
    for speech, reply in pairwise(speeches):
        if reply.tag and reply.tag.form is Form.NAME and reply.number <= speech.number + 1:
            for called in speech.called[-1:]:
                answers[called][reply.tag.person or ""] += 1
    by_name = {member.name: member for member in members}
    for name, counts in answers.items():
        [(other, count)] = counts.most_common(1)
        own, theirs = people[name], people[other]
        is_unnarrated = own.usage.narrated <= own.usage.count / 4 and not own.usage.tagged
        is_half = not (own.surnames or theirs.surnames) and bool(own.titles) != bool(theirs.titles)
        if is_unnarrated and is_half and agree(own.gender, theirs.gender) and other in by_name:
            if count > max(1, counts.total() / 2):
                by_name[other].aliases += [name, *by_name.pop(name).aliases]
            else:
                by_name[name].may_be = other
    return list(by_name.values())


def _described(speeches: Sequence[Speech[str]], rules: Grammar) -> Iterator[Member]:
    """Yield those who speak again and again as "the ferryman", and are none of the named."""
    for words, shares in odds_by_description(speeches).items():
        named = max((share for person, share in shares.items() if person), default=0)
        total = sum(shares.values())
        if round(total) >= DESCRIBED and named < USUAL * total:
            yield Member(words.title(), gender=rules.nouns.get(words.split()[-1], ANY))


def _german(usages: dict[str, Usage], text: str, rules: Grammar) -> dict[str, Usage]:
    """Keep the nouns that speak, and the names, which are subjects without an article."""
    speakers = Counter(german_names.speakers_in(text))
    subjects, articles = german_names.bare_subjects(text), german_names.articles(text)
    for name, usage in usages.items():
        usage.tagged, usage.located, usage.called = usage.tagged + speakers[name], 0, 0
        is_name = subjects[name] > max(1, usage.count / 4) and not usage.with_article
        usage.acting = subjects[name] * is_name
        if name in articles:
            usage.pronouns[MALE if articles[name] == "der" and name[-2:] != "in" else FEMALE] += 10
    titled = {name for name in usages if " " in name and name.lower().split()[0] in rules.titles}
    kept = {n for n, usage in usages.items() if usage.tagged or usage.acting} | titled
    small = language("de").stopwords | rules.determiners
    return {
        name: usage for name, usage in usages.items() if name in kept and name.lower() not in small
    }


def _chinese(text: str) -> list[Member]:
    members = []
    for name, aliases in chinese_names.people_in(text).items():
        pronouns = Counter(
            re.findall(rf"{(aliases or [name])[0]}[^他她“”\n]{{0,30}}[，。]([他她])", text)
        )
        gender = (
            MALE
            if pronouns["他"] > 2 * pronouns["她"]
            else FEMALE
            if pronouns["她"] > pronouns["他"]
            else ANY
        )
        members.append(Member(name, aliases, gender))
    members.sort(key=lambda member: -text.count((member.aliases or [member.name])[0]))
    return members[:MOST_PEOPLE]
