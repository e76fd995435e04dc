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
    if conversation and (server := _server_for(conversation.relationship)):
        with background.tried_again():
            reading.score(conversation, server)


@shared_task(base=SlowTask)
def suggest_facts(conversation_id: str) -> None:
    conversation = Conversation.objects.filter(pk=conversation_id).first()
    if conversation and (server := _server_for(conversation.relationship)):
        with background.tried_again():
            reading.suggest(conversation, server)


@shared_task(base=SlowTask)
def word_layers(relationship_id: str) -> None:
    relationship = Relationship.objects.filter(pk=relationship_id).first()
    if relationship and (server := _server_for(relationship)):
        with background.tried_again():
            reading.condense(Companionship(relationship, until_last_sleep=True), server)


def _server_for(relationship: Relationship) -> Connection | None:
    simulation = relationship.simulation
    return background.server() if simulation is None or simulation.world.model_reads else None
