import atexit
import gc
import os
import shutil
import sqlite3
import tempfile

from django.db.backends.signals import connection_created
from django.dispatch import receiver

gc.set_threshold(50_000, 20, 20)  # by default, it looks for cycles many times in each request

os.environ["WORLDREAM_DATA_DIR"] = tempfile.mkdtemp(prefix="worldream-tests-")
atexit.register(shutil.rmtree, os.environ["WORLDREAM_DATA_DIR"], ignore_errors=True)
os.environ["WORLDREAM_EMBEDDER"] = "none"
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ.pop("CELERY_BROKER_URL", None)
os.environ.pop("WORLDREAM_LLM_URL", None)
os.environ.pop("WORLDREAM_OPEN_REGISTRATION", None)

from worldream.settings import *  # noqa: F403
from worldream.settings import DATA_DIR, DATABASES

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test's client would list all static files first
DATABASES["default"]["CONN_MAX_AGE"] = 0
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, as in production: threads then get real connections and real locks.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
    DATABASES["default"]["OPTIONS"]["cached_statements"] = 2000  # tests repeat far more than 128
else:
    DATABASES["default"]["OPTIONS"]["options"] = "-c synchronous_commit=off -c jit=off"


@receiver(connection_created)
def use_stock_limits(connection, **kwargs):
    """Some builds of SQLite allow more than the stock one, which would hide a failure."""
    if connection.vendor == "sqlite":
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32_766)
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_EXPR_DEPTH, 1_000)
