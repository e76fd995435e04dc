"""The model's task for some lines of a scene, and the shape of its answer."""

from pydantic import Field, OnErrorOmit

from analysis.meaning.labels import TOPICS
from analysis.tags import Category
from claims.models import Claim
from claims.stances import Stance
from core.llm.structured import Shape

TASK = """You read numbered `lines` of a story for the memory of those who witnessed them. \
`earlier` only helps you to understand them. Write in their language. Each item names its line, \
and quotes the words of that line that show it. Say nothing of a line that only a later one tells. \
"I" is a line's speaker.
- events: for each line, up to three things in it that are worth remembering. Importance and \
emotional weight go from 1 (small talk) over 5 (news) to 10 (changes a life). Participants are \
those of `people` who act or are acted on.
- statements: the lasting facts that a line states about one of `people` or `things`, such as who \
someone is, has, likes, owes or has promised, or where a thing is. Word each as one short sentence \
that stands alone, with names for "I" and "you". A fact about anyone else has the speaker as its \
subject. `is_change` is true if it was not so before. Leave out questions, suppositions, jokes, \
dreams and passing remarks.
- beliefs: conclusions, beyond those facts, that one of `witnesses` would draw from a single line \
about one of `people` or `things`.
- notes: a `gist` for each line that has `shorten`, at half its length, in the same voice, with \
every name, number and negation. And for a line that could mark someone for life: its `category`, \
words of it that would bring it back as `triggers`, and as `effects` one sentence on how it would \
show in them later, without names and without telling what happened."""
REVIEW = """Someone has written `sentences` about the numbered `lines` of a story. Check each \
against its line and the lines before that. A fact or a summary must be what they tell, about the \
right person. A conclusion may be a guess that its line gives ground for. As `invented`, copy the \
words of the sentence that the lines contradict or do not tell. \
If there are none, leave it empty."""


class Item(Shape):
    line: int = 1


class Happening(Item):
    summary: str
    quote: str
    importance: int = Field(ge=1, le=10)
    emotional_weight: int = Field(ge=1, le=10)
    participants: list[str] = []


class Stated(Item):
    subject: str
    topic: str = Field(json_schema_extra={"enum": list(TOPICS)})
    statement: str
    quote: str
    is_change: bool = False


class Conclusion(Item):
    observer: str
    subject: str
    category: Claim.Category
    statement: str
    stance: Stance
    quote: str


class Note(Item):
    gist: str = ""
    category: str = Field("", json_schema_extra={"enum": ["", *Category]})
    triggers: list[str] = []
    effects: str = ""


class Verdict(Shape):
    events: list[OnErrorOmit[Happening]]
    statements: list[OnErrorOmit[Stated]] = []
    beliefs: list[OnErrorOmit[Conclusion]] = []
    notes: list[OnErrorOmit[Note]] = []

    def on_line(self, number: int) -> "Verdict":
        return Verdict(**{name: [i for i in items if i.line == number] for name, items in self})


class Review(Shape):
    number: int
    invented: str


class Reviews(Shape):
    reviews: list[OnErrorOmit[Review]]
