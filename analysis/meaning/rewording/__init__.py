"""Rewrites a clause so that it stands alone, with names for "I" and "you". This is grammar only."""

from analysis.meaning.rewording import chinese, english, german
from analysis.meaning.rewording.parties import Parties, Rewording

__all__ = ["REWORDERS", "Parties", "Rewording"]

REWORDERS = {"en": english.reword, "de": german.reword, "zh": chinese.reword}
