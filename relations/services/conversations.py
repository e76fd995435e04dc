"""Saves, rescores and deletes a user's conversations."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from analysis.text.language_detection import reading_language
from analysis.text.words import digest
from core import embedder, jobs, limits, removals
from core.batches import in_batches
from core.database import truncate_wal_on_commit
from core.errors import Conflict, Invalid, NotFound, validate
from core.llm import background
from profiles import suggestions
from relations import tasks
from relations.companions import Companionship
from relations.estimates import MAX_MESSAGES, estimate, read_messages
from relations.models import Conversation, Relationship, ScoreSource
from relations.services import sleep
from relations.services.scores import checked_scoring
from relations.signals import conversations_deleting
from relations.transcripts import read_transcript
from relations.vector import Resilience, Scoring

Message = Mapping[str, str]  # It has a role and its content.

USER, ASSISTANT = "user", "assistant"
TURN_SECONDS = 5  # After this long, other jobs get their turn.
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")


class Saved(NamedTuple):
    conversation: Conversation
    is_new: bool


class Prepared(NamedTuple):
    session_id: str
    fields: dict[str, Any]


def save_conversation(*, relationship: Relationship, **given: Any) -> Saved:
    return save_prepared(relationship=relationship, prepared=prepare(relationship, **given))


def prepare(
    relationship: Relationship,
    *,
    session_id: str = "",
    messages: Sequence[Message] | None = None,
    signals: Mapping[str, float] | None = None,
    corrections: Sequence[str] = (),
    resilience_type: str | None = None,
    read_later: bool = False,
) -> Prepared:
    """Check and score a conversation. A caller who holds a lock has it `read_later`, by a job."""
    if (messages is None) == (signals is None):
        raise Invalid(_("Send either messages or signals."), field="messages")
    if not (messages is not None or signals or resilience_type):
        raise Invalid(_("Score at least one dimension."), field="signals")
    if not session_id.isprintable():
        raise Invalid(_("Write it on one line."), field="session_id")
    sent = digest(json.dumps([messages, signals, corrections, resilience_type], sort_keys=True))
    if messages is None:
        fields = checked_scoring(signals or {}, corrections, resilience_type)
        fields |= {"source": ScoreSource.GIVEN, "messages": [], "evidence": [], "is_unread": False}
    else:
        fields = _estimated(relationship, messages, resilience_type, later=read_later)
    return Prepared(session_id or sent[:12], {**fields, "digest": sent})


@transaction.atomic
def save_prepared(
    *, relationship: Relationship, prepared: Prepared, in_bulk: bool = False
) -> Saved:
    """Save a conversation. Saving it again replaces it, and keeps its place in the history.

    Saved `in_bulk`, it is not shown to the language model, and the caller sees to sleep.
    """
    (session_id, fields), relationship = prepared, sleep.lock_or_create(relationship)
    if known := relationship.conversations.filter(session_id=session_id).first():
        is_retry = known.digest == fields["digest"]
        return Saved(known if is_retry else _change(known, fields), is_new=False)
    conversation = Conversation(relationship=relationship, session_id=session_id, **fields)
    validate(conversation)
    conversation.save()
    if conversation.is_unread:
        enqueue_reading(relationship)
    if not in_bulk:
        _enqueue_model_jobs(conversation)
        sleep.enqueue_if_due(relationship)
    return Saved(conversation, is_new=True)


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
    prepared = prepare(relationship, session_id=session_id, messages=messages, read_later=True)
    saved = save_prepared(relationship=relationship, prepared=prepared, in_bulk=True)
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


def rescore(
    *, conversation: Conversation, wait: bool = False, read_later: bool = False, **scoring: Any
) -> Conversation:
    """Replace a conversation's scores by hand or, without `signals`, estimate them again."""
    if "signals" in scoring:
        fields = checked_scoring(**scoring) | {"source": ScoreSource.RESCORED, "is_unread": False}
        same = {n for n, value in fields["signals"].items() if conversation.signals.get(n) == value}
        if fields["resilience_type"] != conversation.resilience_type:
            same.discard("resilience")
        fields["evidence"] = [e for e in conversation.scoring.evidence if e.dimension in same]
    elif conversation.messages:
        kind = scoring.get("resilience_type")
        fields = _estimated(
            conversation.relationship, conversation.messages, kind, later=read_later, wait=wait
        )
    else:
        raise Invalid(_("It has no transcript to estimate from. Send signals."), field="signals")
    with transaction.atomic():
        if (current := _locked(conversation)).digest != conversation.digest:
            raise Conflict(_("This conversation has just been saved again. Look at it first."))
        return _change(current, fields)


def read_unread(*, relationship: Relationship) -> None:
    """Estimate the conversations that wait for it. Without the model, the job is tried again."""
    waiting, until = (
        relationship.conversations.filter(is_unread=True),
        time.monotonic() + TURN_SECONDS,
    )
    while embedder.current() and (conversation := waiting.first()):
        kind = conversation.resilience_type
        stated = None if kind == Resilience.UNTESTED else kind
        fields = _estimated(relationship, conversation.messages, stated, wait=True)
        if fields["is_unread"]:
            raise jobs.TryLater
        with transaction.atomic():
            relationship.user.lock()
            waiting.filter(pk=conversation.pk, digest=conversation.digest).update(**fields)
            now = Relationship.objects.filter(pk=relationship.pk).first()
            is_condensed = now and conversation.pk <= now.slept_through
            if now and is_condensed and not waiting.filter(pk__lte=now.slept_through).exists():
                sleep.recondense(now)
            if time.monotonic() > until:
                return jobs.continue_later(tasks.read_conversations, relationship.pk)
    return None


def enqueue_reading(relationship: Relationship) -> None:
    if embedder.current():
        jobs.enqueue(tasks.read_conversations, relationship.pk, user=relationship.user)


def read_now(*, conversation: Conversation) -> Conversation:
    """Estimate one that was left for later, for a caller who shows its signals at once."""
    if conversation.is_unread:
        return rescore(conversation=conversation, wait=True)
    return conversation


@transaction.atomic
def save_model_scoring(*, conversation: Conversation, scoring: Scoring) -> None:
    """Store a model's scores, unless the conversation was saved again or rescored meanwhile."""
    current = _locked(conversation)
    if (current.digest, current.source) == (conversation.digest, ScoreSource.ESTIMATED):
        fields = checked_scoring(scoring.signals, [*scoring.corrections], scoring.resilience_type)
        _change(
            current,
            fields
            | {"source": ScoreSource.MODEL, "evidence": scoring.evidence, "is_unread": False},
        )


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
    relationship: Relationship,
    messages: Sequence[Message],
    resilience_type: str | None,
    *,
    later: bool = False,
    wait: bool = False,
) -> dict[str, Any]:
    """Return the fields estimated from a transcript. Only with `wait` is the model downloaded."""
    spoken = [m for m in messages if m["role"] in (USER, ASSISTANT) and m["content"].strip()]
    if len(spoken) > limits.MESSAGES or any(_UNSTORABLE.search(m["content"]) for m in spoken):
        detail = _("Send up to %d messages of plain text.") % limits.MESSAGES
        raise Invalid(detail, field="messages")
    if not any(message["role"] == USER for message in spoken):
        raise Invalid(_("The transcript has nothing that the user said."), field="messages")
    lines = [(message["content"], message["role"] == USER) for message in spoken]
    encoder = None if later else embedder.reading_model(_language(relationship, spoken), wait=wait)
    found = estimate(read_messages(lines, encoder)) if encoder else Scoring()
    kind = resilience_type or Resilience(found.resilience_type)
    fields = checked_scoring(found.signals, list(found.corrections), kind)
    fields |= {"source": ScoreSource.ESTIMATED, "messages": spoken, "is_unread": encoder is None}
    return fields | {"evidence": found.evidence}


def _language(relationship: Relationship, messages: Sequence[Message]) -> str:
    own = (
        message["content"][:200] for message in messages[-MAX_MESSAGES:] if message["role"] == USER
    )
    return reading_language(" ".join(own), Companionship(relationship).language)


def _change(conversation: Conversation, fields: dict[str, Any]) -> Conversation:
    for name, value in fields.items():
        setattr(conversation, name, value)
    conversation.save()
    if conversation.is_unread:
        enqueue_reading(conversation.relationship)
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
