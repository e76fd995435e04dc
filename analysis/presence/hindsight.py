"""Uses what comes later in a group chat to tell who was away earlier."""

from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from analysis.presence.messages import Message
from analysis.presence.room import Part, Room

T = TypeVar("T")

# These are the probabilities from which a remark counts.
FAREWELL, ARRIVAL, EARLY_ARRIVAL, LATE_ARRIVAL, MAY_ARRIVE = 0.6, 0.6, 0.9, 0.25, 0.15
GREETING, LATE_GREETING, LAST_WORD = 0.8, 0.3, 0.15
SILENCE, LONG_SILENCE = 4, 6  # messages


def away_since(speakers: Sequence[T | None], message: Message[T]) -> int | None:
    """Return from which of the earlier messages its speaker was away, if they now arrive."""
    start = max(
        (n + 1 for n, speaker in enumerate(speakers) if speaker == message.speaker), default=0
    )
    silent = speakers[start:]
    if len(silent) < (SILENCE - 1 if start else 1):
        return None
    if not start and len(set(speakers)) == len(speakers):  # In the opening round, all greet.
        is_bare = sum(len(span.text.split()) for span in message.spans) < 5
        return start if message.arrival >= EARLY_ARRIVAL and not is_bare else None
    is_late = len(silent) >= LONG_SILENCE and not start  # Their first words take less evidence.
    arrival, greeting = (LATE_ARRIVAL, LATE_GREETING) if is_late else (ARRIVAL, GREETING)
    # To greet those who have been talking all along is to arrive.
    is_talking = [silent[-LONG_SILENCE:].count(each) > 1 for each in message.called]
    is_greeting = message.greeting >= greeting and bool(is_talking) and all(is_talking)
    return start if is_greeting or message.arrival >= arrival else None


class Hindsight:
    """Follows a whole chat log, in which whoever speaks is there."""

    def __init__(self, messages: Sequence[Message[str]], users: Collection[str]) -> None:
        self.messages, self.speakers = messages, [message.speaker for message in messages]
        self.room = Room(set(users), frozenset(users))
        self.asleep: set[str] = set()
        self.until_next = list(self._silences())[::-1]
        members = {name for name in self.speakers if name is not None}.difference(users)
        for member in members:
            self._place(member, len(members) + len(users))

    def hear(self, number: int) -> list[Part[str]]:
        message, room = self.messages[number], self.room
        if message.speaker and (message.has_words or message.speaker not in self.asleep):
            room.admit([message.speaker])
        self.asleep = (self.asleep - room.present).union(*(span.sleeping for span in message.spans))
        parts = room.hear(message.spans)
        if message.speaker and self._departs(number):
            room.see_off(message.speaker)
        return parts

    def _silences(self) -> Iterator[int]:
        """Yield for each message, from the last, how many follow until its speaker's next."""
        upcoming: dict[str | None, int] = {}
        for number in reversed(range(len(self.speakers))):
            yield upcoming.get(self.speakers[number], len(self.speakers)) - number - 1
            upcoming[self.speakers[number]] = number

    def _departs(self, number: int) -> bool:
        """Add up the signs of an absence: a farewell, a goodbye in reply, and a return."""
        silence, farewell = self.until_next[number], self.messages[number].farewell
        replies = self.messages[number + 1 : number + 1 + min(silence, 2)]
        following = self.messages[number + silence + 1 : number + silence + 2]
        if silence < SILENCE:
            return farewell >= FAREWELL and (silence > 1 or not following)
        # After a farewell, they may still answer the goodbyes.
        before = self.messages[max(0, number - SILENCE + 1) : number + 1]
        signs = (
            max(each.farewell for each in before if each.speaker == self.speakers[number])
            + max(each.goodbye for each in replies)
            + sum(each.arrival for each in following)
        )
        since = self.speakers[number : number + silence + 1]
        return signs >= FAREWELL or any(away_since(since, each) is not None for each in following)

    def _place(self, member: str, size: int) -> None:
        """Put a member into the room from the start, unless the log shows that they came later."""
        has_time_passed = False
        for number, message in enumerate(self.messages):
            has_time_passed |= bool(number and message.passes)
            if member in message.entering:
                return
            if message.speaker == member and away_since(self.speakers[:number], message) == 0:
                return
            if member in {message.speaker, *message.called, *message.actors, *message.leaving}:
                may_arrive = (
                    number > size and message.speaker == member and message.arrival >= MAY_ARRIVE
                )
                is_sure = number <= 2 * size and not (has_time_passed or may_arrive)
                (self.room.present if is_sure else self.room.doubtful).add(member)
                return
