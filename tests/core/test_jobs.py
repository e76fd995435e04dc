from datetime import timedelta

import pytest
import time_machine
from celery import shared_task
from django.db import transaction
from django.utils import timezone

from core import jobs
from core.models import Job
from memories.models import Mind
from memories.tasks import age_everyone
from tests.worldream.operations.conftest import until

calls = []


@shared_task
def note_down(subject):
    calls.append(subject)
    if subject == "fails":
        raise jobs.TryLater("a user's words")


@pytest.fixture(autouse=True)
def _no_calls():
    calls.clear()


def later(**delay):
    return time_machine.travel(timezone.now() + timedelta(**delay))


def test_equal_jobs_run_once_and_count_for_their_user_alone(api, stranger):
    for _ in range(2):
        jobs.enqueue(note_down, "a", user=api.user)
    assert api.get("/status")["pending_jobs"] == 1
    assert stranger.api.get("/status")["pending_jobs"] == 0
    jobs.run_queued()
    assert (calls, api.get("/status")["pending_jobs"]) == (["a"], 0)


def test_a_job_is_rolled_back_with_its_cause(owner):
    with transaction.atomic():
        jobs.enqueue(note_down, "a", user=owner)
        transaction.set_rollback(True)
    assert not Job.objects.exists()


def test_a_failed_job_waits_and_is_tried_again(owner):
    jobs.enqueue(note_down, "fails", user=owner)
    jobs.run_queued()
    jobs.sweep()
    jobs.run_queued()
    assert (calls, jobs.pending_count(owner), Job.objects.get().error) == (["fails"], 0, "TryLater")
    with later(minutes=1):
        jobs.sweep()
        jobs.run_queued()
    assert calls == ["fails", "fails"]


def test_a_job_whose_worker_died_is_issued_again(owner):
    jobs.enqueue(note_down, "a", user=owner)
    Job.objects.update(state=Job.State.RUNNING)
    jobs.run(Job.objects.get().pk)  # delivered twice
    assert calls == []
    with later(minutes=11):
        jobs.sweep()
        jobs.run_queued()
    assert calls == ["a"]


def test_work_caused_while_a_job_runs_gets_a_job_of_its_own(owner):
    jobs.enqueue(note_down, "a", user=owner)
    Job.objects.update(state=Job.State.RUNNING)
    jobs.enqueue(note_down, "a", user=owner)
    assert Job.objects.filter(state=Job.State.QUEUED).count() == 1


@shared_task
def outlive_lease(subject):
    """The sweep takes it for dropped, and new work merges into it, while it is still running."""
    calls.append(subject)
    if len(calls) == 1:
        jobs.sweep(everything=True)
        jobs.enqueue(outlive_lease, subject, user=None)


def test_work_that_merges_into_a_reissued_job_is_not_lost(db):
    jobs.enqueue(outlive_lease, "a", user=None)
    jobs.run_queued()
    assert (calls, Job.objects.count()) == (["a", "a"], 0)


@pytest.mark.django_db(transaction=True)
def test_a_running_job_renews_its_lease(settings):
    settings.JOB_LEASE = 0.03
    with jobs.run_inline(note_down, "a", user=None):
        first = Job.objects.get().reissue_at
        assert until(lambda: Job.objects.get().reissue_at > first)
    assert not Job.objects.exists()


def test_the_nightly_run_touches_only_those_with_something_due(tale, stranger):
    tale.remember("mira", "A heron.")
    tale.remember("erik", "A vow.", tier="long")
    tale.world.simulations.update(story_time=tale.node("mira").remembrances.get().due_at + 1)
    before = set(Mind.objects.values_list("character", "version"))
    age_everyone()
    assert [job.subject for job in Job.objects.all()] == [str(tale.world.main.pk)]
    jobs.run_queued()
    changed = set(Mind.objects.values_list("character", "version")) - before
    assert [who for who, _version in changed] == [tale.node("mira").pk]
    age_everyone()
    assert not Job.objects.exists()


def test_a_commands_job_is_left_to_it_until_it_fails(db):
    def fail():
        with jobs.run_inline(note_down, "a", user=None):
            jobs.sweep(everything=True)
            jobs.run_queued()
            raise MemoryError

    with pytest.raises(MemoryError):
        fail()
    assert calls == []
    with later(minutes=2):
        jobs.sweep()
        jobs.run_queued()
    assert calls == ["a"]


def test_a_job_that_keeps_losing_its_worker_waits(owner):
    jobs.enqueue(note_down, "a", user=owner)
    Job.objects.update(state=Job.State.RUNNING, attempts=3)
    jobs.sweep(everything=True)
    assert list(Job.objects.values_list("state", "error")) == [("waiting", "WorkerLost")]
