import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from memories.services import aging_runs
from tests.api import Api
from worldream.operations import invariants

WRITERS, DAYS = 16, (10, 13, 16)


@pytest.mark.django_db(transaction=True)
def test_sixteen_writers_lose_nothing_while_their_character_ages(tale):
    tale.write("It begins.", "mira")
    clients, is_over = [Api(tale.api.user) for _ in range(WRITERS + 1)], threading.Event()

    def write(number):
        for day in DAYS:
            when = {"timestamp": f"1203-05-{day}"}
            entry = {"body": f"Entry {number}/{day}", "witnesses": ["mira"]}
            clients[number].post(tale.at("saga", "/entries"), entry | when)
        clients[number].post(tale.at("mira", "/memories"), {"content": f"Memory {number}"} | when)

    def age():
        while not is_over.is_set():
            aging_runs.catch_up(simulation=tale.world.main)
            clients[-1].post(tale.at("mira", "/memories/process"), {"force": True}, 200)
            is_over.wait(0.05)

    def closing(work, *arguments):
        try:
            work(*arguments)
        finally:
            connection.close()

    with ThreadPoolExecutor(WRITERS + 1) as pool:
        aging = pool.submit(closing, age)
        try:
            list(pool.map(closing, [write] * WRITERS, range(WRITERS)))
        finally:
            is_over.set()
        aging.result()
    entries, held = 1 + WRITERS * len(DAYS), tale.node("mira").remembrances.all()
    assert [entry["sequence"] for entry in tale.entries()] == list(range(1, entries + 1))
    assert len({memory.text for memory in held}) == len(held) == entries + WRITERS
    assert {memory.transitions.count() for memory in held} == {0, 1}
    assert list(invariants.breaches()) == []
