from celery import shared_task

from worldream.operations import backups


@shared_task
def expire_backups() -> None:
    backups.expire_backups()
