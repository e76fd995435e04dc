"""Finds the people and places of a prose text. The same text always gives the same cast."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from analysis.heads.head import TokenEncoder
from analysis.presence.grammar import ANY, FEMALE, MALE, Grammar, grammar
from analysis.presence.people import Form, People
from analysis.prose import chinese_names, german_names
from analysis.prose.aliases import Aliases, Name, Person
from analysis.prose.names import Usage, is_nobody, usages_in
from analysis.prose.paragraphs import Block, Paragraph, paragraphs_of
from analysis.prose.reading import attribute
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
    paragraphs: list[Paragraph[str]] = [p for p in paragraphs_of(blocks) if p.position < READ]
    text, rules = "\n".join(paragraph.text for paragraph in paragraphs), grammar(code)
    if code == "zh":
        return _chinese(text)
    usages = usages_in(paragraphs, rules)
    if code == "de":
        usages = _german(usages, text, rules)
    most_used = sorted(usages, key=lambda name: -usages[name].count)[:MOST_NAMES]
    places = [name for name in most_used if _is_place(name, usages[name], rules)]
    others = {name: usages[name] for name in most_used if name not in places}
    people = [p for p in Aliases(others, rules, encoder).join() if _is_person(p, len(text), rules)]
    people = sorted(people, key=lambda person: -person.usage.count)[:MOST_PEOPLE]
    members = [_member(person, people, usages, rules) for person in people]
    if code == "en":
        members += _described(paragraphs, members, rules, encoder)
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
    if is_nobody(first.written) or first.written.lower() in rules.titles:
        return usage.tagged > 0
    if usage.tagged:
        return True
    if usage.with_article > usage.count / 2:
        return False
    if person.titles:
        return usage.count > (length > LONG) + 1 or usage.acting > 0
    is_addressed = usage.called > 1 and usage.called > usage.count / 4
    return is_addressed or usage.acting > max(length > LONG, usage.count / 8)


def _member(person: Person, people: list[Person], usages: dict[str, Usage], rules: Grammar) -> Member:
    name, usage = _best_name(person, usages, rules), person.usage
    aliases = [each.written for each in person.names if each.written != name.removeprefix("The ")]
    other = next((each for each in people if each is person.may_be), None)
    is_doubtful = not (usage.tagged or person.titles or usage.called) and usage.acting < 4
    may_be = _best_name(other, usages, rules) if other else ""
    return Member(name, aliases, person.gender, is_doubtful=is_doubtful, may_be=may_be)


def _best_name(person: Person, usages: dict[str, Usage], rules: Grammar) -> str:
    """Prefer the given name with the surname, unless the text nearly always uses a title."""

    def count(name: Name) -> int:
        return usages[name.written].count

    usual = max(person.names, key=lambda name: (usages[name.written].narrated, count(name)))
    full = [n for n in person.names if n.words[0] == usual.words[0] or not usual.title and usual.words[0] in n.words]
    full = [name for name in full if len(name.words) > 1 and name.title in ("", usual.title)]
    if not full and not usual.title:
        full = [name for name in person.names if name.words[0] == usual.words[0] and len(name.words) > 1]
        if full:
            return " ".join(max(full, key=count).words)
    best = max(full, key=count, default=usual).written
    has_article = person.usage.with_article > person.usage.count / 2
    return f"The {best}" if has_article and rules.code == "en" else best


def _described(
    paragraphs: Sequence[Paragraph[str]], members: list[Member], rules: Grammar, encoder: TokenEncoder | None
) -> Iterator[Member]:
    """Yield those who speak again and again as "the ferryman", and are none of the named."""
    odds: dict[str, Counter[str | None]] = {}
    for speech in attribute(paragraphs, people_of(members, encoder), None, rules):
        tag = speech.tag
        if tag and tag.form is Form.NOUN and tag.end <= len(speech.paragraph.text):
            words = re.match(r"the ((?:(?:old|young|little) )?[a-z-]+(?: (?:man|woman|lady|gentleman))?)", speech.paragraph.text[tag.start : tag.end + 12])
            if words and words[1] not in ("other", "latter", "former", "voice", "same", "first", "second"):
                odds.setdefault(words[1], Counter()).update(speech.odds)
    for words, shares in odds.items():
        named = max((share for person, share in shares.items() if person), default=0)
        if round(shares.total()) >= DESCRIBED and named < shares.total() / 2:
            gender = rules.nouns.get(words.split()[-1], ANY)
            yield Member(f"The {words.title()}", gender=gender)


def _german(usages: dict[str, Usage], text: str, rules: Grammar) -> dict[str, Usage]:
    """Keep the nouns that speak, and the names, which go without an article."""
    speakers, kept = Counter(german_names.speakers_in(text)), {}
    for name, usage in usages.items():
        usage.tagged = speakers[name]
        is_bare = len(re.findall(rf"(?:[.,!?] |\b(?:und|als|[a-zäöü]+te|war|hatte) ){re.escape(name)} [a-zäöü]+te?\b", text)) if usage.count > 1 and not usage.with_article else 0
        usage.acting, usage.located = (is_bare if is_bare > usage.count / 4 else 0), 0
        is_titled = len(words := name.lower().split()) > 1 and words[0] in rules.titles
        if usage.tagged or is_titled or usage.acting > 1:
            kept[name] = usage
        if article := re.search(rf"\b[Dd](er|ie) {re.escape(name)}\b", text) if usage.tagged else None:
            usage.pronouns[MALE if article[1] == "er" and not name.endswith("in") else FEMALE] += 10
    return kept


def _chinese(text: str) -> list[Member]:
    members = []
    for name, aliases in chinese_names.people_in(text).items():
        pronouns = Counter(re.findall(rf"{(aliases or [name])[0]}[^他她“”\n]{{0,30}}[，。]([他她])", text))
        gender = MALE if pronouns["他"] > 2 * pronouns["她"] else FEMALE if pronouns["她"] > pronouns["他"] else ANY
        members.append(Member(name, aliases, gender))
    members.sort(key=lambda member: -text.count((member.aliases or [member.name])[0]))
    return members[:MOST_PEOPLE]
