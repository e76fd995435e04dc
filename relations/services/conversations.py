"""Saves, rescores and deletes a user's conversations."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from analysis.text.words import digest
from core import limits, removals
from core.batches import in_batches
from core.database import truncate_wal_on_commit
from core.errors import Conflict, Invalid, NotFound, validate
from core.llm import background
from profiles import suggestions
from relations import tasks
from relations.companions import Companionship
from relations.estimates import Utterance, estimate
from relations.models import Conversation, Relationship, ScoreSource
from relations.services import sleep
from relations.services.scores import checked_scoring
from relations.signals import conversations_deleting
from relations.transcripts import read_transcript
from relations.vector import Resilience, Scoring

Message = Mapping[str, str]  # It has a role and its content.

USER, ASSISTANT = "user", "assistant"
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")


class Saved(NamedTuple):
    conversation: Conversation
    is_new: bool


def save_conversation(
    *,
    relationship: Relationship,
    session_id: str = "",
    messages: Sequence[Message] | None = None,
    signals: Mapping[str, float] | None = None,
    corrections: Sequence[str] = (),
    resilience_type: str | None = None,
    in_bulk: bool = False,
) -> Saved:
    """Save a conversation. Saving it again replaces it, and keeps its place in the history.

    Saved `in_bulk`, it is not shown to the language model, and the caller sees to sleep.
    """
    if (messages is None) == (signals is None):
        raise Invalid(_("Send either messages or signals."), field="messages")
    if not (messages is not None or signals or resilience_type):
        raise Invalid(_("Score at least one dimension."), field="signals")
    if not session_id.isprintable():
        raise Invalid(_("Write it on one line."), field="session_id")
    sent = digest(json.dumps([messages, signals, corrections, resilience_type], sort_keys=True))
    if messages is None:
        fields = checked_scoring(signals or {}, corrections, resilience_type)
        fields |= {"source": ScoreSource.GIVEN, "messages": [], "evidence": []}
    else:
        fields = _estimated(relationship, messages, resilience_type)
    return _store(relationship, session_id or sent[:12], {**fields, "digest": sent}, in_bulk)


@transaction.atomic
def save_imported(
    *,
    relationship: Relationship,
    session_id: str,
    messages: Sequence[Message],
    title: str,
    began_at: datetime | None,
) -> Saved:
    """Save a conversation of an export, which takes its place in the history by its own date.

    One without a date goes before all that were saved here, so it never counts as the latest.
    """
    saved = save_conversation(
        relationship=relationship, session_id=session_id, messages=messages, in_bulk=True
    )
    conversation = saved.conversation
    conversation.title = title
    if began_at is None:
        conversation.created_at = min(conversation.created_at, conversation.relationship.created_at)
    elif began_at < timezone.now():
        conversation.created_at = began_at
    conversation.save(update_fields=["title", "created_at"])
    return saved


def save_transcript(*, relationship: Relationship, transcript: str, session_id: str = "") -> Saved:
    character = relationship.character
    names = [character.title, character.slug, *character.aliases] if character else []
    messages = read_transcript(transcript, user=[relationship.user.username], counterpart=names)
    return save_conversation(relationship=relationship, session_id=session_id, messages=messages)


def rescore(*, conversation: Conversation, **scoring: Any) -> Conversation:
    """Replace a conversation's scores by hand or, without `signals`, estimate them again."""
    if "signals" in scoring:
        fields = checked_scoring(**scoring) | {"source": ScoreSource.RESCORED}
        same = {n for n, value in fields["signals"].items() if conversation.signals.get(n) == value}
        if fields["resilience_type"] != conversation.resilience_type:
            same.discard("resilience")
        fields["evidence"] = [e for e in conversation.scoring.evidence if e.dimension in same]
    elif conversation.messages:
        kind = scoring.get("resilience_type")
        fields = _estimated(conversation.relationship, conversation.messages, kind)
    else:
        raise Invalid(_("It has no transcript to estimate from. Send signals."), field="signals")
    with transaction.atomic():
        if (current := _locked(conversation)).digest != conversation.digest:
            raise Conflict(_("This conversation has just been saved again. Look at it first."))
        return _change(current, fields)


@transaction.atomic
def save_model_scoring(*, conversation: Conversation, scoring: Scoring) -> None:
    """Store a model's scores, unless the conversation was saved again or rescored meanwhile."""
    current = _locked(conversation)
    if (current.digest, current.source) == (conversation.digest, ScoreSource.ESTIMATED):
        fields = checked_scoring(scoring.signals, [*scoring.corrections], scoring.resilience_type)
        _change(current, fields | {"source": ScoreSource.MODEL, "evidence": scoring.evidence})


@transaction.atomic
def delete_conversation(
    *, conversation: Conversation, with_chat: bool = False, for_good: bool = True
) -> None:
    """Delete a conversation. Unless it is deleted `for_good`, restoring a backup brings it back."""
    if with_chat:
        parent = conversation.relationship
        conversations_deleting.send(Relationship, relationship=parent, conversation=conversation)
    conversation = _locked(conversation)
    if for_good:
        key = f"{conversation.relationship_id}:{conversation.pk}"
        removals.record(removals.Kind.CONVERSATION, key, owner=conversation.relationship.user)
    was_condensed = conversation.pk <= conversation.relationship.slept_through
    _withdraw_suggestions(conversation)
    conversation.delete()
    if was_condensed:
        sleep.recondense(conversation.relationship)
    truncate_wal_on_commit()


@transaction.atomic
def delete_conversations(*, relationship: Relationship, ids: Sequence[int]) -> None:
    relationship.user.lock()
    for some in in_batches(ids):
        relationship.conversations.filter(pk__in=some).delete()
    sleep.recondense(relationship)
    truncate_wal_on_commit()


@transaction.atomic
def delete_relationship(*, relationship: Relationship, with_chats: bool = False) -> None:
    if with_chats:
        conversations_deleting.send(Relationship, relationship=relationship, conversation=None)
    relationship.user.lock()
    for conversation in Conversation.objects.filter(relationship=relationship.pk).only("pk"):
        suggestions.withdraw(user=relationship.user, origin=conversation.origin)
    Relationship.objects.filter(pk=relationship.pk).delete()
    removals.record(removals.Kind.RELATIONSHIP, relationship.pk, owner=relationship.user)
    truncate_wal_on_commit()


def _estimated(
    relationship: Relationship, messages: Sequence[Message], resilience_type: str | None
) -> dict[str, Any]:
    """Return the fields estimated from a transcript. Corrections come only from its wording."""
    spoken = [m for m in messages if m["role"] in (USER, ASSISTANT) and m["content"].strip()]
    if len(spoken) > limits.MESSAGES or any(_UNSTORABLE.search(m["content"]) for m in spoken):
        detail = _("Send up to %d messages of plain text.") % limits.MESSAGES
        raise Invalid(detail, field="messages")
    if not any(message["role"] == USER for message in spoken):
        raise Invalid(_("The transcript has nothing that the user said."), field="messages")
    lines = [Utterance(message["content"], message["role"] == USER) for message in spoken]
    found = estimate(lines, Companionship(relationship).language)
    kind = resilience_type or Resilience(found.resilience_type)
    fields = checked_scoring(found.signals, list(found.corrections), kind)
    fields |= {"source": ScoreSource.ESTIMATED, "messages": spoken}
    return fields | {"evidence": found.evidence}


@transaction.atomic
def _store(stale: Relationship, session_id: str, fields: dict[str, Any], in_bulk: bool) -> Saved:
    relationship = sleep.lock_or_create(stale)
    if known := relationship.conversations.filter(session_id=session_id).first():
        is_retry = known.digest == fields["digest"]
        return Saved(known if is_retry else _change(known, fields), is_new=False)
    conversation = Conversation(relationship=relationship, session_id=session_id, **fields)
    validate(conversation)
    conversation.save()
    if not in_bulk:
        _enqueue_model_jobs(conversation)
        sleep.enqueue_if_due(relationship)
    return Saved(conversation, is_new=True)


def _change(conversation: Conversation, fields: dict[str, Any]) -> Conversation:
    for name, value in fields.items():
        setattr(conversation, name, value)
    conversation.save()
    if "digest" in fields:
        _withdraw_suggestions(conversation)
    _enqueue_model_jobs(conversation)
    if conversation.pk <= conversation.relationship.slept_through:
        sleep.recondense(conversation.relationship)
    return conversation


def _enqueue_model_jobs(conversation: Conversation) -> None:
    if conversation.source == ScoreSource.ESTIMATED:
        user = conversation.relationship.user
        background.enqueue(tasks.score_conversation, conversation.pk, user=user)
        if conversation.relationship.character_id is None:  # What is said in a role is not a fact.
            background.enqueue(tasks.suggest_facts, conversation.pk, user=user)


def _withdraw_suggestions(conversation: Conversation) -> None:
    suggestions.withdraw(user=conversation.relationship.user, origin=conversation.origin)


def _locked(stale: Conversation) -> Conversation:
    stale.relationship.user.lock()
    if (conversation := Conversation.objects.filter(pk=stale.pk).first()) is None:
        raise NotFound
    return conversation
