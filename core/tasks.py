from celery import shared_task
from django.core.management import call_command

from core import idempotency, jobs


@shared_task
def run_job(job_id: int) -> None:
    jobs.run(job_id)


@shared_task
def sweep_jobs() -> None:
    jobs.sweep()


@shared_task
def drop_old_records() -> None:
    idempotency.drop_old_records()
    jobs.drop_old_failures()
    call_command("clearsessions")
