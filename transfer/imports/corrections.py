"""Keeps cards and the records of imports in step with corrections of the cast."""

from collections.abc import Sequence

from django.db.models import QuerySet

from transfer.imports.undo import look_of
from transfer.models import Card, ImportStep
from worlds.models import Node
from worlds.services.nodes import update_node


def merge_cards(keep: Node, drop: Node) -> None:
    """Give the kept character the other's card, or fill the gaps in their own card from it."""
    if (theirs := Card.objects.filter(node=drop).first()) is None:
        return
    if own := Card.objects.filter(node=keep).first():
        own.data = theirs.data | {name: value for name, value in own.data.items() if value}
        own.portrait = own.portrait or theirs.portrait
        own.save()
        theirs.delete()
    else:
        _move_card(drop, keep)
    if drop.has_portrait:
        Node.objects.filter(pk=keep.pk).update(has_portrait=True)


def split_card(old: Node, new: Node) -> None:
    """Give the card to the new character, if they got the name that is on it."""
    if Card.objects.filter(node=old, data__name__in=[new.title, *new.aliases]).exists():
        _move_card(old, new)
        update_node(node=new, has_portrait=old.has_portrait)
        update_node(node=old, has_portrait=False)


def keep_undoable(node: Node, sources: Sequence[Node]) -> None:
    """Let an undo still remove a character whom nothing but imports and corrections have shaped."""
    if all(_steps_about(each, "nodes").filter(look=look_of(each)).exists() for each in sources):
        _steps_about(node, "nodes").update(look=look_of(node))


def _move_card(source: Node, target: Node) -> None:
    Card.objects.filter(node=source).update(node=target)
    _steps_about(source, "cards").update(ids=[str(target.pk)])


def _steps_about(node: Node, kind: str) -> QuerySet[ImportStep]:
    steps = ImportStep.objects.filter(source__simulation__world=node.world_id, kind=kind)
    return steps.filter(ids__icontains=str(node.pk))
