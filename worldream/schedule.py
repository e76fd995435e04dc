"""The periodic tasks. Celery's beat runs them or, without a broker, `worldream serve` does."""

from celery.schedules import crontab, schedule
from django.conf import settings

from core.tasks import drop_old_records, sweep_jobs
from memories.tasks import age_everyone, analyse_missing, embed_missing
from relations.tasks import catch_missed_sleep
from stories.tasks import check_missing
from transfer.tasks import drop_old_uploads
from worldream.celery import app
from worldream.tasks import expire_backups

app.conf.beat_schedule = {
    task.name: {"task": task.name, "schedule": when}
    for task, when in [
        (age_everyone, crontab(minute=0, hour=3)),
        (analyse_missing, crontab(minute=15, hour=3)),
        (embed_missing, crontab(minute=30, hour=3)),
        (check_missing, crontab(minute=45, hour=3)),
        (catch_missed_sleep, crontab(minute=15)),
        (drop_old_uploads, crontab(minute=45)),
        (expire_backups, crontab(minute=55)),
        (drop_old_records, crontab(minute=50)),
        (sweep_jobs, schedule(settings.JOB_LEASE / 2)),
    ]
}
