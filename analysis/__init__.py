"""This package makes every judgement of what a text means. Nothing here imports Django.

`analyse` reads a batch of passages and returns an `Analysis` of each, which is stored with its
memory. The modules that it calls also serve texts that are not stored, such as a query.
`analysis.meaning` holds the judgements that take a model, and so are made outside a transaction.
"""

from analysis.analyser import analyse
from analysis.record import VERSION, Analysis, Cast, Passage

__all__ = ["VERSION", "Analysis", "Cast", "Passage", "analyse"]
