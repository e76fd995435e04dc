"""Uses what comes later in a group chat to tell who was away earlier."""

from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from analysis.presence.messages import Message
from analysis.presence.room import Part, Room

T = TypeVar("T")

# These are the probabilities from which a remark counts.
FAREWELL, ARRIVAL, EARLY_ARRIVAL, MAY_ARRIVE = 0.6, 0.6, 0.9, 0.15
SILENCE = 4  # messages


def away_since(speakers: Sequence[T | None], message: Message[T]) -> int | None:
    """Return from which of the earlier messages its speaker was away, if they now arrive."""
    own = [n for n, speaker in enumerate(speakers) if speaker == message.speaker]
    if own:
        is_back = message.arrival >= ARRIVAL and len(speakers) - own[-1] > SILENCE - 1
        return own[-1] + 1 if is_back else None
    # In the opening round, everybody greets.
    is_opening = len(set(speakers)) == len(speakers)
    is_bare = sum(len(span.text.split()) for span in message.spans) < 5
    threshold = (1.1 if is_bare else EARLY_ARRIVAL) if is_opening else ARRIVAL
    return 0 if speakers and message.arrival >= threshold else None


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
        replies = self.messages[number + 1 : number + 1 + min(silence, 1)]
        following = self.messages[number + silence + 1 : number + silence + 2]
        if silence < SILENCE:
            return farewell >= FAREWELL and (silence > 1 or not following)
        signs = (
            farewell
            + sum(each.goodbye for each in replies)
            + sum(each.arrival for each in following)
        )
        return signs >= FAREWELL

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
