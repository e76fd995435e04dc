"""Gives each cue of a script the name of the part that speaks."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from transfer.importers.script_directions import is_move
from transfer.importers.script_tokens import Kind, Token

_CHORUS = re.compile(r"(?i)all|both|omnes|everyone|together|alle|beide|众人|旁白|narrator")
_JOINT = re.compile(r"(?i) ?/ ?|,? (?:and|und|&) |、")
_SMALL_WORDS = ("of", "the", "de", "von", "van", "la", "and")
_NUMBERED = re.compile(r"(?:First|Second|Third|1st|2nd) ")
_ORDINALS = {"1": "First", "2": "Second", "3": "Third", "4": "Fourth"}
LONGEST_ABBREVIATION = 6  # letters


def speakers_by_cue(tokens: Sequence[Token]) -> dict[str, list[str]]:
    """Return the parts that each cue names. A crowd, such as "ALL", names none."""
    cues = dict.fromkeys(token.text for token in tokens if token.kind is Kind.CUE)
    parts = {cue: _parts(cue, cues) for cue in cues}
    written = {part for each in parts.values() for part in each}
    full = _spelled_out(written, tokens)
    kinds = {name.split()[-1].lower() for name in full.values() if _NUMBERED.match(name)}
    return {
        cue: [full[part] for part in each if not _is_crowd(full[part], kinds)]
        for cue, each in parts.items()
    }


def display_name(cue: str) -> str:
    words = enumerate(cue.split())
    return " ".join(w.lower() if n and w.lower() in _SMALL_WORDS else _titled(w) for n, w in words)


def _titled(word: str) -> str:
    if mac := re.fullmatch(r"(Ma?c)([A-Z]+)", word):
        return mac[1] + mac[2].title()
    return re.sub("['’]S$", lambda end: end[0].lower(), word.title()) if word.isupper() else word


def _parts(cue: str, cues: Collection[str]) -> list[str]:
    """Split a cue of several speakers. A comma may also set off a title, as in "ODA, THE COOK"."""
    parts = [part.strip() for part in _JOINT.split(cue) if part.strip()]
    if len(parts) > 1 and re.fullmatch(r"(?i)(?:mrs?|lord|herr)\.?", parts[0]):
        return []
    listed = [name for part in parts for name in part.split(", ") if name]
    if len(parts) > 1 or all(name in cues for name in listed):
        return listed
    return listed[:1] if listed and listed[0] in cues else parts


def _is_crowd(name: str, kinds: Collection[str]) -> bool:
    """Tell whether a name is that of several, as "Guards" is beside "First Guard"."""
    one = re.sub(r"(?<=[cs]h)es$|s$", "", re.sub("men$", "man", name.lower()))
    return bool(_CHORUS.fullmatch(name)) or (one != name.lower() and one in kinds)


def _spelled_out(cues: Collection[str], tokens: Sequence[Token]) -> dict[str, str]:
    """Return each cue's name, with "Ham" as Hamlet where the directions show that."""
    directions = [token.text for token in tokens if token.kind is Kind.DIRECTION]
    named = _capitalised(" ".join(directions))
    entering = _capitalised(" ".join(filter(is_move, directions)))
    used = named + _capitalised(" ".join(t.text for t in tokens if t.kind is Kind.SPEECH))
    names = {cue: display_name(cue) for cue in cues}
    words = {word.rstrip(".") for name in names.values() for word in name.split()}
    longer = {
        word: full
        for word in words - named.keys()
        if 1 < len(word) <= LONGEST_ABBREVIATION and word.isalpha()
        if (full := _completion(word, entering) or _completion(word, named))
    }
    # Where few cues are cut short, "Ann" is more likely to be a name of her own than Annabel.
    if 3 * len(longer) < len(words):
        short = {word for cue in cues if not cue.isupper() for word in cue.split()}
        longer = {w: full for w, full in longer.items() if w in short and w not in used}
    text = " ".join(directions).title()
    full_names = {cue: _expanded(name, longer, text) for cue, name in names.items()}
    # Two parts stay apart, even where both could be short for the same name.
    taken = Counter(
        full for short, full in {(names[c], full_names[c]) for c in names} if short != full
    )
    return {
        cue: full if taken[full] < 2 or _NUMBERED.match(full) else names[cue]
        for cue, full in full_names.items()
    }


def _capitalised(text: str) -> Counter[str]:
    return Counter(word.title() for word in re.findall(r"\b[A-Z][A-Za-z]{2,}\b", text))


def _completion(start: str, words: Counter[str]) -> str:
    """Return the word that begins so, if there is one or one is much the most common."""
    if f"{start}s" in words or f"{start}es" in words:
        return ""
    found = Counter[str]()
    for word in sorted((word for word in words if word.startswith(start)), key=len):
        found[next((one for one in found if word in (f"{one}s", f"{one}es")), word)] += words[word]
    ranked = found.most_common(2)
    is_clear = len(ranked) == 1 or (len(ranked) == 2 and ranked[0][1] >= 3 * ranked[1][1])
    # The directions bring in "two Murderers", and the cue means one of them.
    return re.sub(r"(?:(?<=[eo]r)|(?<=ant))s$", "", ranked[0][0]) if is_clear else ""


def _expanded(name: str, longer: dict[str, str], directions: str) -> str:
    words = [longer.get(word.rstrip("."), word) for word in name.split()]
    if len(words) > 1 and words[0].rstrip(".") in _ORDINALS:
        words[0] = _ORDINALS[words[0].rstrip(".")]
    name = " ".join(words)
    if _NUMBERED.match(name):
        name = re.sub(r"men$", "man", re.sub(r"(?<=ch)es$|(?<=[^su])s$", "", name))
    if len(words) > 1 and len(words[-1]) == 1 and words[-1].isalpha():  # It reads "Lady M."
        found = set(re.findall(rf"\b{re.escape(name)}[a-z]*", directions))
        return found.pop() if len(found) == 1 else name
    return name
