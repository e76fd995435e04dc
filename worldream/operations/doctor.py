"""Looks at the settings, the services and the data, and says what to mend. It changes nothing."""

import shutil
from collections.abc import Iterator
from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

from celery import current_app
from django.conf import settings
from django.core import checks
from django.db import DatabaseError, connection
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from core import accounts, embedder, health
from core.errors import Unavailable
from core.llm import client
from core.llm import connection as model_server
from core.models import Job
from worldream.operations import invariants, upgrades

LEAST_FREE_BYTES = 2**30
IDS_SHOWN = 3


class Verdict(StrEnum):
    FINE = "ok"
    WARNING = "warning"
    FAULT = "FAULT"


class Finding(NamedTuple):
    verdict: Verdict
    text: str


def examine() -> Iterator[Finding]:
    yield from _settings()
    yield from _disk()
    yield from _broker()
    yield from _embedder()
    try:
        yield (schema := _schema())
        if schema.verdict is Verdict.FINE:
            for look in (_administrator, _jobs, _language_model, _storage, _invariants):
                yield from look()
    except DatabaseError as error:
        yield Finding(Verdict.FAULT, f"The database cannot be read: {error}")


def _settings() -> Iterator[Finding]:
    found = checks.run_checks(include_deployment_checks=bool(settings.PUBLIC_URL))
    if not (messages := [message for message in found if not message.is_silenced()]):
        yield Finding(Verdict.FINE, "The settings pass every check.")
    for message in messages:
        verdict = Verdict.FAULT if message.is_serious() else Verdict.WARNING
        yield Finding(verdict, f"{message.msg} {message.hint or ''}".strip())


def _disk() -> Iterator[Finding]:
    free = shutil.disk_usage(settings.DATA_DIR).free
    if free < health.LEAST_FREE_BYTES:
        yield Finding(Verdict.FAULT, f"The disk of {settings.DATA_DIR} is full.")
        return
    verdict = Verdict.FINE if free >= LEAST_FREE_BYTES else Verdict.WARNING
    yield Finding(verdict, f"{settings.DATA_DIR} has {free / 2**30:.1f} GB free.")


def _broker() -> Iterator[Finding]:
    if not settings.CELERY_BROKER_URL:
        yield Finding(Verdict.FINE, "There is no broker, so `worldream serve` does the jobs.")
        return
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            workers = current_app.control.ping(connection=broker, timeout=2)
    except (BrokerError, KeyError) as error:  # the second is for an unknown kind of broker
        yield Finding(Verdict.FAULT, f"The broker at CELERY_BROKER_URL does not answer: {error}")
        return
    if workers:
        yield Finding(Verdict.FINE, f"The broker answers. Workers: {len(workers)}.")
    else:
        yield Finding(Verdict.FAULT, "No worker answers. Start `worldream worker`.")


def _embedder() -> Iterator[Finding]:
    try:
        if (engine := embedder.current()) and engine.load(download=False):
            engine.embed(["Hello."])
    except embedder.Failure:
        yield Finding(Verdict.FAULT, embedder.explain(embedder.State.UNAVAILABLE))
    except KeyError:
        pass  # an unknown one, which the settings' check has named
    else:
        if embedder.state() is embedder.State.LOADING:
            yield Finding(Verdict.WARNING, "The embedder is not downloaded yet. `serve` does that.")
        else:
            yield Finding(Verdict.FINE, embedder.explain(embedder.state()))


def _schema() -> Finding:
    if upgrades.is_from_a_newer_release(connection):
        return Finding(Verdict.FAULT, upgrades.NEWER)
    if missing := upgrades.missing_migrations(connection):
        return Finding(Verdict.WARNING, f"Migrations to come: {missing}. `serve` applies them.")
    return Finding(Verdict.FINE, f"The {connection.display_name} database is up to date.")


def _administrator() -> Iterator[Finding]:
    if accounts.needs_administrator():
        yield Finding(Verdict.WARNING, "There is no administrator. `serve` prints a link for one.")


def _jobs() -> Iterator[Finding]:
    long_ago = timezone.now() - timedelta(seconds=2 * settings.JOB_LEASE)
    owed = Job.objects.exclude(state=Job.State.FAILED)
    overdue = owed.filter(reissue_at__lt=long_ago).count()
    if overdue and settings.CELERY_BROKER_URL:
        yield Finding(Verdict.FAULT, f"Overdue jobs: {overdue}. Is `worldream beat` running?")
    elif overdue:
        yield Finding(Verdict.WARNING, f"Jobs that wait for `worldream serve`: {overdue}.")
    failing = Job.objects.exclude(error="").order_by().values_list("task", "error", "state")
    for task, error, state in failing.distinct():
        if state == Job.State.FAILED:
            advice = "It can be tried again under Jobs in the admin."
            yield Finding(
                Verdict.FAULT, f"{task} has failed with {error}, and was given up. {advice}"
            )
        else:
            yield Finding(
                Verdict.WARNING, f"{task} has failed with {error}, and will be tried again."
            )
    if not (overdue or failing.exists()):
        yield Finding(Verdict.FINE, "No job is overdue or failing.")


def _language_model() -> Iterator[Finding]:
    if (server := model_server.current()) is None:
        yield Finding(Verdict.FINE, "No language model is connected.")
        return
    try:
        client.whole_answer(server, [{"role": "user", "content": "Hi."}], {"max_tokens": 16})
    except Unavailable as failure:
        yield Finding(Verdict.FAULT, failure.detail)
    else:
        yield Finding(Verdict.FINE, f"The language model {server.model} answers.")


def _storage() -> Iterator[Finding]:
    """PostgreSQL has no such check, and lets no client turn its references off."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            [verdict] = cursor.execute("PRAGMA integrity_check(1)").fetchone()
            orphans = cursor.execute("PRAGMA foreign_key_check").fetchall()
        if verdict != "ok":
            yield Finding(Verdict.FAULT, f"The database is damaged. Restore a backup. ({verdict})")
        for table in sorted({table for table, *_rest in orphans}):
            yield Finding(Verdict.FAULT, f"Rows of {table} refer to rows that are gone.")


def _invariants() -> Iterator[Finding]:
    if not (breaches := list(invariants.breaches())):
        yield Finding(Verdict.FINE, "The data keeps every invariant.")
    for fault, ids in breaches:
        examples = ", ".join(map(str, ids[:IDS_SHOWN]))
        yield Finding(Verdict.FAULT, f"{fault}. Rows: {len(ids)}, such as {examples}.")
