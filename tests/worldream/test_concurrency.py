from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.api import Api


@pytest.mark.django_db(transaction=True)
def test_concurrent_writers_lose_nothing_while_time_passes(tale):
    tale.write("It begins.", "mira")
    clients = [Api(tale.api.user) for _ in range(6)]

    def work(number):
        try:
            for day in range(10, 15):
                entry = {
                    "body": f"{number}/{day}",
                    "witnesses": ["mira"],
                    "timestamp": f"1203-05-{day}",
                }
                clients[number].post(tale.at("saga", "/entries"), entry)
                clients[number].post(tale.at("mira", "/memories/process"), {"force": True}, 200)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(work, range(len(clients))))
    assert [entry["sequence"] for entry in tale.entries()] == list(range(1, 32))
    assert len(tale.held("mira") + tale.archive("mira")) == 31
    assert {m.transitions.count() for m in tale.node("mira").remembrances.all()} == {0, 1}
