"""Plays and screenplays, in the usual plain layouts and in Fountain."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from django.utils.translation import gettext as _

from analysis.presence.stage_directions import Act, Roles
from analysis.text.sentences import one_line
from core import limits
from core.text.tokens import count_tokens
from transfer.importers.script_lines import LONGEST_USUAL_SPEECH, Kind, Script, Token
from transfer.importers.stage_presence import Beat, Stage
from transfer.manuscript import Format, Manuscript, Options

FEWEST_SPEECHES = 4
CUED = 0.6  # the share of paragraphs, from which a text with no acts or entrances is a play
NARRATED = 0.4  # the share of speeches with reported dialogue, from which they are chapters
LONGEST_SCENE = 3000  # beats that are staged together
CONTENTS = 400  # tokens, within which a list of the acts and the cast may stand
_UNPRINTED = re.compile(r"/\*(?:(?!/\*).)*?\*/|\[\[[^\[\]]{0,2000}\]\]", re.DOTALL)
_MANNER = re.compile(
    r"\[([^\[\]]{1,400})(?:\]|$)|\(_([^()]{1,400})\)|（([^（）]{1,200})）"
    r"|\(((?i:aside|whisper|beiseite|für sich|exit|exeunt)[^()]{0,200})\)"
    r"|(?<=[.!?] )(Exit|Exeunt)\.$"
)
_ANY_MANNER = re.compile(_MANNER.pattern + r"|\(([^()]{1,400})\)")
_CHORUS = re.compile(
    r"(?:all|both|omnes|alle|beide|众人|旁白|narrator)$|.* (?:and|und|&) ", re.IGNORECASE
)
_CONTINUED = re.compile(r"cont(?:['’]d|inued|inuing)|more", re.IGNORECASE)
_BY_DIRECTION = re.compile(r"^_?[.:](?=\s|$)|^_(?=\s|$)|(?<!\S)_$")  # left over from around one
_AROUND_TITLE = re.compile(r"(?i)^title:|[_*#]| (?:credit|authors?|source|draft date):.*")
_SMALL_WORDS = ("of", "the", "de", "von", "van", "la")


def script_in(text: str) -> Script:
    """Only in a screenplay do those marks mean what is not to be printed."""
    script = Script(text)
    printed, count = _UNPRINTED.subn("", text) if script.is_screenplay else (text, 0)
    script = Script(printed) if count else script
    script.unprinted = count
    return script


def is_play(script: Script) -> bool:
    if script.is_screenplay:
        return True
    repeated = sum(count for count in script.cues.values() if count > 1)
    if len(script.cues) < 2 or repeated < min(FEWEST_SPEECHES, max(2, len(script.lines) // 4)):
        return False
    if script.narrated_share >= NARRATED:
        return False
    # In a novel whose chapters are headed by names, each "speech" would run for pages.
    speech = sum(map(len, script.lines)) / script.cues.total()
    if script.is_staged:
        return speech <= LONGEST_USUAL_SPEECH
    return speech <= LONGEST_USUAL_SPEECH / 5 and script.cued_share >= CUED


def read(script: Script, options: Options) -> Manuscript:
    manuscript = Manuscript(Format.PLAY)
    front, tokens = _without_front_matter(list(_settled(list(script.tokens()))), script)
    title = next((token.text for token in front if token.text.strip()), "")
    manuscript.title = _AROUND_TITLE.sub("", title).strip()[:100] or options.name
    manuscript.skip(_("Lines before the play begins, such as its title"), len(front))
    manuscript.skip(_("Notes and cut passages"), script.unprinted)
    names = _names(tokens)
    for name in filter(None, names.values()):
        manuscript.figure(name)
    roles, manner = Roles(manuscript.figures), _manner_in(script)
    for scene, own in _scenes(tokens):
        own[:2] = _without_false_cue(own[:2], roles) if "auftritt" in scene.lower() else own[:2]
        beats = list(_beats(own, names, manner))
        note_count = sum(token.kind is Kind.NOTE for token in own)
        manuscript.skip(_("Transitions, page numbers and outline notes"), note_count)
        for start in range(0, len(beats), LONGEST_SCENE):
            _add(manuscript, scene, Stage(beats[start : start + LONGEST_SCENE], roles))
    return manuscript


def _settled(tokens: Sequence[Token]) -> Iterator[Token]:
    """A setting opens a scene, unless it describes the whole play or a scene just opened."""
    first = next((n for n, t in enumerate(tokens) if t.kind in (Kind.ACT, Kind.SCENE)), 0)
    spoken = Counter(token.text for token in tokens[:first] if token.kind is Kind.CUE)
    front = first if max(spoken.values(), default=0) < 2 else 0
    has_just_opened = False
    for number, token in enumerate(tokens):
        if token.kind is Kind.SETTING:
            is_description = has_just_opened or number < front
            token = token._replace(kind=Kind.DIRECTION if is_description else Kind.SCENE)
        if token.kind in (Kind.ACT, Kind.SCENE, Kind.CUE):
            has_just_opened = token.kind is Kind.SCENE
        yield token


def _without_false_cue(opening: list[Token], roles: Roles) -> list[Token]:
    """It opens with a list of those in it, which looks like one saying another's name."""
    listed = ". ".join(token.text for token in opening)
    if [token.kind for token in opening] == [Kind.CUE, Kind.SPEECH] and listed.endswith("."):
        names = list(filter(str.strip, re.split(r"[.,]| und ", listed)))
        if len(names) > 1 and all(len(n.split()) < 3 and roles.named_in(n) for n in names):
            return [Token(Kind.DIRECTION, listed)]
    return opening


def _add(manuscript: Manuscript, scene: str, stage: Stage) -> None:
    """A speech is one entry for as long as the same people hear it."""
    last = None
    for beat, heard in stage.play():
        witnesses = tuple(sorted(heard))
        previous = manuscript.entries[-1] if last else None
        if beat.is_cued:
            last = None
        if not beat.text:
            continue
        if (
            previous
            and last == (beat.speaker, witnesses)
            and len(previous.body) + len(beat.text) < limits.NOTE
        ):
            previous.body += f" {beat.text}"
        else:
            is_manner = beat.is_manner or beat.text.startswith("To ")
            is_bare = not beat.speaker and count_tokens(beat.text) <= (6 if is_manner else 2)
            manuscript.add(
                beat.text, speaker=beat.speaker, witnesses=witnesses, scene=scene, is_note=is_bare
            )
            last = (beat.speaker, witnesses) if beat.speaker else None


def _without_front_matter(tokens: list[Token], script: Script) -> tuple[list[Token], list[Token]]:
    """A table of contents names the first act too, and a list of the cast may follow it."""
    headings = [n for n, token in enumerate(tokens) if token.kind in (Kind.ACT, Kind.SCENE)]
    start = next((n for n, token in enumerate(tokens) if token.kind is Kind.CUE), 0)
    if headings and headings[0] < CONTENTS:
        first = tokens[headings[0]]
        again = [
            n for n in headings if n < CONTENTS and tokens[n].text.lower() == first.text.lower()
        ]
        for heading in again[:2] if first.kind is Kind.ACT else headings[:1]:
            spoken = Counter(token.text for token in tokens[:heading] if token.kind is Kind.CUE)
            start = heading if max(spoken.values(), default=0) < 2 else start
    if not headings or start not in headings:  # what sets the stage stays
        while start > 1 and tokens[start - 1].kind is Kind.DIRECTION:
            start -= 1
        moves = Roles(script.cues).moves(tokens[0].text) if start == 1 else ()
        if any(move.who or move.act is Act.ENTER for move in moves):
            start = 0
    return tokens[:start], tokens[start:]


def _names(tokens: Sequence[Token]) -> dict[str, str | None]:
    """For each cue, its part's name. Words that several speak together are nobody's."""
    directed = " ".join(token.text for token in tokens if token.kind is Kind.DIRECTION)
    known = {word.title() for word in re.findall(r"\b[A-Z][A-Za-z]{3,}\b", directed)}
    names: dict[str, str | None] = {}
    for cue in dict.fromkeys(token.text for token in tokens if token.kind is Kind.CUE):
        words = (
            w.lower() if n and w.lower() in _SMALL_WORDS else _capitalised(w)
            for n, w in enumerate(cue.split())
        )
        name = " ".join(words)
        longer = [word for word in known if word.startswith(name)]
        is_short = not cue.isupper() and name not in known and len(longer) == 1  # Ham. is Hamlet
        names[cue] = (
            None if _CHORUS.match(cue) else longer[0] if is_short and len(name) < 7 else name
        )
    return names


def _capitalised(word: str) -> str:
    return re.sub("['’]S$", lambda end: end[0].lower(), word.title()) if word.isupper() else word


def _manner_in(script: Script) -> re.Pattern[str]:
    """Where square brackets mark directions, round ones are the speaker's own words."""
    has_square = sum("[" in line for line in script.lines) > 2
    return _MANNER if has_square and not script.is_screenplay else _ANY_MANNER


def _scenes(tokens: Iterable[Token]) -> Iterator[tuple[str, list[Token]]]:
    act, name, own, taken = "", "", list[Token](), Counter[str]()
    for token in [*tokens, Token(Kind.ACT, "")]:
        if token.kind not in (Kind.ACT, Kind.SCENE):
            own.append(token)
            continue
        if own:
            taken[name] += 1
            yield name if taken[name] == 1 else f"{name} ({taken[name]})", own
        act, own = token.text if token.kind is Kind.ACT else act, []
        parts = [act, token.text] if token.kind is Kind.SCENE else [act]
        name = one_line(", ".join(filter(None, parts))).rstrip(".")[: limits.NAME - 10]


def _beats(
    tokens: Iterable[Token], names: dict[str, str | None], manner: re.Pattern[str]
) -> Iterator[Beat]:
    speaker, chorus = None, ""
    for kind, run in groupby(tokens, lambda token: token.kind):
        texts = [token.text for token in run]
        if kind is Kind.CUE:
            speaker, chorus = names[texts[-1]], f"{_capitalised(texts[-1])}: "
            yield from [Beat("", speaker, is_cued=True)] if speaker else []
        elif kind is Kind.DIRECTION:
            yield from (Beat(bare) for text in texts if (bare := text.strip("_[]()（）. ")))
        elif kind is Kind.SPEECH:
            for number, part in enumerate(_split(one_line(" ".join(texts)), manner)):
                if number % 2 and not _CONTINUED.fullmatch(part.strip("_. ")):
                    yield Beat(part.strip("_. ") or part, is_manner=True)
                elif not number % 2 and (words := _BY_DIRECTION.sub("", part).strip()):
                    yield Beat(words if speaker else chorus + words, speaker)


def _split(speech: str, manner: re.Pattern[str]) -> Iterator[str]:
    """Words and directions in turn."""
    position = 0
    for found in manner.finditer(speech):
        yield speech[position : found.start()]
        yield found[found.lastindex or 0]
        position = found.end()
    yield speech[position:]
