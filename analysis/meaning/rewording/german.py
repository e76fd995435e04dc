import re

from analysis.meaning.rewording.parties import (
    ANTECEDENT,
    LISTENER,
    SPEAKER,
    Parties,
    Rewording,
    table,
    words,
)

_TOKEN = re.compile(r"\w+|\s+|.")
_OWNER = re.compile(r"(mein|unser|dein)(?:e[mnrs]?)?")
_PLURAL_OR_YOU = {"wir", "uns", "du", "euch"}


def reword(clause: str, parties: Parties) -> Rewording | None:
    """Return the clause in the third person, or None if it cannot stand alone."""
    tokens = _with_subject(_TOKEN.findall(clause), parties)
    lowered = [token.lower() for token in tokens]
    if lowered[0] in words("de", "subordinating") or _PLURAL_OR_YOU.intersection(lowered):
        return Rewording(clause, is_quoted=True)
    is_subject = "ich" in lowered
    for n, word in enumerate(lowered):
        if word == "ich":
            if (verb := _verb_of(tokens, n)) is None:
                return Rewording(clause, is_quoted=True)
            tokens[n], tokens[verb] = SPEAKER, _third_person(tokens[verb].lower())
        elif word in ("mich", "mir"):
            tokens[n] = "sich" if is_subject else SPEAKER
        elif word in ("dich", "dir"):
            tokens[n] = LISTENER
        elif owner := _OWNER.fullmatch(word):
            tokens[n] = (LISTENER if owner[1] == "dein" else SPEAKER) + "s"
        elif (
            is_subject and word in table("de", "third_person") and tokens[n - 2 : n - 1] == ["und"]
        ):
            tokens[n] = _third_person(tokens[n])
    return Rewording("".join(tokens))


def _with_subject(tokens: list[str], parties: Parties) -> list[str]:
    """Supply the subject that a clause leaves out or only points to."""
    first = tokens[0].lower()
    if first in ("er", "sie") and not parties.begins_with_name:
        return [ANTECEDENT, *tokens[1:]]
    if first in words("de", "kin") and parties.is_speech:
        return ["meine", " ", *tokens]
    is_dropped = first in ("hab", "habe", "bin") and "ich" not in tokens
    return ["ich", " ", first, *tokens[1:]] if is_dropped else tokens


def _verb_of(tokens: list[str], at: int) -> int | None:
    """Return where the verb of "ich" is: after it, before it, or at the end of its clause."""
    before = tokens[at - 2].lower() if at > 1 else ","
    if before in words("de", "subordinating") | {"seit", "als", "wenn", "bis", "wo"}:
        end = tokens.index(",", at) if "," in tokens[at:] else len(tokens)
        return end - 1
    if before == "und":
        return None  # The verb may be a plural.
    verb = at + 2 if before in (",", "aber", "denn") else at - 2
    return verb if verb < len(tokens) and tokens[verb].isalpha() else None


def _third_person(verb: str) -> str:
    if irregular := table("de", "third_person").get(verb):
        return irregular
    if not verb.endswith("e") or (verb.endswith("te") and verb not in words("de", "present_in_te")):
        return verb
    if re.search(r"(?:[td]|[^aeiouäöülrmnh][mn]|chn)e$", verb):
        return f"{verb}t"
    return re.sub(r"(?<=[^aeiouäöülh])l$", "el", verb[:-1]) + "t"
