"""Plays and screenplays, in the usual plain layouts and in Fountain."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from django.utils.translation import gettext as _

from analysis.presence.stage_directions import Roles
from analysis.text.sentences import one_line
from analysis.text.tokens import count_tokens
from core import limits
from transfer.importers.screenplays import Screenplay
from transfer.importers.script_detection import Script
from transfer.importers.script_directions import is_personal
from transfer.importers.script_front_matter import is_performed, start_of_play
from transfer.importers.script_names import display_name, speakers_by_cue
from transfer.importers.script_tokens import Kind, Token
from transfer.importers.stage_presence import Beat, Stage
from transfer.manuscript import Format, Manuscript, Options

LONGEST_SCENE = 3000  # beats that are staged together
_MANNER = re.compile(
    r"\[([^\[\]]{1,400})(?:\]|$)|\(_([^()]{1,400})\)|（([^（）]{1,200})）"
    r"|\(((?i:aside|whisper|beiseite|für sich|exit|exeunt)[^()]{0,200})\)"
    r"|(?:^|(?<=[.!?] ))\((?![^()]*\b(?:I|me|my|you|thou|thee)\b)([^()]{1,60})\)(?= [A-Z]|$)"
)
_ANY_MANNER = re.compile(_MANNER.pattern + r"|\(([^()]{1,400})\)")
_ROUND_DIRECTION = re.compile(r"\((?:(?:He|She|They) )?(?:[Ee]nter|[Ee]xit|[Gg]oes|[Aa]side)")
_CONTINUED = re.compile(r"cont(?:['’]d|inued|inuing)|more", re.IGNORECASE)
# These marks are left over from around a direction.
_BY_DIRECTION = re.compile(r"^_?[.:](?=\s|$)|^_(?=\s|$)|(?<!\S)_$|^[{}]")
_AROUND_TITLE = re.compile(r"(?i)^title:|[_*#]| (?:credit|authors?|source|draft date):.*")


def read(script: Script, options: Options) -> Manuscript:
    manuscript = Manuscript(Format.PLAY)
    everything = list(_settled(list(script.layout.tokens())))
    opening = start_of_play(everything)
    front, tokens = everything[:opening], everything[opening:]
    titles = (_AROUND_TITLE.sub("", token.text).strip() for token in front)
    manuscript.title = next(filter(None, titles), "")[:100] or options.name
    manuscript.skip(_("Lines before the play begins, such as its title"), len(front))
    names = speakers_by_cue(tokens)
    for name in chain.from_iterable(names.values()):
        manuscript.figure(name)
    roles, manner = Roles(manuscript.figures, options.encoder), _manner_in(script)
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
    front = 0 if is_performed(tokens[:first]) else first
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


def _manner_in(script: Script) -> re.Pattern[str]:
    """Where directions are marked another way, most round brackets hold the speaker's words."""
    if isinstance(script.layout, Screenplay):
        return _ANY_MANNER
    lines = script.layout.page.lines
    others = sum("[" in line or "(_" in line or line.startswith("Enter ") for line in lines)
    has_round = any(_ROUND_DIRECTION.search(line) for line in lines)
    return _MANNER if others > 2 and not has_round else _ANY_MANNER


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
    tokens: Iterable[Token], names: dict[str, list[str]], manner: re.Pattern[str]
) -> Iterator[Beat]:
    speaker, chorus = None, ""
    for kind, run in groupby(tokens, lambda token: token.kind):
        texts = [token.text for token in run]
        if kind is Kind.CUE:
            # An entry has one speaker, so words that several say are those of the first.
            speaker, chorus = next(iter(names[texts[-1]]), None), f"{display_name(texts[-1])}: "
            yield from [Beat("", speaker, is_cued=True)] if speaker else []
        elif kind is Kind.DIRECTION:
            bare = (text.replace("_", "").strip("*[]()（）【】., ") for text in texts)
            yield from map(Beat, filter(None, bare))
        elif kind is Kind.SPEECH:
            for number, part in enumerate(_split(one_line(" ".join(texts)), manner)):
                if number % 2 and not _CONTINUED.fullmatch(part.strip("_. ")):
                    yield Beat(part.replace("_", "").strip("., ") or part, is_manner=True)
                elif not number % 2 and (words := _BY_DIRECTION.sub("", part).strip()):
                    yield Beat(words if speaker else chorus + words, speaker, is_chorus=not speaker)


def _split(speech: str, manner: re.Pattern[str]) -> Iterator[str]:
    """Words and directions in turn."""
    position = 0
    for found in manner.finditer(speech):
        is_in_sentence = re.fullmatch(
            r"[\w,] \(", speech[max(0, found.start() - 2) : found.start() + 1]
        )
        if is_in_sentence and is_personal(found[0]):
            continue
        yield speech[position : found.start()]
        yield found[found.lastindex or 0]
        position = found.end()
    yield speech[position:]
