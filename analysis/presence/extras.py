"""Tells "Exit Servant" from "Exit weeping": whether words beside a verb are a person or a manner.

It is asked only of words that name no part, so such a person is an extra, who has no lines.
"""

import re

_DETERMINER = re.compile(
    r"an?|the|his|her|their|another|some|several|one|two|three|four|\d+"
    r"|der|die|das|eine?|seine?|ihre?|einige|zwei|drei"
)
_EXTRA = re.compile(
    r"(?:\w*servant|attendant|messenger|guard|soldier|officer|page|boy|girl|\w*maid|waiter|butler"
    r"|porter|nurse|lord)s?|\w*m[ae]n|lad(?:y|ies)"
    r"|(?:\w*diener|bediente|bote|wache|soldat|knecht|wirt|arzt|mädchen|offizier)(?:e?n|e|r|in)?"
)
_NOBODY_ELSE = re.compile(
    r"s?he|they|it|all|both|each|every\w+|omnes|ambo|others?|rest|two|three|same|er|sie|es|alle"
    r"|beide|ander\w+|übrigen"
    r"|is|are|and|or|not|to|with|without|within|at|by|in|into|on|from|for|through|towards?|after|before"
    r"|behind|above|below|aloft|up|down|out|off|over|under|across|via|way|left|right|cent(?:re|er)"
    r"|back|door|(?:up|down|off)?stage|\w+wards?|\w+stairs|again|also|too|now|soon|about|almost"
    r"|together|alone|solus|unseen|half|still|thus|so|[lrcud]{1,3}"
    r"|\w{3,}ly|\w*[aeiouy]\w*ing|\w{3,}ed"
    r"|und|mit|nach|durch|zu[mr]?|im|ins|links|rechts|dann|darauf|schnell|rasch|langsam|leise|will"
    r"|geh(?:t|en)|\w{3,}(?:end|ig|lich|isch|los|voll)"
)
_GERMAN_VERB = re.compile(r"\w+(?:t|en)")
_CHINESE_EXTRA = re.compile(
    r"(?![带领率引随跟与和同携扶押向对])\w{0,4}?"
    r"(?:[仆侍婢佣兵卒差役卫童甲乙]|丫[鬟头环]|随从|使者|信使|家[丁人]|宫女|太监|伙计|警察|下人)"
)
_PREPOSITION = re.compile(r"to|at|with|from|for|before|vor|zu[mr]?|mit", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")


def is_nameless(part: str) -> bool:
    """Tell whether a part, such as Messenger, may be a different person in each scene."""
    return _EXTRA.fullmatch(part.lower()) is not None


def is_determiner(word: str) -> bool:
    return _DETERMINER.fullmatch(word) is not None


def follows(text: str) -> bool:
    """Whether what comes after "Exit" begins with an extra."""
    if not (words := _WORD.findall(text)) or text.lstrip().startswith((",", ".", ";", "(")):
        return False
    return _is_marked(words) or (words[0][0].isupper() and _may_be_person(words[0]))


def precedes(text: str, *, is_german: bool) -> bool:
    """Whether what comes before "goes out" begins with an extra, and not with another verb."""
    if not (words := _WORD.findall(text)):
        return False
    if _is_marked(words) or _CHINESE_EXTRA.match(words[0]):
        return True
    first = words[0]
    if is_german:
        is_verb = bool(_GERMAN_VERB.fullmatch(first))
    else:
        is_verb = bool(re.search(r"(?<![su])s$", first.lower())) and text.strip() != first
    return first[0].isupper() and not is_verb and _may_be_person(first)


def subject_in(text: str) -> str:
    """Of "The maid hands Mira a cup", the first two words."""
    words = list(_WORD.finditer(text))
    start = 2 if words and _DETERMINER.fullmatch(words[0][0].lower()) else 1
    for word in words[start:]:
        is_verb = len(word[0]) > 1 and word[0].islower() and word[0].endswith("s")
        if is_verb or _PREPOSITION.fullmatch(word[0]):
            return text[: word.start()]
    return text


def _is_marked(words: list[str]) -> bool:
    first, *others = (word.lower() for word in words)
    if _DETERMINER.fullmatch(first):
        names_extra = any(_EXTRA.fullmatch(word) for word in others[:2])
        return names_extra or (bool(others) and _may_be_person(others[0]))
    return _EXTRA.fullmatch(first) is not None


def _may_be_person(word: str) -> bool:
    return not (_NOBODY_ELSE.fullmatch(word.lower()) or _DETERMINER.fullmatch(word.lower()))
