from collections.abc import Callable
from typing import TypeVar

from celery import shared_task
from django.db import transaction
from django.db.models import Count, F, Q
from django.utils.translation import gettext_lazy as _

from core import embedder
from core.jobs import TryLater, job_task
from core.llm import background
from core.llm.connection import Connection
from relations.companions import SLEEP_AFTER, Companionship
from relations.models import Conversation, Relationship, ScoreSource

T = TypeVar("T")


@job_task(_("condensing a relationship"))
def sleep_if_due(relationship_id: str) -> None:
    from relations.services import sleep

    if relationship := Relationship.objects.filter(pk=relationship_id).first():
        sleep.sleep(relationship=relationship, only_if_due=True)


@job_task(_("reading the tone of conversations"), slow=True)
def read_conversations(relationship_id: str) -> None:
    from relations.services import conversations

    if relationship := Relationship.objects.filter(pk=relationship_id).first():
        conversations.read_unread(relationship=relationship)


@shared_task
def catch_missed_sleep() -> None:
    """Queue the sleep that is due, and the reading of what was saved while the models were off."""
    from relations.services import conversations, sleep

    for relationship in Relationship.objects.filter(conversations__is_unread=True).distinct():
        with transaction.atomic():
            conversations.enqueue_reading(relationship)
    awake = Count("conversations", filter=Q(conversations__gt=F("slept_through")))
    for relationship in Relationship.objects.annotate(awake=awake).filter(awake__gte=SLEEP_AFTER):
        with transaction.atomic():
            sleep.enqueue_if_due(relationship)


@job_task(_("the language model's scoring of a conversation"), slow=True)
def score_conversation(conversation_id: str) -> None:
    from relations import llm_prompts

    estimated = Conversation.objects.filter(source=ScoreSource.ESTIMATED)
    if conversation := estimated.filter(pk=conversation_id).first():
        if conversation.is_unread and embedder.current():
            raise TryLater  # Only the local model finds requests and resilience.
        _ask(llm_prompts.score, conversation, conversation.relationship)


@job_task(_("the language model's suggestions for your profile"), slow=True)
def suggest_facts(conversation_id: str) -> None:
    from relations import llm_prompts

    if conversation := Conversation.objects.filter(pk=conversation_id).first():
        _ask(llm_prompts.suggest, conversation, conversation.relationship)


@job_task(_("the language model's wording of a relationship"), slow=True)
def word_layers(relationship_id: str) -> None:
    from relations import llm_prompts

    if relationship := Relationship.objects.filter(pk=relationship_id).first():
        _ask(llm_prompts.condense, Companionship(relationship, until_last_sleep=True), relationship)


def _ask(read: Callable[[T, Connection], None], subject: T, relationship: Relationship) -> None:
    """Call the model, unless there is none or the character's world does not allow it."""
    simulation = relationship.simulation
    if (simulation is None or simulation.world.model_reads) and (server := background.server()):
        with background.retry_on_outage():
            read(subject, server)
