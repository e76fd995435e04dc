"""Reads remembrances into what an index holds. It takes bare rows, since there may be 100,000."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from analysis import Analysis
from analysis.meaning.rating import Rating
from analysis.tags import TRAUMA, has_tag
from analysis.text.words import search_terms
from core import embedder
from memories.analyses import StoredText, analyses_of, language_of
from memories.constants import Tier
from memories.knowledge import Viewpoint, earlier_values, known
from memories.models import Remembrance, Statement
from memories.recall.dates import Period, relative_periods
from memories.recall.index import Document, RankingFields, Scores, node_term, turn_key
from memories.redaction import mask_row
from worlds.directory import Directory
from worlds.models import Node

ORIGIN_FIELDS = ["id", "atom", "sequence", "learned_at", "turn", "turn__scene", "is_standing"]
WEIGHT_FIELDS = ["importance", "emotional_weight", "salience", "tier", "pinned"]
TEXT_FIELDS = ["wording", "details", "unnamed", "gist", "tags", "category", "triggers"]
ATOM_FIELDS = ["atom__summary", "atom__keywords", "atom__speaker", "atom__place", "atom__is_edited"]
ANALYSIS_FIELDS = ["atom__analysis", "atom__analysis_version"]
RATING_FIELDS = ["atom__rating"]
VECTOR_FIELDS = ["embedding", "embedder", "atom__embedding", "atom__embedder"]
FIELDS = ORIGIN_FIELDS + WEIGHT_FIELDS + TEXT_FIELDS + ATOM_FIELDS + ANALYSIS_FIELDS
FIELDS += RATING_FIELDS + VECTOR_FIELDS


class _Stated(NamedTuple):
    fact: UUID
    is_doubtful: bool
    embedding: bytes
    embedder: str


class DocumentReader:
    """Builds the documents for one refresh of one index."""

    def __init__(self, viewpoint: Viewpoint, directory: Directory) -> None:
        self.viewpoint = viewpoint
        # A player's directory grows with each acquaintance, and an index has to outlast that.
        self.directory = viewpoint.names.directory if viewpoint.for_player else directory
        self.world = viewpoint.simulation.world
        self.embedder = engine.name if (engine := embedder.current(self.world.language)) else None

    def documents(self, ids: Sequence[int]) -> Iterator[Document]:
        """Yield a document for each of these memories that the character knows, ordered by id."""
        moment, about = self.viewpoint.moment, defaultdict(list)
        rows = list(known(self.viewpoint).filter(pk__in=ids).order_by("pk").values(*FIELDS))
        for pk, node in Remembrance.objects.filter(pk__in=ids).values_list("pk", "atom__involved"):
            about[pk].append(node)
        stated = defaultdict(list)
        statements = Statement.objects.filter(
            atom__in=[r["atom"] for r in rows if not r["wording"]]
        )
        for atom, *statement in statements.values_list("atom", *_Stated._fields):
            stated[atom].append(_Stated(*statement))
        rows = [row | {"stated": stated[row["atom"]]} for row in rows]
        earlier = earlier_values(moment, ids)
        if self.viewpoint.for_player:
            rows = [mask_row(row, about[row["id"]], self.viewpoint.names) for row in rows]
        rows = [row | earlier[row["id"]] for row in rows]
        rows = [row | {"stated": []} if row["wording"] else row for row in rows]
        texts = list(map(_text_of, rows))
        analyses = analyses_of(texts, self.directory, with_names=False)
        for row, text, analysis in zip(rows, texts, analyses, strict=True):
            yield self._document(row, text, analysis, about[row["id"]])

    def names(self, memory: Remembrance) -> set[str]:
        """Return those of a memory's terms that only name someone or something."""
        nodes = [node for node in (*memory.involved, memory.place) if node]
        titles = " ".join(node.title for node in nodes if node.is_character)
        lang = language_of(StoredText.of(memory.atom, memory.full_text), self.directory)
        return {*(node_term(node.pk) for node in nodes), *search_terms(titles, lang)}

    def _document(
        self, row: dict[str, Any], text: StoredText, analysis: Analysis, about: list[UUID]
    ) -> Document:
        lang, attribution = analysis.lang, text.split(self.directory)[0]
        named = (self.directory.nodes.get(pk) for pk in [*about, row["atom__place"]] if pk)
        nodes = [node for node in named if node and node.pk.hex not in row["unnamed"]]
        extra_words = [tag.rpartition(":")[2] for tag in row["tags"]]
        extra_words += [node.title for node in nodes if node.handle in text.text]
        extra_words += [] if row["wording"] else row["atom__keywords"]
        terms = Counter([*search_terms(attribution, lang), *analysis.terms])
        extra_terms = search_terms(" ".join(extra_words), lang)
        terms.update({term for term in extra_terms if term not in terms})
        terms.update(node_term(node.pk) for node in nodes)
        speaker = row["atom__speaker"] if row["atom__speaker"] in {n.pk for n in nodes} else None
        facts = self._facts(row, analysis, nodes)
        involved = tuple(node.pk for node in nodes if node.pk in about)
        vector, is_german = self._vector(row), lang.code == "de"
        triggers = tuple(row["triggers"] if facts.is_long_term else ())
        usable = (each.embedding for each in row["stated"] if each.embedder == self.embedder)
        keys = tuple(embedder.from_bytes(bytes(stored)) for stored in usable)
        return Document(
            row["id"], facts, terms, speaker, is_german, vector, involved, triggers, keys
        )

    def _facts(self, row: dict[str, Any], analysis: Analysis, nodes: list[Node]) -> RankingFields:
        periods = list(relative_periods(analysis.dates, self.world.calendar, row["learned_at"]))
        # "Today" says no more than the memory's own date.
        other_times = (p for p in periods if not p.start <= row["learned_at"] < p.end)
        people = " ".join(node.title for node in nodes if node.is_character)
        facts = {each.fact for each in row["stated"] if not each.is_doubtful}
        return RankingFields(
            row["sequence"],
            row["turn__scene"] or -row["id"],
            row["learned_at"],
            *next(other_times, Period(0, 0)),
            importance=row["importance"],
            salience=row["salience"],
            proper_names=sum(word not in people for word in analysis.proper_names),
            tells_time=bool(periods) or analysis.tells_time,
            asks=analysis.asks,
            ends_asking=analysis.ends_asking,
            tells_change=analysis.tells_change,
            turn=turn_key(row["turn"]) if row["turn"] else 0,
            emotional_weight=row["emotional_weight"],
            is_long_term=row["tier"] == Tier.LONG,
            is_pinned=row["pinned"],
            is_standing=row["is_standing"],
            is_compressed=row["tier"] != Tier.SHORT and bool(row["gist"]),
            is_trauma=has_tag(row["tags"], TRAUMA),
            fact=turn_key(*facts) if len(facts) == 1 else 0,
            states_fact=bool(facts),
            has_statement=bool(row["stated"]),
            news=Rating.from_json(row["atom__rating"]).news,
        )

    def _vector(self, row: dict[str, Any]) -> Scores | None:
        """Return the row's vector, unless another embedder made it, as those are not comparable."""
        prefix = "" if row["wording"] or row["details"] else "atom__"
        stored = row[f"{prefix}embedder"] == self.embedder and row[f"{prefix}embedding"]
        return embedder.from_bytes(bytes(stored)) if stored else None


def _text_of(row: dict[str, Any]) -> StoredText:
    text = "\n".join(filter(None, [row["wording"] or row["atom__summary"], row["details"]]))
    return StoredText(text, row["atom__speaker"], *(row[name] for name in ANALYSIS_FIELDS))
