"""Records an erasure, so that it can be repeated on the rows of a restored backup."""

from django.utils.crypto import salted_hmac

from analysis.text.words import normal_form
from core import removals
from core.removals import Kind
from memories.models import MemoryAtom


def record_erasure(atom: MemoryAtom, **options: bool) -> None:
    """Record the memory in each of the ways in which a backup may hold it."""
    owner, alone = atom.simulation.world.owner, options | {"in_forks": False}
    # A fork that has been deleted since may have a copy with the same words.
    texts = {text_key(atom, text) for text in (atom.summary, atom.event.text)}
    removals.record(Kind.MEMORY_TEXT, *texts, owner=owner, **options)
    # If the backup has it in other words, those words were not erased from any other fork.
    removals.record(Kind.MEMORY, atom.pk, owner=owner, **alone)
    if atom.event.turn_id:
        removals.record(Kind.MEMORY_OF_ENTRY, atom.event.turn_id, owner=owner, **alone)


def text_key(atom: MemoryAtom, text: str) -> str:
    """Return a keyed digest of a text, so that a backup is no help in guessing the text."""
    words = salted_hmac(str(atom.origin_id), normal_form(text), algorithm="sha256")
    return f"{atom.origin_id}:{words.hexdigest()}"
