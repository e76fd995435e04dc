"""Removes from restored rows what has been removed for good since their backup was made."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db.models import Q, QuerySet

from chats.tasks import update_conversation
from claims.models import Claim
from claims.services.claims import erase_claim
from core.models import ApiToken, Job, Removal, SetupKey, User
from core.removals import Kind, accounts_by_fingerprint
from memories.models import MemoryAtom
from memories.services.erasure import erase_memory
from memories.services.erasure_records import text_key
from profiles import suggestions
from profiles.services import delete_profile
from relations.models import Conversation
from relations.services.conversations import delete_conversation, delete_relationship
from worldream.account.deletion import delete_account
from worlds.models import Invitation, Turn
from worlds.services.members import remove_member


def apply_removals(current: Sequence[Removal], *, backup_has_records: bool) -> None:
    """Apply the records of the replaced database to the restored rows, and keep them.

    A record that the backup holds too is older than the backup, and is not applied: the profile
    or the membership may have been made again since. A record of an account that the backup does
    not have is another installation's.
    """
    restored = set(Removal.objects.values_list("pk", flat=True))
    newer = [removal for removal in current if removal.pk not in restored]
    accounts = accounts_by_fingerprint()
    # Accounts go last, because the other removals need them.
    for removal in sorted(newer, key=_deletes_an_account):
        if removal.kind == Kind.SECRET:
            for model in (ApiToken, Invitation, SetupKey):
                model.objects.filter(digest=removal.key).delete()
        elif removal.kind == Kind.MISSING_ROW:
            # A bare id is trusted only for a backup from before removals were recorded.
            if removal.account in accounts and not backup_has_records:
                _delete_missing_row(removal.key)
        elif owner := accounts.get(removal.account):
            _HANDLERS[removal.kind](owner, removal.key, **removal.options)
    # Erased lines leave the saved conversations now, and not only when their jobs run.
    for job in Job.objects.filter(task=update_conversation.name):
        update_conversation(job.subject)
    # The services have recorded the same removals once more. Only the first records are kept.
    Removal.objects.exclude(pk__in=restored).delete()
    Removal.objects.bulk_create(newer)


def _deletes_an_account(removal: Removal) -> bool:
    return removal.kind == Kind.ACCOUNT or removal.key.startswith(f"{User._meta.label}:")


def _delete_missing_row(key: str) -> None:
    label, row_id = key.split(":")
    for row in apps.get_model(label).objects.filter(pk=row_id):
        if isinstance(row, User):
            _delete_account(row)
        else:
            row.delete()


def _delete_account(owner: User, key: str = "") -> None:
    # It goes even if it is the backup's only administrator. `serve` then offers to make another.
    if User.objects.filter(pk=owner.pk).update(is_superuser=False):
        delete_account(user=User.objects.get(pk=owner.pk))


def _remove_membership(owner: User, world_id: str) -> None:
    for membership in owner.memberships.filter(world=UUID(world_id)):
        remove_member(membership=membership)


def _delete_profile(owner: User, kind: str) -> None:
    delete_profile(user=owner, kind=kind)


def _reject_suggestion(owner: User, digest: str) -> None:
    for suggestion in suggestions.waiting(owner).filter(digest=digest):
        suggestions.decide(user=owner, suggestion_id=suggestion.pk, accept=False)


def _delete_relationship(owner: User, relationship_id: str) -> None:
    for relationship in owner.relationships.filter(pk=relationship_id):
        delete_relationship(relationship=relationship)


def _delete_conversation(owner: User, key: str) -> None:
    relationship_id, conversation_id = key.split(":")
    theirs = Conversation.objects.filter(relationship__user=owner)
    for conversation in theirs.filter(relationship=UUID(relationship_id), pk=conversation_id):
        delete_conversation(conversation=conversation)


def _erase_claim(owner: User, claim_id: str) -> None:
    for claim in Claim.objects.filter(simulation__world__owner=owner, pk=claim_id):
        erase_claim(claim=claim)


def _atoms_of(owner: User) -> QuerySet[MemoryAtom]:
    return MemoryAtom.objects.filter(simulation__world__owner=owner)


def _erase_memory(owner: User, atom_id: str, **options: Any) -> None:
    for atom in _atoms_of(owner).filter(pk=atom_id):
        erase_memory(atom=atom, **options)


def _erase_memory_text(owner: User, key: str, **options: Any) -> None:
    origin = key.partition(":")[0]
    copies = _atoms_of(owner).filter(Q(pk=origin) | Q(origin=origin)).select_related("event")
    for atom in copies:
        if key in (text_key(atom, atom.summary), text_key(atom, atom.event.text)):
            _erase_memory(owner, str(atom.pk), **options)  # It may have gone with an earlier copy.


def _erase_memory_of_entry(owner: User, entry_id: str, **options: Any) -> None:
    for atom in _atoms_of(owner).filter(event__turn=UUID(entry_id)):
        _erase_memory(owner, str(atom.pk), **options)
    # An entry that nobody had witnessed yet has no memory in the backup.
    entry = Turn.objects.filter(simulation__world__owner=owner, pk=entry_id)
    if options.get("with_entry"):
        entry.delete()
    else:
        entry.update(memory_erased=True, earlier_wordings=[])


_HANDLERS: dict[str, Callable[..., None]] = {
    Kind.ACCOUNT: _delete_account,
    Kind.MEMBERSHIP: _remove_membership,
    Kind.PROFILE: _delete_profile,
    Kind.SUGGESTION: _reject_suggestion,
    Kind.RELATIONSHIP: _delete_relationship,
    Kind.CONVERSATION: _delete_conversation,
    Kind.CLAIM: _erase_claim,
    Kind.MEMORY: _erase_memory,
    Kind.MEMORY_TEXT: _erase_memory_text,
    Kind.MEMORY_OF_ENTRY: _erase_memory_of_entry,
}
