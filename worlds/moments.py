from dataclasses import dataclass

from django.db.models import Q


@dataclass(frozen=True)
class Moment:
    """A point in history: a story time, a turn, or both. With neither, it is the present."""

    time: int | None = None
    turn: int | None = None

    @property
    def passed(self) -> Q:
        """Return a filter for the `Dated` rows that had been written by this moment."""
        passed = Q()
        if self.time is not None:
            passed &= Q(story_time=None) | Q(story_time__lte=self.time)
        if self.turn is not None:
            passed &= Q(sequence__lte=self.turn)
        return passed

    def includes(self, sequence: int, story_time: int | None) -> bool:
        is_reached = self.time is None or story_time is None or story_time <= self.time
        return is_reached and (self.turn is None or sequence <= self.turn)


LATEST = Moment()
