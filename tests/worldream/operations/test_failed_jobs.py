"""A job that can never succeed ends as failed. One that waits for an outage to end does not."""

import errno
from contextlib import suppress
from datetime import timedelta
from unittest import mock

import pytest
import time_machine
from celery import shared_task
from django.db import OperationalError
from django.utils import timezone

from core import accounts, jobs, tasks
from core.models import Job
from tests.conftest import logged_in
from tests.transfer.conftest import upload
from transfer.imports import steps, undo
from worldream.operations import doctor
from worlds.models import Turn

work = mock.Mock()
PLAY = b"MIRA: The ferry leaves at dawn.\nERIK: Then I will row.\nMIRA: Good.\nERIK: Yes.\n"


@shared_task
def do_work(subject):
    work(subject)


@pytest.fixture(autouse=True)
def _no_work_yet():
    work.reset_mock(side_effect=True)


def let_hours_pass(hours=8):
    for hour in range(hours):
        with time_machine.travel(timezone.now() + timedelta(hours=1.1 * hour)):
            jobs.sweep()
            jobs.run_queued()


def faults():
    return [text for verdict, text in doctor.examine() if verdict is doctor.Severity.FAULT]


def notifications(api):
    return api.get("/notifications")["results"]


def test_a_job_that_cannot_succeed_is_given_up_where_its_owner_sees_it(api, stranger):
    work.side_effect = ValueError("a user's words")
    jobs.enqueue(do_work, "a", user=api.user)
    let_hours_pass()
    jobs.sweep(everything=True)  # as after a restart
    jobs.run_queued()
    assert work.call_count == 3
    status = api.get("/status")
    assert (status["pending_jobs"], status["failed_jobs"]) == (0, 1)
    [told], [fault] = notifications(api), faults()
    assert ("has failed" in told["text"], "do_work" in fault, "ValueError" in fault) == (True,) * 3
    assert "words" not in told["text"] + fault
    assert (stranger.api.get("/status")["failed_jobs"], notifications(stranger.api)) == (0, [])
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        tasks.drop_old_records()
    assert not Job.objects.exists()


def test_new_work_for_the_same_subject_runs_and_is_reported_once(api):
    work.side_effect = ValueError
    for _ in range(2):
        jobs.enqueue(do_work, "a", user=api.user)
        let_hours_pass()
    assert (work.call_count, len(notifications(api))) == (6, 1)
    assert api.get("/status")["failed_jobs"] == 1
    work.side_effect = None
    jobs.enqueue(do_work, "a", user=api.user)
    jobs.run_queued()
    assert (work.call_count, api.get("/status")["failed_jobs"], faults()) == (7, 0, [])


@pytest.mark.parametrize(
    "outage", [jobs.TryLater(), OperationalError(), OSError(errno.ENOSPC, "No space")]
)
def test_an_outage_is_waited_out_and_uses_up_no_try(api, outage):
    work.side_effect = [*[outage] * 5, ValueError, ValueError, None]
    jobs.enqueue(do_work, "a", user=api.user)
    let_hours_pass()
    assert (work.call_count, Job.objects.count(), notifications(api)) == (8, 0, [])


def test_a_job_that_kills_every_worker_fails_and_administrators_hear_of_one_without_an_owner(db):
    root = accounts.create_user(username="root", admin=True)
    work.side_effect = SystemExit
    jobs.enqueue(do_work, "a", user=None)
    for _ in range(12):
        jobs.sweep(everything=True)
        with suppress(SystemExit):
            jobs.run_queued()
    job = Job.objects.get()
    assert (job.state, job.error, root.notifications.count()) == ("failed", "WorkerLost", 1)

    work.side_effect = None
    logged_in(root).post("/admin/core/job/", {"action": "retry", "_selected_action": job.pk})
    jobs.run_queued()
    assert not Job.objects.exists()


@pytest.mark.parametrize("can_be_undone", [True, False])
def test_an_import_that_cannot_succeed_fails_on_its_own_page(
    api, pages, monkeypatch, can_be_undone
):
    write = steps.write

    def write_and_break(*args):
        write(*args)
        raise ValueError

    monkeypatch.setattr(steps, "write", write_and_break)
    if not can_be_undone:
        monkeypatch.setattr(undo, "undo", mock.Mock(side_effect=ValueError))
    import_id = upload(api, PLAY)["id"]
    let_hours_pass()
    ended, page = api.get(f"/imports/{import_id}"), pages.get(f"/imports/{import_id}/").text
    assert (ended["state"], "log" in ended["error"]) == ("failed", True)
    assert ("Nothing of it is kept" in page, Turn.objects.exists()) == (
        can_be_undone,
        not can_be_undone,
    )
    assert {told["url"] for told in notifications(api)} == {f"/imports/{import_id}/"}
    assert api.get("/status")["failed_jobs"] == (1 if can_be_undone else 2)
