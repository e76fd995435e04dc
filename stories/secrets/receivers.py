"""Keeps secrets in step with the story."""

import re
from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from analysis.text.language import HAN
from analysis.text.words import normal_form
from memories import signals
from memories.attribution import renamer
from memories.models import MemoryAtom
from stories.models import Secret, SecretPassage
from stories.secrets import services
from stories.secrets.versions import versions_of
from worlds.models import Node, Simulation, Turn
from worlds.signals import node_deleting, node_renamed, turn_reworded

MOSTLY_THE_SAME = 0.7  # An edit that keeps this share of the words leaves a passage as it is.
_WORD_OR_SIGN = re.compile(rf"[{HAN}]|[^\s{HAN}]+")


@receiver(signals.simulation_read)
def search_what_was_read(simulation: Simulation, **kwargs: Any) -> None:
    services.enqueue_search(simulation)


@receiver(turn_reworded)
def ask_again_about_other_words(turn: Turn, old_body: str, **kwargs: Any) -> None:
    """A rewritten passage may no longer bear on its secret, so the author is asked again."""
    passages = SecretPassage.objects.filter(atom__event__turn=turn)
    old, new = (set(_WORD_OR_SIGN.findall(normal_form(body))) for body in (old_body, turn.body))
    if len(old & new) < MOSTLY_THE_SAME * max(len(old), len(new)):
        passages.exclude(state=SecretPassage.State.CONFIRMED).delete()
        passages.update(state=SecretPassage.State.PROPOSED, score=1, start=0)
        services.search_again(turn.simulation, after=turn.sequence - 1)


@receiver(node_deleting)
def keep_what_they_passed_on(node: Node, **kwargs: Any) -> None:
    """Confirm a character's retellings, as a passage that they alone remember goes with them."""
    told = set(
        MemoryAtom.objects.filter(event__turn__telling__source__character=node).values_list(
            "pk", flat=True
        )
    )
    for secret in Secret.objects.filter(simulation__world=node.world) if told else ():
        for atom, kind in versions_of([secret])[0].items():
            if atom in told:
                values = {"kind": kind, "state": SecretPassage.State.CONFIRMED}
                secret.passages.update_or_create(atom_id=atom, defaults=values)


@receiver(signals.atoms_erasing)
def erase_adopted_secrets(atoms: list[MemoryAtom], **kwargs: Any) -> None:
    """Delete those that have an erased memory's words, also in forks from before that memory."""
    ours = Secret.objects.filter(simulation__world=atoms[0].simulation.world_id)
    wordings = [text for atom in atoms for text in services.wordings_of(atom)]
    ours.filter(Q(source__in=atoms) | Q(source=None, text__in=wordings)).delete()


@receiver(node_renamed)
def rename_in_secrets(node: Node, old_title: str, **kwargs: Any) -> None:
    renamed = renamer(node, old_title)
    for secret in Secret.objects.filter(simulation__world=node.world, text__contains=old_title):
        secret.text = renamed(secret.text)
        secret.save(update_fields=["text"])
