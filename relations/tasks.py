from celery import shared_task
from django.db import transaction
from django.db.models import Count, F, Q

from relations.companions import SLEEP_AFTER
from relations.models import Relationship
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
