"""Joins each user's relationships with the two characters. They stay private to that user."""

from core import limits
from relations.models import Relationship
from stories.corrections.references import fold_rows
from worlds.models import Node


def fold_relationships(keep: Node, drop: Node) -> None:
    for theirs in Relationship.objects.filter(character=drop).order_by("user"):
        theirs.user.lock()
        same = Relationship.objects.filter(user=theirs.user, simulation=theirs.simulation_id)
        if own := same.filter(character=keep).first():
            _rename_clashing_sessions(own, theirs)
            same.filter(pk=own.pk).update(
                slept_through=min(own.slept_through, theirs.slept_through)
            )
            fold_rows(Relationship, {theirs.pk: own.pk})


def _rename_clashing_sessions(own: Relationship, theirs: Relationship) -> None:
    """Keep both conversations of one session id, unless they are the same conversation."""
    digests = dict(own.conversations.values_list("session_id", "digest"))
    for conversation in theirs.conversations.filter(session_id__in=digests):
        if conversation.digest != digests[conversation.session_id]:
            suffix = f"-{theirs.pk.hex[:8]}"
            conversation.session_id = conversation.session_id[: limits.NAME - len(suffix)] + suffix
            conversation.save(update_fields=["session_id"])
