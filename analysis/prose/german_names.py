"""Finds the people of a German text. Every noun has a capital, so a capital proves nothing."""

import re
from collections import Counter
from collections.abc import Iterator

from analysis.presence.grammar import grammar
from analysis.text.language import language, lexicon, plain

AROUND = 60  # So many characters before a verb are read.

_NAME = r"[A-ZÄÖÜ][a-zäöüßéèëï]{1,24}(?: (?:von )?[A-ZÄÖÜ][a-zäöüßéèëï]{1,24}){0,2}"
_NAME_BEFORE = re.compile(rf"\b({_NAME}) $")
_NAME_AFTER = re.compile(
    rf" (?:(?P<article>[Dd](?:er|ie|as)|zu[mr]) (?:[a-zäöüß]+ )?)?(?P<name>{_NAME})\b"
)
_AFTER_QUOTATION = re.compile(r"""["“”«»‘’'],? $""")
# After a quotation, any verb is one of saying: »Nein«, empörte sich mit lauter Stimme der Wirt.
_TAG = re.compile(
    r"""(?:[,!?]["“«]|["“«],) (?!und|aber|so\b|da\b)[a-zäöüß]+ """
    r"(?:(?:sich|ih[mnr]|[a-zäöüß]+end) )?"
    rf"(?:mit (?:[a-zäöüß]+ )?{_NAME} )?(?:d(?:er|ie|as) (?:[a-zäöüß]+ )?)?({_NAME})\b"
)
# Der Storch schüttelte den Kopf und sagte: »Nein.«
_LEAD_IN = re.compile(
    r"(?:^|[.!?«“] )(?:(?:Und|Aber|Doch) |(?:Da|Dann|Nun|Jetzt|Darauf) [a-zäöüß]+ )?"
    rf"(?:[Dd](?:er|ie|as) (?:[a-zäöüß]+ )?)?({_NAME})(?: [a-zäöüß][^.!?:»„]{{0,150}})?:\s+[»„\"]",
    re.MULTILINE,
)
_SUBJECT_BEFORE = re.compile(r"(?i)\b(?:er|sie|es|ich|wir|man|und) $")
_ADDRESSEE_ENDS = re.compile(r"[:,.;]| und\b")  # not "zum Fenster hinaus"
_SUBJECT_AFTER = re.compile(r" (?:er|ich|wir|man|du)\b")
# "Am dritten Tag", "den ganzen Weg", "als er die Wahrheit"
_OBLIQUE = re.compile(
    r"\b(?:(?i:a[mn]|i[mn]|beim?|mit|nach|vo[mr]|voll(?:er)?|zu[mr]?|auf|aus|ohne|unter|über|gegen"
    r"|um|für|de[mns]|(?:ein|jed|dies|sein|ihr)e[mns]|er|sie|ich)"
    r" (?:d(?:er|ie|as|e[mn]) |(?:[kms]?ein|ihr)\w* )?(?:[a-zäöüß]{2,}e[mnrs]? )?)$"
)
_ABSTRACT = re.compile(r"\w{3,}(?:ung|heit|keit|schaft)(?:en)?")


def speakers_in(text: str) -> Iterator[str]:
    """Yield the noun or name of whoever speaks, or is spoken to, beside each verb of saying."""
    rules = grammar("de")
    yield from (found[1] for found in _TAG.finditer(text))
    yield from (found[1] for found in _LEAD_IN.finditer(text) if _may_be_speaker(found[1], text))
    for verb in re.finditer(rf"\b(?:{'|'.join(sorted(rules.saying))})\b", text):
        lead = text[max(0, verb.start() - AROUND) : verb.start()]
        before = None if _SUBJECT_AFTER.match(text, verb.end()) else _NAME_BEFORE.search(lead)
        for name in _people(lead, before, _NAME_AFTER.match(text, verb.end())):
            words = name.split()
            while words and plain(words[0]) in language("de").stopwords | rules.determiners:
                words.pop(0)
            yield from [" ".join(words)] * bool(words)


def _people(lead: str, before: re.Match[str] | None, after: re.Match[str] | None) -> list[str]:
    """Return the subject of the verb, and whom it speaks to."""
    names = []
    if before and not _OBLIQUE.search(lead[: before.start()]) and not _is_thing(before[1]):
        words = before[1].split()
        if not _OBLIQUE.search(f"{words[0]} ") or len(words) == 1:  # "Vor Freude"
            names.append(before[1])
    if after:
        has_subject = bool(names or _SUBJECT_BEFORE.search(lead))
        is_object = has_subject and after["article"] not in ("der", "zum", "zur")
        is_object |= after["article"] in ("zum", "zur") and not _ADDRESSEE_ENDS.match(
            after.string, after.end()
        )
        # In a tale, even the night may speak.
        is_quoted = _AFTER_QUOTATION.search(lead) and after["article"] not in ("zum", "zur")
        if is_quoted or not (is_object or _is_thing(after["name"])):
            names.append(after["name"])
    return names


def _may_be_speaker(name: str, text: str) -> bool:
    """A word that opens a sentence is a noun only if it has its capital elsewhere too."""
    return not _is_thing(name) and re.search(rf"[a-zäöüß,] {name}\b", text) is not None


def _is_thing(name: str) -> bool:
    words, noun = lexicon("analysis.presence", "de"), plain(name.split()[-1])
    is_vague = noun in language("de").vague_nouns and noun != "mann"
    is_time = re.fullmatch(words["times"], noun, re.VERBOSE)
    return bool(is_vague or is_time or noun in words["things"].split() or _ABSTRACT.fullmatch(noun))


def bare_subjects(text: str) -> Counter[str]:
    """Count the words that open a clause without an article, and are followed by a verb."""
    opening = r"(?:^|[.,!?«“] |\b(?:und|als|[a-zäöü]+te|war) )"
    found = re.findall(
        rf"{opening}({_NAME}) (?:[a-zäöüß]+te?|war|sah|stand|ging|kam)\b", text, re.M
    )
    return Counter(name for name in found if not _is_thing(name))


def articles(text: str) -> dict[str, str]:
    """Return for each noun whether "der" or "die" first stands before it."""
    found = re.findall(rf"\b([Dd](?:er|ie)) (?:[a-zäöüß]+e )?({_NAME})", text)
    return {noun: article.lower() for article, noun in reversed(found)}
