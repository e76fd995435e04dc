"""Checks the settings, the services and the data, and says what to fix. It changes nothing."""

import shutil
from collections.abc import Iterator
from datetime import timedelta
from enum import StrEnum

from celery import current_app
from django.conf import settings
from django.core import checks
from django.db import DatabaseError, connection
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from analysis.encoders import downloads
from analysis.encoders.catalogue import ENTAILMENT, LOCAL_MODELS
from core import accounts, embedder, health
from core.errors import Unavailable
from core.jobs import TryLater
from core.llm import connection as model_server
from core.llm import trial
from core.llm.client import Call
from core.models import Job
from memories.tasks import read_simulation
from worldream.operations import invariants, upgrades

LEAST_FREE_BYTES = 2**30
IDS_SHOWN = 3


class Severity(StrEnum):
    FINE = "ok"
    WARNING = "warning"
    FAULT = "FAULT"


Finding = tuple[Severity, str]


def examine() -> Iterator[Finding]:
    yield from _settings()
    yield from _disk()
    yield from _broker()
    yield from _embedder()
    yield from _reading()
    try:
        verdict, text = _schema()
        yield verdict, text
        if verdict is Severity.FINE:
            for check in (_administrator, _jobs, _language_model, _storage, _invariants):
                yield from check()
    except DatabaseError as error:
        yield Severity.FAULT, f"The database cannot be read: {error}"


def _settings() -> Iterator[Finding]:
    found = checks.run_checks(include_deployment_checks=bool(settings.PUBLIC_URL))
    if not (messages := [message for message in found if not message.is_silenced()]):
        yield Severity.FINE, "The settings pass every check."
    for message in messages:
        verdict = Severity.FAULT if message.is_serious() else Severity.WARNING
        yield verdict, f"{message.msg} {message.hint or ''}".strip()


def _disk() -> Iterator[Finding]:
    free = shutil.disk_usage(settings.DATA_DIR).free
    if free < health.LEAST_FREE_BYTES:
        yield Severity.FAULT, f"The disk of {settings.DATA_DIR} is full."
        return
    verdict = Severity.FINE if free >= LEAST_FREE_BYTES else Severity.WARNING
    yield verdict, f"{settings.DATA_DIR} has {free / 2**30:.1f} GB free."


def _broker() -> Iterator[Finding]:
    if not settings.CELERY_BROKER_URL:
        yield Severity.FINE, "There is no broker, so `worldream serve` does the jobs."
        return
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            workers = current_app.control.ping(connection=broker, timeout=2)
    except (BrokerError, KeyError) as error:  # An unknown kind of broker raises KeyError.
        yield Severity.FAULT, f"The broker at CELERY_BROKER_URL does not answer: {error}"
        return
    if workers:
        yield Severity.FINE, f"The broker answers. Workers: {len(workers)}."
    else:
        yield Severity.FAULT, "No worker answers. Start `worldream worker`."


def _embedder() -> Iterator[Finding]:
    try:
        if (engine := embedder.current()) and engine.load(download=False):
            engine.embed(["Hello."])
    except embedder.EmbedderFailure:
        yield Severity.FAULT, embedder.explain(embedder.EmbedderState.UNAVAILABLE)
    except KeyError:
        pass  # The embedder is unknown, which the check of the settings has reported.
    else:
        if embedder.state() is embedder.EmbedderState.LOADING:
            yield Severity.WARNING, "The embedder is not downloaded yet. `serve` does that."
        else:
            yield Severity.FINE, embedder.explain(embedder.state())


def _reading() -> Iterator[Finding]:
    """Try each local model that is downloaded."""
    if settings.EMBEDDER == embedder.OFF:
        return
    for model in LOCAL_MODELS.values():
        if downloads.find(model, settings.MODELS_DIR) is None:
            if model is ENTAILMENT:
                yield Severity.WARNING, f"{model.name} is not downloaded yet. `serve` does that."
        elif embedder.local_model(model) is None:
            yield (
                Severity.FAULT,
                f"The files of {model.name} are broken. `serve` fetches them again.",
            )


def _schema() -> Finding:
    if upgrades.is_from_a_newer_release(connection):
        return Severity.FAULT, upgrades.NEWER
    if missing := upgrades.missing_migrations(connection):
        return Severity.WARNING, f"Migrations to come: {missing}. `serve` applies them."
    return Severity.FINE, f"The {connection.display_name} database is up to date."


def _administrator() -> Iterator[Finding]:
    if accounts.needs_administrator():
        yield Severity.WARNING, "There is no administrator. `serve` prints a link for one."


def _jobs() -> Iterator[Finding]:
    long_ago = timezone.now() - timedelta(seconds=2 * settings.JOB_LEASE)
    unfinished = Job.objects.exclude(state=Job.State.FAILED)
    overdue = unfinished.filter(reissue_at__lt=long_ago).count()
    if overdue and settings.CELERY_BROKER_URL:
        yield Severity.FAULT, f"Overdue jobs: {overdue}. Is `worldream beat` running?"
    elif overdue:
        yield Severity.WARNING, f"Jobs that wait for `worldream serve`: {overdue}."
    failing = Job.objects.exclude(error="").order_by().values_list("task", "error", "state")
    for task, error, state in failing.distinct():
        failure = f"{task} has failed with {error}"
        if state == Job.State.FAILED:
            advice = "It can be tried again under Jobs in the admin."
            yield Severity.FAULT, f"{failure}, and was given up. {advice}"
        elif task == read_simulation.name and error == TryLater.__name__:
            waiting = "Entries wait for a model that could not be downloaded or loaded."
            yield Severity.WARNING, f"{waiting} It will be tried again, and nothing is lost."
        else:
            yield Severity.WARNING, f"{failure}, and will be tried again."
    if not (overdue or failing.exists()):
        yield Severity.FINE, "No job is overdue or failing."


def _language_model() -> Iterator[Finding]:
    if (server := model_server.current()) is None:
        yield Severity.FINE, "No language model is connected."
        return
    try:
        Call(server, trial.CHAT, trial.FIELDS, None, "test").whole()
    except Unavailable as failure:
        yield Severity.FAULT, failure.detail
    else:
        yield Severity.FINE, f"The language model {server.model} answers."


def _storage() -> Iterator[Finding]:
    """Check SQLite's file. PostgreSQL has no such check, and always enforces its references."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            [verdict] = cursor.execute("PRAGMA integrity_check(1)").fetchone()
            orphans = cursor.execute("PRAGMA foreign_key_check").fetchall()
        if verdict != "ok":
            yield Severity.FAULT, f"The database is damaged. Restore a backup. ({verdict})"
        for table in sorted({table for table, *_rest in orphans}):
            yield Severity.FAULT, f"Rows of {table} refer to rows that are gone."


def _invariants() -> Iterator[Finding]:
    if not (breaches := list(invariants.breaches())):
        yield Severity.FINE, "The data keeps every invariant."
    for fault, ids in breaches:
        examples = ", ".join(map(str, ids[:IDS_SHOWN]))
        yield Severity.FAULT, f"{fault}. Rows: {len(ids)}, such as {examples}."
