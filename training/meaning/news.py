"""Fits the matrix that turns the vector of a fact towards the vectors of its later news."""

from collections.abc import Sequence

import numpy as np
import torch

from analysis.encoders.local import LocalEncoder
from analysis.meaning.head import Weights
from analysis.meaning.labels import Relation
from analysis.meaning.pairs import vectors_of
from training.meaning.lines import Pair

STEPS, BATCH = 300, 512
SHARPNESS, DECAY = 12, 0.002
SAME_FACT = 0.9  # The news of a fact with this cosine is no wrong answer.
SPEAKERS = ("Tom", "Lena", "Kai")


def fit(labelled: Sequence[Pair], encoder: LocalEncoder) -> Weights:
    """Make each earlier line find its own later one among those of a batch."""
    related = [pair for pair in labelled if pair.relation is not Relation.APART]
    sides = []
    for lines in ([p.earlier for p in related], [p.later for p in related]):
        # A memory's vector is made with its speaker's name, which all of a batch have in common.
        texts = [f"{speaker}: {line.text}" for speaker in SPEAKERS for line in lines]
        sides.append(torch.from_numpy(np.array(vectors_of(texts, encoder))))
    torch.manual_seed(0)
    earlier, later = (rows.view(len(SPEAKERS), len(related), -1) for rows in sides)
    turn = torch.zeros(earlier.shape[2], earlier.shape[2], requires_grad=True)
    optimiser, is_other = torch.optim.Adam([turn], 3e-3), ~torch.eye(BATCH, dtype=torch.bool)
    for step in range(STEPS):
        some = torch.randperm(len(related))[:BATCH]
        facts, news = (rows[step % len(SPEAKERS), some] for rows in (earlier, later))
        scores = SHARPNESS * (facts + facts @ turn) @ news.T
        scores = scores.masked_fill((facts @ facts.T > SAME_FACT) & is_other, -torch.inf)
        loss = torch.nn.functional.cross_entropy(scores, torch.arange(BATCH))
        optimiser.zero_grad()
        (loss + DECAY * turn.square().sum()).backward()
        optimiser.step()
    return {"turn": turn.detach().numpy()}
