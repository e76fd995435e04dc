"""What the release wrote opens whole, however many migrations have been added since."""

import json
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing
from io import BytesIO

import pytest
from celery import current_app
from django.apps import apps
from django.contrib.auth.models import Group, Permission
from django.db.models import AutoField
from django.test import Client
from django.utils import timezone

from core import jobs
from core.llm import connection as model_server
from core.models import Job
from relations.models import Conversation
from tests.api import Api
from tests.chats.conftest import Chatting, official_client
from tests.transfer.conftest import bring, download, tale_of
from transfer.archive.tables import NAMES
from transfer.models import Import, Provenance
from worldream.operations import backups, invariants, restore, upgrades

pytestmark = pytest.mark.django_db(transaction=True)

# The columns that a migration or a restore changes on purpose.
CHANGED_BY_MIGRATIONS = {
    "core_modelserver.key",
    "core_job.task",
    *("django_content_type.app_label", "django_content_type.model"),
    *("auth_permission.codename", "auth_permission.name"),
}
CHANGED_BY_RESTORE = CHANGED_BY_MIGRATIONS | {"core_job.reissue_at"}
RENAMED_MODELS = {
    "pitch": "questwording",
    "sitting": "conversationsource",
    "receipt": "idempotencyrecord",
}
RENAMED_FIELDS = {"is_overseen": "via_narrator"}
SECRET = "Erik hid the silver key in the well."


def current_model(released):
    """Returns the model that holds the rows of one of the release's models today."""
    name = RENAMED_MODELS.get(released._meta.model_name, released._meta.model_name)
    [model] = (m for m in apps.get_models(include_auto_created=True) if m._meta.model_name == name)
    return model


def rows_in(release, alias, ignored):
    """Returns every row of the release's tables, with the release's columns."""
    rows, is_current = {}, alias == "default"
    for model in release.models:
        table = model._meta.db_table
        fields = [f for f in model._meta.concrete_fields if f"{table}.{f.column}" not in ignored]
        columns = [
            RENAMED_FIELDS.get(f.name, f.attname) if is_current else f.attname for f in fields
        ]
        manager = (current_model(model) if is_current else model)._base_manager
        for pk, *row in manager.using(alias).values_list("pk", *columns):
            rows[table, pk] = row
    return rows


def assert_nothing_is_lost(release, file, ignored):
    with backups.opened(file) as original:
        released = rows_in(release, original.alias, ignored)
    current = rows_in(release, "default", ignored)
    assert {key: current.get(key) for key in released} == released
    assert list(invariants.breaches()) == []
    assert set(Job.objects.values_list("task", flat=True)) <= current_app.tasks.keys()
    for permission in Permission.objects.select_related("content_type"):
        assert permission.codename.endswith(permission.content_type.model_class()._meta.model_name)


def api_with(token):
    api = Api()
    api.client = Client(headers={"Authorization": f"Bearer {token}"})
    return api


def assert_it_works(release):
    browser = Client()
    browser.post("/login/", {"username": "owner", "password": release.facts["password"]})
    api = api_with(release.facts["token"])
    api.user = browser.get("/").context["user"]
    tale = tale_of(api, "vale")
    assert SECRET in tale.recall("erik", "silver key")
    assert any("bees" in text for text in tale.recall("mira", "sister's bees"))
    assert model_server.current().key == release.facts["model_key"]
    assert Group.objects.get(name="Curators").user_set.get().has_perm("claims.change_claim")
    return tale


@pytest.mark.one_database
def test_the_fixture_has_rows_in_every_table(release):
    for file in (release.database, release.backup):
        with closing(sqlite3.connect(file)) as database:
            listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            tables = {name for (name,) in listed}
            empty = [t for t in tables if not database.execute(f"SELECT 1 FROM {t}").fetchone()]
        assert tables >= {model._meta.db_table for model in release.models}
        assert empty == []
    assert [table for table, rows in tables_in(release.archive).items() if not rows] == []


def test_the_data_folder_is_upgraded_whole(released_installation, settings):
    release = released_installation
    upgrades.migrate()
    assert_nothing_is_lost(release, release.database, CHANGED_BY_MIGRATIONS)
    tale = assert_it_works(release)

    settings.LLM_REPLIES_ONLY = True  # The jobs that wait must not ask the fixture's model.
    upload = f"/imports/{release.facts['upload']}"
    tale.api.post(f"{upload}/start", status=200)
    jobs.sweep(everything=True)
    jobs.run_queued()
    assert tale.api.get(upload)["state"] == "done"
    assert "Mira: The ferry leaves at dawn." in tale.recall("erik", "ferry")
    assert list(Job.objects.exclude(error="")) == []


def test_rights_jobs_and_imports_follow_their_models_into_other_apps(
    released_installation, settings
):
    release, settings.LLM_REPLIES_ONLY = released_installation, True
    permissions = release.registry.get_model("auth.Permission").objects
    granted = permissions.filter(codename__in=["view_quest", "view_sitting", "view_receipt"])
    release.registry.get_model("auth.Group").objects.get(name="Curators").permissions.add(*granted)
    line = release.registry.get_model("worlds.Turn").objects.get(
        body="Seven.", simulation__slug="main"
    )
    release.registry.get_model("core.Job").objects.create(
        task="worldream.tasks.save_idle_chat",
        subject=f"{line.scene_id}:{line.witnesses.get(slug='mira').pk.hex}",
        reissue_at=timezone.now(),
    )
    upgrades.migrate()

    tale = assert_it_works(release)
    rights = [
        "characters.view_quest",
        "chats.view_conversationsource",
        "core.view_idempotencyrecord",
    ]
    assert Group.objects.get(name="Curators").user_set.get().has_perms(rights)

    def saved_lines():
        return [m["content"] for c in Conversation.objects.all() for m in c.messages]

    assert "Seven." not in saved_lines()
    jobs.sweep()
    jobs.run_queued()
    assert "Seven." in saved_lines()

    imported = tale.world.main.atoms.filter(pk__in=Provenance.objects.values("atom"))
    assert imported.exists()
    tale.api.post(f"/imports/{Import.objects.get(state='done').pk}/undo", status=200)
    jobs.run_queued()
    assert Import.objects.filter(state="undone").count() == 1
    assert not imported.exists()
    assert list(Job.objects.exclude(error="")) == []


def assert_the_chat_goes_on(tale, model):
    """Its stored lines are recognised, and one that is deleted now does not come back."""
    chat, lines = Chatting(tale, model), [">My sister keeps bees.", "How many hives?", ">Seven."]
    chat.client = official_client(Api(tale.api.user))
    tale.api.delete(f"/entries/{chat.turns.get(body='Seven.').pk}")
    assert "Seven" not in chat.send(*lines, "That is a lot.", ">It is.")
    assert chat.kept[1:] == ["My sister keeps bees.", "How many hives?", "That is a lot.", "It is."]


def test_the_backup_is_restored_whole(release, request):
    restore.restore(release.backup, replace=False)
    assert_nothing_is_lost(release, release.backup, CHANGED_BY_RESTORE)
    assert_the_chat_goes_on(assert_it_works(release), request.getfixturevalue("model"))


def tables_in(archive):
    with zipfile.ZipFile(archive) as packed:
        return {
            name.removeprefix("tables/").removesuffix(".jsonl"): [
                json.loads(line) for line in packed.read(name).splitlines()
            ]
            for name in packed.namelist()
            if name.startswith("tables/")
        }


def test_the_archive_is_imported_whole(release, api, request):
    assert bring(api, release.archive.read_bytes())["state"] == "done"
    tale = tale_of(api, "vale")
    current = tables_in(BytesIO(download(api, f"/worlds/{tale.id}/archive")))
    for label, rows in tables_in(release.archive).items():
        model = release.registry.get_model(label)
        columns = [
            field.name
            for field in model._meta.concrete_fields
            if field.name in rows[0]
            and not is_renumbered(field)
            and f"{model._meta.db_table}.{field.column}" not in CHANGED_BY_MIGRATIONS
        ]
        now = counted(
            current[NAMES[current_model(model)]], [RENAMED_FIELDS.get(c, c) for c in columns]
        )
        assert not counted(rows, columns) - now, label
    assert list(invariants.breaches()) == []
    assert SECRET in tale.recall("erik", "silver key")
    assert_the_chat_goes_on(tale, request.getfixturevalue("model"))


def is_renumbered(field):
    """An import keeps UUIDs, but the database gives out new numbers."""
    return isinstance(field.target_field if field.is_relation else field, AutoField)


def counted(rows, columns):
    return Counter(json.dumps([row[name] for name in columns], sort_keys=True) for row in rows)
