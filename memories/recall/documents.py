"""Reads remembrances into what an index holds. It takes bare rows, since there may be 100,000."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import BigIntegerField, QuerySet

from core import embedder
from core.prepared import Prepared, Slot
from core.text.language import Language, WordList, detect, lexicon, plain
from core.text.words import WORD, proper_names, root, unspaced_terms
from memories.knowledge import Viewpoint, earlier_values, known
from memories.masking import mask_row
from memories.models import Remembrance
from memories.recall.dates import Period, relative_periods
from memories.recall.index import Document, Facts, Scores, node_term, turn_key
from memories.vocabulary import TRAUMA, State, Tier, has_tag
from worlds.directory import Directory
from worlds.models import Node
from worlds.moments import LATEST

FIELDS = [
    *("id", "sequence", "learned_at", "importance", "salience", "tags", "turn__scene"),
    *("turn", "emotional_weight", "tier", "pinned", "is_standing", "gist", "category", "triggers"),
    *("wording", "details", "unnamed", "embedding", "embedder"),
    *("atom__summary", "atom__keywords", "atom__speaker", "atom__place"),
    *("atom__embedding", "atom__embedder", "atom__is_edited"),
]
LINK = ("pk", "atom__involved")

_ENDS_ASKING = re.compile(r"[?？][\W]{0,5}(?:\[[^\]]{0,300}\])?$")


class Reader:
    """Lives for one refresh of one index."""

    def __init__(self, viewpoint: Viewpoint, directory: Directory) -> None:
        self.viewpoint = viewpoint
        # A player's directory grows with each acquaintance, and an index has to outlast that.
        self.directory = viewpoint.names.directory if viewpoint.is_players else directory
        self.world = viewpoint.simulation.world
        self.embedder = engine.name if (engine := embedder.current()) else None
        self._roots: dict[str, dict[str, str]] = defaultdict(dict)

    def documents(self, ids: Sequence[int]) -> Iterator[Document]:
        """Of those that the character knows, in the order of their ids."""
        moment, about = self.viewpoint.moment, defaultdict(list)
        is_one = len(ids) == 1 and moment == LATEST  # as after most writes
        if is_one and not self.viewpoint.hides_traumas:
            rows, links = _one_row(id=ids[0]), _its_links(id=ids[0])
        else:
            rows = list(known(self.viewpoint).filter(pk__in=ids).order_by("pk").values(*FIELDS))
            links = list(Remembrance.objects.filter(pk__in=ids).values_list(*LINK))
        for pk, node in links:
            about[pk].append(node)
        earlier = earlier_values(moment, ids)
        if self.viewpoint.is_players:
            rows = [mask_row(row, about[row["id"]], self.viewpoint.names) for row in rows]
        return (self._document(row | earlier[row["id"]], about[row["id"]]) for row in rows)

    def terms(self, text: str, spoken: Language) -> list[str]:
        roots, found = self._roots[spoken.code], []
        for word in WORD.findall(plain(text)):
            if word not in roots:
                roots[word] = "" if word in spoken.stopwords else term_of(word, spoken)
            found.append(roots[word])
        return [*filter(None, found), *(() if text.isascii() else unspaced_terms(text))]

    def names(self, memory: Remembrance) -> set[str]:
        """Those of a memory's terms that only name someone or something."""
        nodes = [node for node in (*memory.involved, memory.place) if node]
        titles = " ".join(node.title for node in nodes if node.is_character)
        spoken = detect(memory.full_text, self.world.language)
        return {*(node_term(node.pk) for node in nodes), *self.terms(titles, spoken)}

    def _document(self, row: dict[str, Any], about: list[UUID]) -> Document:
        text = "\n".join(filter(None, [row["wording"] or row["atom__summary"], row["details"]]))
        spoken = detect(text, self.world.language)
        named = (self.directory.nodes.get(pk) for pk in [*about, row["atom__place"]] if pk)
        nodes = [node for node in named if node and node.pk.hex not in row["unnamed"]]
        cues = [tag.rpartition(":")[2] for tag in row["tags"]]
        cues += [node.title for node in nodes if node.handle in text]
        cues += [] if row["wording"] else row["atom__keywords"]
        terms = Counter(self.terms(text, spoken))
        terms.update({term for term in self.terms(" ".join(cues), spoken) if term not in terms})
        terms.update(node_term(node.pk) for node in nodes)
        speaker = row["atom__speaker"] if row["atom__speaker"] in {n.pk for n in nodes} else None
        facts = self._facts(row, text, spoken, nodes)
        involved = tuple(node.pk for node in nodes if node.pk in about)
        vector, is_german = self._vector(row), spoken.code == "de"
        triggers = tuple(row["triggers"] if facts.is_long_term else ())
        return Document(row["id"], facts, terms, speaker, is_german, vector, involved, triggers)

    def _facts(self, row: dict[str, Any], text: str, spoken: Language, nodes: list[Node]) -> Facts:
        periods = list(relative_periods(text, spoken, self.world.calendar, row["learned_at"]))
        # "Today" says no more than the memory's own date.
        other_times = (p for p in periods if not p.start <= row["learned_at"] < p.end)
        people = " ".join(node.title for node in nodes if node.is_character)
        return Facts(
            row["sequence"],
            row["turn__scene"] or -row["id"],
            row["learned_at"],
            *next(other_times, Period(0, 0)),
            importance=row["importance"],
            salience=row["salience"],
            proper_names=sum(word not in people for word in proper_names(text, spoken)),
            tells_time=bool(periods) or spoken.times.occurs_in(text.lower()),
            asks="?" in text or "？" in text,
            ends_asking=_ENDS_ASKING.search(text[-320:]) is not None,
            tells_change=_changes(spoken.code).occurs_in(plain(text)),
            turn=turn_key(row["turn"]) if row["turn"] else 0,
            emotional_weight=row["emotional_weight"],
            is_long_term=row["tier"] == Tier.LONG,
            is_pinned=row["pinned"],
            is_standing=row["is_standing"],
            is_compressed=row["tier"] != Tier.SHORT and bool(row["gist"]),
            is_trauma=has_tag(row["tags"], TRAUMA),
        )

    def _vector(self, row: dict[str, Any]) -> Scores | None:
        """Never another embedder's, whose vectors lie in another space."""
        whose = "" if row["wording"] or row["details"] else "atom__"
        stored = row[f"{whose}embedder"] == self.embedder and row[f"{whose}embedding"]
        return embedder.from_bytes(bytes(stored)) if stored else None


def term_of(word: str, spoken: Language) -> str:
    return root(word.removesuffix("'s").replace("'", ""), spoken)


@cache
def _changes(code: str) -> WordList:
    return WordList(lexicon("memories.recall", code)["changes"])


@Prepared
def _one_row() -> QuerySet[Any, Any]:
    held: QuerySet[Any] = Remembrance.objects.exclude(state=State.FORGOTTEN)
    return held.filter(is_set_aside=False, pk=Slot("id", BigIntegerField)).values(*FIELDS)


@Prepared
def _its_links() -> QuerySet[Any, Any]:
    return Remembrance.objects.filter(pk=Slot("id", BigIntegerField)).values_list(*LINK)
