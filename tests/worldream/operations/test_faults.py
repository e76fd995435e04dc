"""Processes are killed for real, each in the middle of a transaction or just after one."""

import json
import signal

import psycopg
import pytest
from celery import Celery

from tests.tale import START, Tale
from tests.worldream.operations.conftest import Broker, Installation, kill, until

LINES = [f"Gull number {number} landed on the quay." for number in range(30)]
BATCH = [{"body": line, "witnesses": ["mira", "erik"], "timestamp": START} for line in LINES]
MESSAGES = 510  # more than an import writes in one transaction
CHAT = "\n".join(
    json.dumps({"name": "Oda", "is_user": False, "mes": f"Tide {number}."})
    for number in range(MESSAGES)
).encode()
TURNS, MEMORIES = 'INSERT INTO "worlds_turn" ', 'INSERT INTO "memories_remembrance"'
STEPS = 'INSERT INTO "transfer_importstep"'
SECOND_BATCH = 5  # Before it come the world, cast and story, and a batch's entries and lines.
TRANSITIONS = 'INSERT INTO "memories_transition"'


def imported(api, world):
    [story] = api.get(f"/nodes?world={world}&kind=story")["results"]
    entries = api.get(f"/nodes/{story['slug']}/entries?world={world}&limit=1000")["results"]
    return [entry["body"] for entry in entries]


def require_whole_chat(api, world):
    until(lambda: api.get("/imports")["results"][0]["state"] == "done")
    assert imported(api, world) == [f"Tide {number}." for number in range(MESSAGES)]


@pytest.mark.one_database
def test_a_server_that_is_killed_loses_nothing_and_doubles_nothing(installation):
    token = installation.run("token", "ada", "--create")
    server, api = installation.serve(token)
    tale = Tale(api)

    def restart():
        nonlocal server
        assert server.wait() == -signal.SIGKILL
        server, tale.api = installation.serve(token)

    def ingest():
        return tale.api.send("POST", tale.at("saga", "/entries"), BATCH, **{"Idempotency-Key": "a"})

    with installation.die_at(MEMORIES):
        ingest()
    restart()
    assert tale.entries() == []
    with installation.die_at(MEMORIES, after_commit=True):  # the answer is lost
        ingest()
    restart()
    assert ingest().headers["Idempotent-Replayed"] == "true"
    assert [entry["body"] for entry in tale.entries()] == LINES

    before = tale.held("mira"), tale.archive("mira"), tale.entries(), tale.clock
    with installation.die_at(TRANSITIONS):
        tale.move_clock("1204-05-07")
    restart()
    with installation.die_at('UPDATE "memories_memoryatom"'):
        tale.api.patch(f"/entries/{before[2][3]['id']}", {"body": "A tern."})
    restart()
    assert (tale.held("mira"), tale.archive("mira"), tale.entries(), tale.clock) == before

    with installation.die_at(STEPS, skip=SECOND_BATCH):
        tale.api.post("/imports?world=quay", CHAT)
    restart()
    require_whole_chat(tale.api, "quay")
    assert installation.run("doctor").endswith("No faults.")


@pytest.mark.one_database
def test_a_server_finishes_what_a_killed_command_was_importing(installation, tmp_path):
    (file := tmp_path / "chat.jsonl").write_bytes(CHAT)
    token = installation.run("token", "ada", "--create")
    with installation.die_at(TURNS, after_commit=True):
        installation.run("import", file, "--user", "ada", "--world", "quay", status=-signal.SIGKILL)
    require_whole_chat(installation.serve(token)[1], "quay")


def test_many_processes_on_postgresql_and_redis(new_postgresql, tmp_path, cleanup):
    (broker := Broker(cleanup)).start()
    installation = Installation(tmp_path, new_postgresql, cleanup)
    installation.env["CELERY_BROKER_URL"] = broker.url
    token = installation.run("token", "ada", "--create")
    worker = installation.start("worker", "--concurrency", "1")
    installation.start("beat")
    one, two = (installation.serve(token)[1] for _ in range(2))
    tale = Tale(one)
    tale.write("The key is in the well.", "mira")
    assert len(two.post("/nodes/mira/recall", {"query": "key"}, 200)["results"]) == 1
    one.delete(f"/entries/{tale.entries()[0]['id']}")
    assert two.post("/nodes/mira/recall", {"query": "key"}, 200)["results"] == []

    # The worker dies in an import. Then Redis does, and writes go on without it.
    with installation.die_at(STEPS, skip=SECOND_BATCH):
        one.post("/imports?world=quay", CHAT)
    assert (worker.wait(), len(imported(two, "quay"))) == (-signal.SIGKILL, 500)
    assert "No worker answers" in installation.run("doctor", status=1)
    kill(broker.process)
    two.post("/imports?world=pier", b"name,description\nOda,A ferrywoman.")
    broker.start()
    worker = installation.start("worker", "--concurrency", "2")
    one.settle()  # only beat's sweep can have announced either
    assert one.get("/nodes/oda?world=pier")["description"] == "A ferrywoman."
    require_whole_chat(one, "quay")

    # The nightly aging is delivered twice, and its worker dies halfway through.
    living = Tale(one, "moor", clock="real")
    old = [
        one.post(living.at("mira", "/memories"), {"content": line, "importance": 1})
        for line in LINES[:3]
    ]
    wind_back(new_postgresql, days=40)
    with installation.die_at(TRANSITIONS), Celery(broker=broker.url, set_as_current=False) as app:
        for _twice in range(2):
            app.send_task("memories.tasks.age_everyone", queue="worldream")
    assert worker.wait() == -signal.SIGKILL
    installation.start("worker", "--concurrency", "2")
    until(lambda: living.transitions("mira", old[0]))
    one.settle()
    assert [len(living.transitions("mira", memory)) for memory in old] == [1, 1, 1]
    assert installation.run("doctor").endswith("No faults.")


def wind_back(database, days):
    """As if the memories of the worlds with a real clock had been made so long ago."""
    with psycopg.connect(database) as connection:
        connection.execute(
            "UPDATE memories_remembrance SET learned_at = learned_at - %(by)s,"
            " due_at = due_at - %(by)s"
            " WHERE simulation_id IN (SELECT id FROM worlds_simulation WHERE clock = 'real')",
            {"by": days * 24 * 3600},
        )
