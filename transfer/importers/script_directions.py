"""Tells stage directions from speech by their form, where no brackets mark them."""

import re
from collections.abc import Collection, Iterator

from transfer.importers.script_tokens import Kind, Token

LONGEST_IN_SPEECH = 200  # characters
_SOUND = (
    r"(?:flourish|alarums?|sennet|tucket|thunder|lightning|hautboys|torches|music|drums?|trumpets?"
    r"|cornets?|knock(?:ing)?|bells?|retreat|excursions|colou?rs|song|dance|cry|shouts?|noise)"
)
_MOVE = re.compile(
    r"(?:Re-?)?[Ee]nter,? "
    r"(?:[A-Z]|(?:an?|the|two|three|certain|several|some|below|above|from|at|in|with|old|young"
    r"|second|third|to them)\b)"
    r"|Exit\b|Exeunt\b|Man(?:et|ent)\b|(?:Flourish|Alarums?|Sennet|Thunder)[^.]{0,20}\. "
    r"|(?:[A-Z][\w ]{1,24}\. ){1,2}Enter (?:[A-Z]|an? |the )"
)
_WRAPPED = re.compile(
    r"_?[\[(（【].*[\])）】][._]{0,2}|_[^_]+_\.?|\*[^*]+\*\.?|\[[^\]]*", re.DOTALL
)
_QUOTED = re.compile(r"“[^“”]{0,80}”|\"[^\"]{0,80}\"|„[^„“]{0,80}“")
_PERSONAL = re.compile(
    r"[?!？！我你您]|\bI\b|\b(?i:me|my|mine|we|us|our|you|your|thou|thee|thy|thine|ye|sir|madam"
    r"|shall|hath|doth|ich|mich|mir|mein\w*|du|dich|dir|dein\w*|wir|uns|euch)\b|['’](?i:tis|twas)\b"
)
_VERB_LIST = (
    "advance approach attack bow carry circle close cross dance descend die disappear draw drink"
    " embrace enter faint fall fight follow give hand hang hide kiss kneel laugh leave lock look"
    " move open pause point pour put raise read remain retire return rise run separate shake show"
    " shut sigh sing sit sleep stab stand step stir strike take throw turn unmask vanish walk weep"
    " whisper withdraw wound write"
)
_VERBS = _VERB_LIST.split()
_BASE = "|".join(_VERBS)
_THIRD = "|".join(re.sub("y$", "ie", re.sub("(s|sh|ch)$", r"\1e", verb)) + "s" for verb in _VERBS)
_DOING = "|".join(f"{verb.removesuffix('e')}{verb[-1]}?ing" for verb in _VERBS if verb != "die")
_PHRASAL = (
    r"(?:comes?|go(?:es)?|talks?) (?:in|out|off|forward|back|aside|apart)|begins? to"
    r"|(?:is|are) (?:led|borne|brought|carried|given|drawn|assisted|slain)"
)
_WHO = r"(?:(?:[Tt]he|[Aa]n?|his|her|old|young|two|three) ){0,2}[A-Z][\w’']+(?: [A-Z]\w+)?"
_PEOPLE = rf"{_WHO}(?:(?:,? and|,) (?:{_WHO}|(?:his|her|their) \w+)){{0,6}}"
_ACTS = re.compile(rf"(?P<who>{_PEOPLE}) (?:\w+ly )?(?P<verb>{_THIRD}|{_BASE}|{_PHRASAL})\b")
_GESTURE = re.compile(
    rf"(?=[A-Z])(?i:{_THIRD}|{_DOING})(?:\.?$| (?:him|her|his|them|to|an?|the|[A-Z]\w+)\b)"
)
_NOISE = re.compile(
    rf"(?=[A-Z])(?i:(?:an? |the )?{_SOUND}(?: and (?:an? )?{_SOUND})?"
    r"(?: (?:within|rings|sounds|sounded|plays|ceases|continued|heard|for the)\b[\w ]{0,12})?\.?$)"
)
_EXIT = re.compile(
    r"(?:Exit|Exeunt)\b|(?=[A-Z]).{0,90}?(?<!\bthe)(?<!\ban)(?<!\bhis)(?<!\bher)(?<!\btheir)"
    r"(?<!\bno)(?<!\bemergency)(?<!\bfire) exits?(?=[.,;]|$| (?:with|all|except|but|\w+ing)\b)"
)
_TO = re.compile(rf"(?:Aside|Aloud)\.?$|(?:(?P<aside>Aside),? to|To) (?P<who>{_PEOPLE})\.?$")
# A short line ends a sentence too, but a long one may only have been wrapped.
_SENTENCE_END = re.compile(
    r"(?<!\bMr\.)(?<!\bMrs\.)(?<!\bDr\.)(?<=[.!?—])\s+|(?<=[.!?][”’\"'])\s+"
    r"|(?<=[:;])\n|(?<!.{50})\n(?=[A-Z])"
)
_PROP = re.compile(r"(?:An?|The) \w+ is (?:drawn|brought|heard|opened)\b|[A-Z]\w+s begin to ")
DELIVERY = (
    r"(?:aside|apart|aloud|within|without|above|below|off(?:stage)?|to|as|with|in|at|from"
    r"|\w{2,}ing|\w{2,}ly)\b"
)
_MANNER = re.compile(rf" ?, ?(?={DELIVERY})| ?(?=(?:sings|reads)(?:$|\n|  ))")
_BEFORE_NAME = re.compile(r"to|and|as|the|an?|at|with|Lady|Lord|Don|Sir|First|Second|Third")
_MAIN_VERB = re.compile(r", (?!as\b)[a-z]+s\b")
_PRESENT = re.compile(r"\b(?:[a-z]{2,}[^\Wsu]s|is|are|sit|stand|go|come)\b")
_NARRATES = re.compile(r"(?:He|She|They|Both|All|There|Er|Sie|Beide|Alle) ")
_SILENCE = re.compile(r"(?i)(?:an? )?(?:\w+ )?(?:pause|silence|beat|stille)\.?")


def is_move(text: str) -> bool:
    """Tell whether a text begins as an entrance or an exit does."""
    return _MOVE.match(text.lstrip("[_(")) is not None


def is_exit(text: str) -> bool:
    return _EXIT.match(text) is not None and not is_personal(text)


def is_bracketed(text: str) -> bool:
    return _WRAPPED.fullmatch(text) is not None and not re.search(r"[\])]_?\s*[^\W_]", text)


def is_personal(text: str) -> bool:
    """Tell whether a text asks, exclaims, or says "I" or "you", which directions do not."""
    return _PERSONAL.search(_QUOTED.sub("", text)) is not None


def leading_manner(text: str) -> tuple[str, str]:
    """Split ", aside to Mira  Hush." into the manner and the speech. The manner may be empty."""
    if not (start := _MANNER.match(text)):
        return "", text
    end, last = start.end(), ""
    for word in re.finditer(r"[^\s.:]+", text[: LONGEST_IN_SPEECH // 2]):
        if word.end() <= end:
            continue
        is_next = not last or text[end : word.start()] == " "
        if not is_next or not (word[0][0].islower() or _BEFORE_NAME.fullmatch(last)):
            break
        end, last = word.end(), word[0]
    manner = text[start.end() : end]
    return ("", text) if _MAIN_VERB.search(manner) else (manner, text[end:].lstrip(".: \t\n"))


class BareDirections:
    """Recognises the unbracketed directions of one play, by the names of its parts."""

    def __init__(self, names: Collection[str], *, is_usual: bool, is_in_lines: bool) -> None:
        self.words = {word for name in names for word in re.findall(r"\w+", name.lower())}
        self.words -= {"the", "a", "of", "and", "all"}
        self.is_usual = is_usual  # The play sets its directions without brackets.
        self.is_in_lines = is_in_lines  # It even sets them within a line of speech.

    def is_paragraph(self, text: str, *, is_last: bool) -> bool:
        """Tell whether a paragraph with no cue is a direction, and not more of the speech.

        The last paragraph before the next cue needs less evidence than one within a speech.
        """
        if text[0] in "\"'“‘„_" or is_personal(text):
            return False
        first = _SENTENCE_END.split(text, maxsplit=1)[0]
        if self._is_action(first) or _SILENCE.fullmatch(first) or self._begins_with_name(text):
            return True
        is_told = _NARRATES.match(text) or self._names(text) or self.is_usual
        is_present = _PRESENT.search(text) or not text.isascii() or self.is_usual
        return bool(is_told and is_present) and (is_last or bool(_NARRATES.match(text)))

    def split(self, speech: str) -> Iterator[Token]:
        """Split a speech, with its line breaks, into words and the directions among them."""
        position, ends = 0, [(end.start(), end.end()) for end in _SENTENCE_END.finditer(speech)]
        starts = [0, *(after for _, after in ends)]
        depth, begins_line = 0, True
        for start, (end, after) in zip(starts, [*ends, (len(speech), len(speech))], strict=True):
            sentence = speech[start:end]
            ends_line = after == len(speech) or "\n" in speech[end:after]
            is_whole = sentence == speech.strip()
            is_line = begins_line and (ends_line or position == start > 0) and not is_whole
            is_found = not depth and self._is_in_speech(sentence, is_line, is_whole)
            if is_found:
                yield Token(Kind.SPEECH, speech[position:start])
                yield Token(Kind.DIRECTION, " ".join(sentence.split()))
                position = after
            opened = sum(map(sentence.count, "[(")) - sum(map(sentence.count, "])"))
            depth = max(0, depth + opened)
            begins_line = is_found or (ends_line and speech[end - 1 : end] in ".!?—]")
        yield Token(Kind.SPEECH, speech[position:])

    def _is_in_speech(self, sentence: str, is_line: bool, is_whole: bool) -> bool:
        text = " ".join(sentence.split())
        if not text or len(text) > LONGEST_IN_SPEECH or text[-1] in ",;:—" or is_personal(text):
            return False
        if re.match(r"(?:He|She|They|All) exits?\b|Exeunt\b|Exit(?:\.| [A-Z])", text):
            return True
        if not self.is_usual or is_whole:
            return False
        if is_exit(text) and (is_line or self._names(text)):
            return True
        if is_move(text) and (self._names(text) or re.match("Enter [A-Z]", text)):
            return True
        if is_line and text.lower() in ("sings", "reads"):
            return True
        if to := _TO.match(text):
            is_addressed = (
                not to["who"]
                or to["aside"]
                or self._names(text)
                or re.match("To (?:the|an?) ", text)
            )
            return bool(is_addressed) and (is_line or self.is_in_lines or text[0] == "A")
        is_short = self.is_in_lines and len(text.split()) <= 7 and "," not in text
        return (is_line or is_short) and text.endswith(".") and self._is_action(text)

    def _is_action(self, sentence: str) -> bool:
        if is_exit(sentence) or any(
            form.match(sentence) for form in (_NOISE, _GESTURE, _TO, _PROP)
        ):
            return True
        if not (acts := _ACTS.match(sentence)):
            return False
        if (who := acts["who"]) == "There":
            return False
        is_plural = who in ("They", "Both", "All") or " and " in who or who.endswith("s")
        if acts["verb"] in _VERBS and not is_plural:
            return False
        return bool(_NARRATES.match(sentence)) or self._begins_with_name(who) or who[:4] == "The "

    def _begins_with_name(self, text: str) -> bool:
        first = re.match(r"(?:The |Der |Die )?(\w+)(?![\w,])", text)
        is_chinese = not text[0].isascii() and text.startswith(tuple(self.words))
        return is_chinese or (first is not None and self._names(first[1]))

    def _names(self, text: str) -> bool:
        """Tell whether a text names a part, whose cue may be an abbreviation."""
        words = (word.lower() for word in re.findall(r"\b[A-ZÄÖÜ]\w+", text))
        return any(w[:n] in self.words for w in words for n in (3, 4, 5, len(w) - 1, len(w)))
