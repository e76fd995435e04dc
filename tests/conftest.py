import gc
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.contrib.auth.models import Group
from django.core.cache import cache
from django.db import connection
from django.test import Client
from django.utils import translation
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from analysis.encoders.catalogue import ENGLISH
from analysis.meaning.rating import Rating
from core import accounts, embedder
from memories import ratings
from tests.api import Api
from tests.model_server import KEY, scripted_server
from tests.tale import Stencil, Tale

PASSWORD = "a-long-password"
SLIGHT = Rating(importance=3, emotional_weight=2)
SHARED = Path(__file__).resolve().parents[2] / "shared"

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        needs = {"db", "transactional_db", "new_postgresql"}.intersection(item.fixturenames)
        if "chromium" in item.fixturenames or not (needs or item.get_closest_marker("django_db")):
            item.add_marker("one_database")


def pytest_collection_finish():
    # Modules and tests stay to the end, so the collector need not walk them again and again.
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _fresh_process():
    cache.clear()
    translation.deactivate()  # a request leaves its language on


@pytest.fixture(autouse=True)
def rated(monkeypatch, settings):
    """Stands in for the rating model while models are off. A test may add what it would say."""
    given, by_model = {}, ratings.at_hand

    def at_hand(text, language):
        if settings.EMBEDDER != "none":
            return by_model(text, language)
        return given.get(text, given.get(None, SLIGHT))

    monkeypatch.setattr(ratings, "at_hand", at_hand)
    return given


@pytest.fixture
def owner(db):
    return accounts.create_user(username="owner", password=PASSWORD)


@pytest.fixture
def api(owner):
    return Api(owner)


@Stencil
def strangers_tale(api):
    theirs = Tale(api)
    theirs.write("The stranger's key lies in the xylophone.", "mira", "erik", "ash")
    return theirs


empty_tale = Stencil(Tale)


@pytest.fixture
def stranger(db):
    """Has a world with the same slugs as the owner's, and something in it that could leak."""
    return strangers_tale(Api(accounts.create_user(username="stranger", password=PASSWORD)))


@pytest.fixture
def tale(api, stranger):
    return empty_tale(api)


@pytest.fixture
def member(tale):
    def join(role):
        user = accounts.create_user(username=role, password=PASSWORD)
        tale.api.put(f"/worlds/{tale.slug}/members/{role}", {"role": role})
        return Api(user)

    return join


def logged_in(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def pages(owner):
    return logged_in(owner)


@pytest.fixture
def real_embedder(settings):
    settings.EMBEDDER = ENGLISH.name
    return loaded(embedder.current())


@pytest.fixture
def reader(real_embedder):
    return embedder.reading_model()


@pytest.fixture
def all_models(real_embedder):
    needed(embedder.entailment_model(wait=True), "The entailment model could not be had.")


@pytest.fixture
def multilingual(real_embedder):
    return loaded(embedder.current("de"))


def loaded(engine):
    """Offline, a test of a local model is skipped. In CI it fails, as the model may be broken."""
    needed(engine.load(download=True), f"{engine.name} could not be downloaded or loaded.")
    return engine


@pytest.fixture
def model(settings):
    with scripted_server() as server:
        settings.LLM_URL, settings.LLM_MODEL, settings.LLM_KEY = server.url, "tiny", KEY
        yield server


@pytest.fixture
def migrated_folder(db, tmp_path):
    """A data folder with the empty test database in it, which spares a command the migrations."""
    (folder := tmp_path / "migrated").mkdir()
    if connection.vendor == "sqlite":
        with (
            closing(sqlite3.connect(connection.settings_dict["NAME"])) as source,
            closing(sqlite3.connect(folder / "worldream.sqlite3")) as target,
        ):
            source.backup(target)
    return str(folder)


def needed(program, advice):
    """Its absence skips a test, except in CI."""
    return program or (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)


def shared_file(name):
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is public data that the project does not ship.")
    return SHARED / name


@pytest.fixture
def curator(member):
    user = member("viewer").user
    user.groups.add(Group.objects.get(name="Curators"))
    user.refresh_from_db()
    return user
