from celery import shared_task

from worldream.operations import expiry


@shared_task
def expire_backups() -> None:
    expiry.expire_backups()
