from collections.abc import Callable
from typing import TypeVar

from celery import shared_task
from django.db import transaction
from django.db.models import Count, F, Q

from core.jobs import SlowTask
from core.llm import background
from core.llm.connection import Connection
from relations import reading
from relations.companions import SLEEP_AFTER, Companionship
from relations.models import Conversation, Relationship, Source
from relations.services import sleep

T = TypeVar("T")


@shared_task
def sleep_if_due(relationship_id: str) -> None:
    if relationship := Relationship.objects.filter(pk=relationship_id).first():
        sleep.sleep(relationship=relationship, only_if_due=True)


@shared_task
def catch_missed_sleep() -> None:
    awake = Count("conversations", filter=Q(conversations__gt=F("slept_through")))
    for relationship in Relationship.objects.annotate(awake=awake).filter(awake__gte=SLEEP_AFTER):
        with transaction.atomic():
            sleep.owe_if_due(relationship)


@shared_task(base=SlowTask)
def score_conversation(conversation_id: str) -> None:
    conversation = Conversation.objects.filter(pk=conversation_id, source=Source.ESTIMATED).first()
    if conversation:
        _ask(reading.score, conversation, conversation.relationship)


@shared_task(base=SlowTask)
def suggest_facts(conversation_id: str) -> None:
    if conversation := Conversation.objects.filter(pk=conversation_id).first():
        _ask(reading.suggest, conversation, conversation.relationship)


@shared_task(base=SlowTask)
def word_layers(relationship_id: str) -> None:
    if relationship := Relationship.objects.filter(pk=relationship_id).first():
        _ask(reading.condense, Companionship(relationship, until_last_sleep=True), relationship)


def _ask(read: Callable[[T, Connection], None], subject: T, relationship: Relationship) -> None:
    """Unless there is no model, or the character's world does not let it read along."""
    simulation = relationship.simulation
    if (simulation is None or simulation.world.model_reads) and (server := background.server()):
        with background.tried_again():
            read(subject, server)
