"""Points every foreign key from one character at another."""

from typing import Any

from django.db.models import ForeignKey, Q

from stories.corrections.references import references_to, rows_referring
from worlds.models import Node

# A constraint forbids simply moving these rows. Each is folded first, by the module named here.
FOLDED = {
    "claims.Claim.observer": "beliefs",
    "claims.Claim.subject": "beliefs",
    "memories.Mind.character": "situations",
    "memories.Remembrance.character": "remembrances",
    "relations.Relationship.character": "companions",
    "skills.Condition.character": "abilities",
    "skills.Skill.character": "abilities",
    "transfer.Card.node": "transfer.receivers",
}
# The kept character exists wherever the dropped one did, so these rows are not needed.
NOT_MOVED = {"worlds.Node_forks.node"}
# A row with both fields is about two different characters. One between the merged two is deleted.
PAIRED_FIELDS = [("character", "other"), ("observer", "subject")]


def delete_rows_between(keep: Node, drop: Node) -> None:
    references = references_to(Node).values()
    for model in dict.fromkeys(field.model for field in references):
        names = {field.name for field in references if field.model is model}
        for one, other in (pair for pair in PAIRED_FIELDS if names.issuperset(pair)):
            between = Q(**{one: keep, other: drop}) | Q(**{one: drop, other: keep})
            model._base_manager.filter(between).delete()


def move_rows(keep: Node, drop: Node) -> None:
    for label, field in references_to(Node).items():
        if label not in NOT_MOVED:
            if field.model._meta.auto_created:
                _delete_double_links(field, keep, drop)
            rows_referring(field, drop).update(**{field.name: keep})


def _delete_double_links(field: "ForeignKey[Any, Any]", keep: Node, drop: Node) -> None:
    [owner] = (f.name for f in field.model._meta.fields if f.is_relation and f is not field)
    shared = rows_referring(field, keep).values(owner)
    rows_referring(field, drop).filter(**{f"{owner}__in": shared}).delete()
