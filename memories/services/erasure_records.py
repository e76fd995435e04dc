"""Records an erasure, so that it can be repeated on the rows of a restored backup."""

from functools import partial

from django.utils.crypto import salted_hmac

from core import removals
from core.removals import Kind
from core.text.words import normal_form
from memories.models import MemoryAtom


def record_erasure(atom: MemoryAtom, **options: bool) -> None:
    """Record the memory in each of the ways in which a backup may hold it."""
    record = partial(removals.record, owner=atom.simulation.world.owner, **options)
    # A fork that has been deleted since may have a copy with the same words.
    record(Kind.MEMORY_TEXT, *{text_key(atom, text) for text in (atom.summary, atom.event.text)})
    # If the backup has it in other words, those words were not erased from any other fork.
    record(Kind.MEMORY, atom.pk, in_forks=False)
    if atom.event.turn_id:
        record(Kind.MEMORY_OF_ENTRY, atom.event.turn_id, in_forks=False)


def text_key(atom: MemoryAtom, text: str) -> str:
    """The digest depends on SECRET_KEY, so that a backup is no help in guessing the text."""
    words = salted_hmac(str(atom.origin_id), normal_form(text), algorithm="sha256")
    return f"{atom.origin_id}:{words.hexdigest()}"
