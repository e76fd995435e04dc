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

SUBJECTS = {"i": SPEAKER, "we": SPEAKER, "you": LISTENER}
OWNERS = {"my": SPEAKER, "our": SPEAKER, "your": LISTENER}
OTHER_FORMS = {
    **dict.fromkeys(["me", "us"], SPEAKER),
    **dict.fromkeys(["mine", "ours"], f"{SPEAKER}'s"),
    **dict.fromkeys(["myself", "ourselves", "yourself"], "themselves"),
    "yours": f"{LISTENER}'s",
}
# A clause that begins with one of these needs what came before it.
POINTING = {"it", "its", "that", "this", "they", "their", "them", "those", "these", "which", "who"}
BEFORE_A_SUBJECT = {
    "and",
    "but",
    "so",
    "that",
    "if",
    "when",
    "because",
    "now",
    ",",
    "know",
    "think",
}

_TOKEN = re.compile(r"\w+(?:['-]\w+)*|\s+|.")
# No one name can stand for such a "you".
_SEVERAL = re.compile(r"\b(?:(?:all|both|each|any|none|two) of you|you (?:all|both|two|guys))\b")
_OWNED = re.compile(r"\b(?:my|our) (?=(\w+)(?: (\w+))?)")


def reword(clause: str, parties: Parties) -> Rewording | None:
    """Return the clause in the third person, or None if it cannot stand alone."""
    spelled = table("en", "spellings")
    tokens = [spelled.get(t.lower(), t) for t in _TOKEN.findall(clause.replace("’", "'"))]
    tokens = tokens if parties.begins_with_name else _with_subject(tokens, parties)
    if not tokens or _is_inverted(tokens) or _SEVERAL.search(clause):
        return None
    subject = None
    for n, token in enumerate(tokens):
        word, _apostrophe, ending = token.lower().partition("'")
        if word in SUBJECTS:
            tokens[n] = SUBJECTS[word]
            if ending in table("en", "contractions"):
                tokens[n] += " " + _expanded(ending, _following(tokens, n))
            elif word == "you" and n and _word_before(tokens, n) not in BEFORE_A_SUBJECT:
                continue  # It is an object.
            elif word != "i" or not _is_joint_subject(tokens, n):
                _conjugate_after(tokens, n)
            subject = SUBJECTS[word]
        elif word in OWNERS:
            tokens[n] = "their" if OWNERS[word] == subject else f"{OWNERS[word]}'s"
        elif word in OTHER_FORMS and not token.isupper() and not _is_noun(word, tokens, n):
            tokens[n] = OTHER_FORMS[word]
        elif word in ("and", "but", ",") and subject:
            _conjugate_after(tokens, n, only=words("en", "verbs"))
    return Rewording("".join(tokens))


def _is_inverted(tokens: list[str]) -> bool:
    auxiliaries = words("en", "auxiliaries")
    return any(t == "I" and _word_before(tokens, n) in auxiliaries for n, t in enumerate(tokens))


def _is_filler(tokens: list[str]) -> bool:
    """Tell whether the first word only ties the clause to the talk around it."""
    word, rest = tokens[0].lower(), "".join(tokens[1:]).lower().lstrip(", ")
    is_answer = word == "no" and rest.startswith(("i ", "i'", "my ", "we ", "it"))
    return len(tokens) > 3 and (is_answer or word in words("en", "fillers"))


def _with_subject(tokens: list[str], parties: Parties) -> list[str]:
    """Supply the subject that a clause leaves out or only points to."""
    while _is_filler(tokens):
        tokens = tokens[2:] if tokens[2].strip() else tokens[3:]
    first, _apostrophe, ending = tokens[0].lower().partition("'")
    if first in ("he", "she", "his", "her"):
        owned = "'s" if first in ("his", "her") else f"'{ending}" * bool(ending)
        return [*_TOKEN.findall(_antecedent(parties)), owned, *tokens[1:]]
    if first in POINTING:
        is_about_them = any(t.lower() in ("my", "mine", "our", "ours", "i") for t in tokens)
        return tokens if is_about_them and first not in ("which", "who") else []
    if not parties.is_speech:
        return tokens
    if first in words("en", "kin"):
        return ["my", " ", tokens[0].lower(), *tokens[1:]]
    verb = next((t.lower() for t in tokens if t.strip() and not _is_adverb(t.lower())), "")
    lowered = [tokens[0].lower(), *tokens[1:]]
    finite = (t.lower() in ("is", "was", "are", "has") or t.endswith("'s") for t in tokens[1:])
    is_continuous = verb.endswith("ing") and len(verb) > 4 and not verb.endswith("thing")
    if is_continuous and not any(finite) and not parties.before.rstrip().endswith((",", "and")):
        return ["I'm", " ", *lowered]
    is_verb = _is_past(verb) or verb in words("en", "verbs") or verb in ("been", "born")
    return ["I", " ", *lowered] if is_verb else tokens


def _antecedent(parties: Parties) -> str:
    """Return the one relative whom the speaker has just mentioned, or else a placeholder."""
    kin = {word for two in _OWNED.findall(parties.before.lower()) for word in two} & words(
        "en", "kin"
    )
    return f"my {kin.pop()}" if parties.is_speech and len(kin) == 1 else ANTECEDENT


def _conjugate_after(tokens: list[str], at: int, only: frozenset[str] | None = None) -> None:
    for n in range(at + 1, len(tokens)):
        if not (word := tokens[n].lower().strip()) or _is_adverb(word):
            continue
        if word[0].isalpha() and (only is None or word in only):
            tokens[n] = _third_person(word)
        return


def _third_person(verb: str) -> str:
    if irregular := table("en", "third_person").get(verb):
        return irregular
    if _is_past(verb) or "'" in verb or (verb.endswith("s") and not verb.endswith(("ss", "cus"))):
        return verb
    if verb.endswith("ing") and len(verb) > 5:
        return f"is {verb}"
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else f"{verb}s"


def _expanded(ending: str, following: str) -> str:
    is_perfect = following in words("en", "participles") or (
        _is_past(following) and following != "let"
    )
    return "had" if ending == "d" and is_perfect else table("en", "contractions")[ending]


def _is_past(word: str) -> bool:
    return word in words("en", "unchanging") or re.search(r"(?:[^e]|gre|fre)ed$", word) is not None


def _is_adverb(word: str) -> bool:
    is_verb = word in ("fly", "apply", "reply", "rely", "supply", "rally", "bully")
    return word in words("en", "adverbs") or (word.endswith("ly") and not is_verb)


def _is_joint_subject(tokens: list[str], at: int) -> bool:
    """Tell "my wife and I love it" from "it is red and I love it"."""
    before = [token.lower() for token in tokens[:at] if token.strip()]
    if before[-1:] != ["and"] or len(before) > 4 or before[0].split()[0] == SPEAKER:
        return False
    return not any(word in ("is", "was", "has") or _is_past(word) for word in before[1:])


def _is_noun(word: str, tokens: list[str], at: int) -> bool:
    return word == "mine" and any(_word_before(tokens, n) in ("the", "a") for n in (at, at - 2))


def _word_before(tokens: list[str], at: int) -> str:
    return next((token.lower() for token in reversed(tokens[: max(at, 0)]) if token.strip()), "")


def _following(tokens: list[str], at: int) -> str:
    later = (token.lower() for token in tokens[at + 1 :] if token.strip())
    return next((word for word in later if not _is_adverb(word)), "")
