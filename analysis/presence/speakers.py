"""Who speaks in English or German prose. Not every capital beside a verb of saying is a person."""

import re
from collections.abc import Iterator

from analysis.text.language import language, lexicon, plain

TITLE = r"(?:Mr|Mrs|Ms|Miss|Dr|Sir|Lady|Lord|Captain|Herr|Frau|Fräulein)\.? "
WORD = r"[A-ZÄÖÜ][a-zäöüßéèëï]{1,24}"
NAME = rf"{WORD}(?: {WORD}){{0,2}}"
AROUND = 60  # characters before a verb that are read

_NAME_BEFORE = re.compile(rf"\b({NAME}) $")
_ARTICLE = r"(?:(?P<article>[Dd](?:er|ie|as)|zu[mr]) (?:[a-zäöüß]+ )?)?"
_AFTER_QUOTATION = re.compile(r"""["“”«»‘’'],? $""")
_SUBJECT_BEFORE = re.compile(r"(?i)\b(?:er|sie|es|ich|wir|man|und) $")
_SUBJECT_AFTER = re.compile(r" (?:er|ich|wir|man|du)\b")
# "Am dritten Tag", "den ganzen Weg", "als er die Wahrheit"
_OBLIQUE = re.compile(
    r"\b(?:(?i:a[mn]|i[mn]|beim?|mit|nach|vo[mr]|voll(?:er)?|zu[mr]?|auf|aus|ohne|unter|über|gegen"
    r"|um|für|de[mns]|(?:ein|jed|dies|sein|ihr)e[mns]|er|sie|ich)"
    r" (?:d(?:er|ie|as|e[mn]) |(?:[kms]?ein|ihr)\w* )?(?:[a-zäöüß]{2,}e[mnrs]? )?)$"
)
_ABSTRACT = re.compile(r"\w{3,}(?:ung|heit|keit|schaft)(?:en)?")


def named(text: str, code: str) -> Iterator[tuple[str, str]]:
    """Each name that may be a speaker's, with its verb."""
    verbs = "|".join(lexicon(__package__, code)["saying"].split())
    following = re.compile(rf" {_ARTICLE if code == 'de' else ''}(?:{TITLE})?(?P<name>{NAME})\b")
    for verb in re.finditer(rf"\b(?:{verbs})\b", text):
        lead = text[max(0, verb.start() - AROUND) : verb.start()]
        before, after = _NAME_BEFORE.search(lead), following.match(text, verb.end())
        if code == "de":
            is_subject = not _SUBJECT_AFTER.match(text, verb.end())
            names = _german(lead, before if is_subject else None, after)
        else:
            names = [before[1]] if before else [after["name"]] if after else []
        yield from ((name, verb[0]) for name in names)


def _german(lead: str, before: re.Match[str] | None, after: re.Match[str] | None) -> list[str]:
    """Every noun has a capital, so only the subject counts, and whom it speaks to."""
    names = []
    if before and not _OBLIQUE.search(lead[: before.start()]) and not _is_thing(before[1]):
        words = before[1].split()
        if not _OBLIQUE.search(f"{words[0]} ") or len(words) == 1:  # "Vor Freude"
            names.append(before[1])
    if after:
        has_subject = bool(names or _SUBJECT_BEFORE.search(lead))
        is_object = has_subject and after["article"] not in ("der", "zum", "zur")
        # In a tale, even the night may speak.
        is_quoted = _AFTER_QUOTATION.search(lead) and after["article"] not in ("zum", "zur")
        if is_quoted or not (is_object or _is_thing(after["name"])):
            names.append(after["name"])
    return names


def _is_thing(name: str) -> bool:
    words, noun = lexicon(__package__, "de"), plain(name.split()[-1])
    is_vague = noun in language("de").vague_nouns and noun != "mann"
    is_time = re.fullmatch(words["times"], noun, re.VERBOSE)
    return bool(is_vague or is_time or noun in words["things"].split() or _ABSTRACT.fullmatch(noun))
