"""Time the curators' admin with many claims. They are inserted directly, which saves an hour."""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.server import set_up_django
from benchmarks.systems import timed

OBSERVERS, SUBJECTS, RUNS = 50, 200, 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 100_000])
    sizes = parser.parse_args().sizes
    with tempfile.TemporaryDirectory() as folder:
        set_up_django(folder, WORLDREAM_EMBEDDER="none")
        _measure(sizes)


def _measure(sizes: list[int]) -> None:
    from django.contrib.auth.models import Group
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from claims.models import Claim
    from core import accounts
    from worlds.services import nodes, worlds

    curator = accounts.create_user(username="curator")
    curator.groups.add(Group.objects.get(name="Curators"))
    world = worlds.create_world(owner=curator, title="Big")
    run, categories = world.main, Claim.Category.values
    create = partial(nodes.create_node, world=world)
    cast = [create(kind="character", title=f"C{n}") for n in range(OBSERVERS)]
    things = [create(kind="object", title=f"T{n}") for n in range(SUBJECTS)]
    client = Client(headers={"Host": "localhost"})
    client.force_login(curator, "django.contrib.auth.backends.ModelBackend")
    for size in sizes:
        Claim.objects.bulk_create(
            Claim(
                simulation=run,
                observer=cast[n % OBSERVERS],
                subject=things[n // OBSERVERS % SUBJECTS],
                category=categories[n % len(categories)],
                statement=f"It weighs {n} pounds.",
                normalized_statement=f"it weighs {n} pounds",
                fingerprint=str(n),
                words_digest=str(n),
                stance="believes",
                confidence=0.65,
                version=1,
            )
            for n in range(Claim.objects.count(), size)
        )
        pages = {
            "list": "",
            "search": "?q=777",
            "observer": f"?observer={cast[7].pk}",
            "in conflict": "?in_conflict=1",
            "one claim": f"{Claim.objects.all()[0].pk}/change/",
        }
        for name, address in pages.items():
            with CaptureQueriesContext(connection) as queries:
                milliseconds = _median(client.get, f"/admin/claims/claim/{address}")
            print(f"{size:>7} {name:<12}{milliseconds:5.0f} ms {len(queries) // RUNS:3} queries")


def _median(fetch: Callable[[str], Any], address: str) -> float:
    times = []
    for _ in range(RUNS):
        response, seconds = timed(partial(fetch, address))
        if response.status_code != 200:
            raise RuntimeError(f"{address} answered {response.status_code}")
        times.append(1000 * seconds)
    return statistics.median(times)


if __name__ == "__main__":
    main()
