"""Plays one scene through, to tell who hears each line."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from analysis.presence import extras, stage_directions
from analysis.presence.stage_directions import Act, Move, Roles


class Beat(NamedTuple):
    """Words of one speaker or, with none, a direction."""

    text: str
    speaker: str | None = None
    is_cued: bool = False  # it opens a speech
    is_manner: bool = False  # a direction within a speech
    is_chorus: bool = False  # Several speak these words together.


class Stage:
    def __init__(self, beats: Sequence[Beat], roles: Roles) -> None:
        self.beats, self.roles = beats, roles
        self.moves = [
            [] if beat.speaker or beat.is_chorus else list(roles.moves(beat.text)) for beat in beats
        ]
        self.speaking = {beat.speaker for beat in beats if beat.speaker}
        self.voices: list[str] = []  # the latest last
        self._newcomer = ""
        self.hidden: set[str] = set()  # present, but not among "all" who go
        self._supply_entrances()
        self.present = self._there_from_the_start()

    def play(self) -> Iterator[tuple[Beat, set[str]]]:
        """Each beat with those who witness it."""
        private: set[str] | None = None  # who is let in on an aside
        is_offstage = False
        for number, beat in enumerate(self.beats):
            if beat.is_cued:
                private, is_offstage = None, False
                self.voices.append(beat.speaker or "")
            if beat.speaker:
                if beat.text and not is_offstage:
                    self.present.add(beat.speaker)
                    self.hidden -= {beat.speaker} if private is None else set()
                yield beat, {beat.speaker, *(self.present if private is None else private)}
            elif stage_directions.is_aside(beat.text) and self.voices:
                private = self._confidants(beat.text)
                yield beat, {*private, self.voices[-1]}
            elif (circle := self._whispering(beat)) and self.voices:
                private = circle
                yield beat, {*private, self.voices[-1]}
            else:
                addressees = stage_directions.addressees(beat.text, at_start=True)
                is_to_someone = self.roles.named_in(addressees)
                private = None if is_to_someone or stage_directions.is_aloud(beat.text) else private
                is_offstage |= stage_directions.is_offstage(beat.text)
                yield beat, self._move(number)

    def _whispering(self, beat: Beat) -> set[str]:
        """Return those whom a direction in other words than "aside" lets in on the speech."""
        is_address = bool(stage_directions.addressees(beat.text, at_start=True))
        spans = self.roles.read(beat.text).spans if beat.is_manner and not is_address else []
        circles = (span.only for span in spans if span.only and len(span.only) > 1)
        return {name for circle in circles for name in circle} & self.present

    def _supply_entrances(self) -> None:
        """Someone who speaks without having entered came in with "the Watch" or "his brother"."""
        latest, seen = None, set[str]()
        for number, (beat, moves) in enumerate(zip(self.beats, self.moves, strict=True)):
            for position, move in enumerate(moves):
                seen.update(move.who)
                if move.act is Act.ENTER and move.has_strangers:
                    latest = moves, position
            if (
                beat.speaker
                and beat.text
                and beat.speaker not in seen
                and not self._is_unseen(number)
            ):
                seen.add(beat.speaker)
                if latest:
                    own, position = latest
                    own[position] = own[position]._replace(who=[*own[position].who, beat.speaker])

    def _there_from_the_start(self) -> set[str]:
        """A script that marks no opening entrance begins with all who do not come in later."""
        first: dict[str, Act] = {}
        opening = next((n for n, beat in enumerate(self.beats) if beat.speaker), 0)
        for number, (beat, moves) in enumerate(zip(self.beats, self.moves, strict=True)):
            for move in moves:
                is_shown = move.act is not Act.NOTHING or number < opening
                first = dict.fromkeys(self._meant(move) if is_shown else (), move.act) | first
            if beat.speaker and beat.text and not self._is_unseen(number):
                first.setdefault(beat.speaker, Act.NOTHING)
        if any(move.act is Act.ENTER for moves in self.moves[:opening] for move in moves):
            shown = (move for moves in self.moves[:opening] for move in moves)
            return {name for move in shown if move.act is Act.NOTHING for name in self._meant(move)}
        return {name for name, act in first.items() if act is not Act.ENTER}

    def _is_unseen(self, number: int) -> bool:
        before = self.beats[max(0, number - 1)]
        return before.is_manner and (
            stage_directions.is_offstage(before.text) or "V.O" in before.text
        )

    def _meant(self, move: Move) -> list[str]:
        """Return who is meant. Of a kind, such as Officers, it is those who speak in this scene."""
        kinds = [self.roles.words[name][-1:] for name in move.who]
        return [
            name
            for name, kind in zip(move.who, kinds, strict=True)
            if name in self.speaking
            or (kinds.count(kind) == 1 and not extras.is_nameless(name))
            or (kinds.count(kind) > 1 and name in move.known)
        ]

    def _confidants(self, direction: str) -> set[str]:
        if named := self.roles.named_in(stage_directions.addressees(direction)):
            return set(named)
        if not stage_directions.has_listener(direction):
            return set()
        others = self.present - self.hidden - {self.voices[-1]}
        return others if len(others) == 1 else others & {self._newcomer}

    def _move(self, number: int) -> set[str]:
        witnesses = set(self.present)
        for move in self.moves[number]:
            if move.act is Act.ENTER:
                self.present.update(arrivals := self._meant(move))
                self._newcomer = next(iter(arrivals), "")
                self.hidden -= set(arrivals)
                # Of several who enter, it does not say which one is unseen.
                self.hidden.update(arrivals if move.is_unseen and len(arrivals) == 1 else ())
            elif move.act is Act.HIDE and not move.is_extra:
                self.hidden.update(self._meant(move) or self.present.intersection(self.voices[-1:]))
                self.present |= self.hidden
            elif move.act is Act.STAY:
                self.hidden = {n for n in self.hidden if not self._is_gone(n, number)}
                self.present = self.hidden.union(
                    () if move.is_extra else move.who or self.voices[-1:]
                )
            elif move.act is Act.LEAVE:
                self.present -= self._leaving(move, number)
                self.hidden &= self.present
            witnesses |= self.present
        return witnesses

    def _leaving(self, move: Move, number: int) -> set[str]:
        if move.is_extra:  # or a part by another name, which shows if they next come in
            return {name for name in self.present - self.hidden if self._is_gone(name, number)}
        if not move.who and move.is_many:
            return self.present - {
                n for n in self.hidden if not self._is_gone(n, number, if_unseen=True)
            }
        # A Guard who leaves and was never there is the First Guard.
        kinds = [self.roles.words[name] for name in move.who if name not in self.present]
        leaving = {
            *move.who,
            *(n for n in self.present if self.roles.words.get(n, [])[-1:] in kinds),
        }
        if not move.who or self.beats[number].text.lower().lstrip("[_ ").startswith("exit with"):
            # If the speech goes on after it, then it is the one spoken to who has left.
            following = self.beats[number + 1] if number + 1 < len(self.beats) else None
            staying = (
                following.speaker
                if following and following.text and not following.is_cued
                else None
            )
            leaving.update(
                [v for v in self.voices[-20:] if v != staying and v in self.present][-1:]
            )
        if move.has_others or move.has_retinue or move.is_many or move.has_strangers:
            for name in self.present - self.hidden:
                is_follower = move.has_retinue and extras.is_nameless(name.split()[-1])
                if self._is_gone(name, number, if_unseen=move.has_others or is_follower):
                    leaving.add(name)
        return leaving

    def _is_gone(self, name: str, number: int, *, if_unseen: bool = False) -> bool:
        """One who next comes in has left by now. So has any of "the others" who is not seen."""
        later = self._appearances[name]
        place = bisect_right(later, number, key=lambda appearance: appearance[0])
        return later[place][1] is Act.ENTER if place < len(later) else if_unseen

    @cached_property
    def _appearances(self) -> dict[str, list[tuple[int, Act]]]:
        found = defaultdict(list)
        for number, (beat, moves) in enumerate(zip(self.beats, self.moves, strict=True)):
            own = [(name, move.act) for move in moves for name in move.who]
            for name, act in [(beat.speaker, Act.NOTHING)] if beat.speaker else own:
                found[name].append((number, act))
        return found
