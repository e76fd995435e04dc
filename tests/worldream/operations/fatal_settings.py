"""The real settings, and a way to be killed at a chosen statement. See `Installation.die_at`."""

import json
import os
import signal

from django.db import transaction
from django.db.backends.signals import connection_created

from worldream.settings import *  # noqa: F403
from worldream.settings import DATA_DIR

ORDER = DATA_DIR / "die-at.json"


def die():
    ORDER.unlink()
    os.killpg(0, signal.SIGKILL)


def watch(execute, sql, params, many, context):
    result = execute(sql, params, many, context)
    if not sql.startswith("SELECT") and ORDER.exists():
        order = json.loads(ORDER.read_text())
        if sql.startswith(order["sql"]):
            if order["skip"]:
                ORDER.write_text(json.dumps(order | {"skip": order["skip"] - 1}))
            elif order["after_commit"]:
                transaction.on_commit(die)
            else:
                die()
    return result


def attach(connection, **kwargs):
    if watch not in connection.execute_wrappers:
        connection.execute_wrappers.append(watch)


connection_created.connect(attach)
