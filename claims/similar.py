"""Suggests claims that may say the same in other words. Only a person merges them."""

from typing import NamedTuple

from analysis.text.language_detection import detect
from analysis.text.words import terms
from claims.conflict_detection import clash_of_claims
from claims.invariants import siblings_of
from claims.models import Claim
from claims.stances import compatible
from core import embedder
from worlds.directory import Directory

COSINE, OVERLAP = 0.8, 0.6
NEWEST = 100


class SimilarClaim(NamedTuple):
    claim: Claim
    similarity: float


def similar_claims(claim: Claim, directory: Directory) -> list[SimilarClaim]:
    newest = siblings_of(claim).filter(active=True).reverse()[:NEWEST]
    alike = (other for other in newest if compatible(claim.stance, other.stance))
    others = [other for other in alike if not clash_of_claims(claim, other, directory)]
    texts = [directory.spell_out(each.statement) for each in (claim, *others)]
    lang = detect(texts[0], directory.simulation.world.language)
    own, *theirs = (set(terms(text, lang)) for text in texts)
    overlaps = (len(own & words) / max(len(own | words), 1) for words in theirs)
    scores = [overlap if overlap >= OVERLAP else 0.0 for overlap in overlaps]
    engine = embedder.current(directory.language)
    if others and engine and lang.code in engine.model.languages and engine.load(download=False):
        vectors = engine.embed(texts)
        cosines = (vectors[1:] @ vectors[0]).tolist()
        scores = [max(s, c if c >= COSINE else 0.0) for s, c in zip(scores, cosines, strict=True)]
    scored = zip(others, scores, strict=True)
    found = [SimilarClaim(other, round(score, 3)) for other, score in scored if score]
    return sorted(found, key=lambda match: -match.similarity)
