"""Measures the continuity check on secrets that an outsider gives away in other words."""

from collections.abc import Sequence
from uuid import uuid4

from benchmarks.reading.chats import Server

AT_ONCE = 10  # A world has so many secrets.


def giveaways_warned_of(
    server: Server, cases: Sequence[str], *, has_met: bool = False
) -> tuple[int, int]:
    """Return how many giveaways get a warning, and how many innocent lines in similar words.

    The outsider says the two kinds in forks of their own, so that neither explains the other.
    Unless he `has_met` her, he has never heard of the one whose secrets they are.
    """
    caught = false = 0
    for start in range(0, len(cases), AT_ONCE):
        rows = (case.split(" | ") for case in cases[start : start + AT_ONCE])
        secrets, giveaways, lookalikes = zip(*rows, strict=True)
        world = _world_with(server, secrets, has_met)
        caught += _warnings_on(server, world, "giveaways", giveaways)
        false += _warnings_on(server, world, "lookalikes", lookalikes)
    return caught, false


def _world_with(server: Server, secrets: Sequence[str], has_met: bool) -> str:
    world = f"w{uuid4().hex[:12]}"
    server.call("POST", "/api/worlds", {"slug": world, "title": "Secrets"})
    for kind, title in [("story", "Saga"), *(("character", n) for n in ("Oda", "Mira", "Finn"))]:
        server.call("POST", "/api/nodes", {"world": world, "kind": kind, "title": title})
    entries = [
        {"body": text.removeprefix("Oda: "), "witnesses": ["oda", "mira"]}
        | ({"speaker": "oda"} if text.startswith("Oda: ") else {})
        for text in secrets
    ]
    greeting = {"body": "Good morning.", "speaker": "oda", "witnesses": ["finn"]}
    server.call("POST", f"/api/nodes/saga/entries?world={world}", [greeting] * has_met + entries)
    server.wait_for_jobs()
    return world


def _warnings_on(server: Server, world: str, fork: str, lines: Sequence[str]) -> int:
    server.call("POST", f"/api/worlds/{world}/simulations", {"slug": fork, "fork_of": "main"})
    entries = [{"body": line, "speaker": "finn", "witnesses": ["mira"]} for line in lines]
    server.call("POST", f"/api/nodes/saga/entries?world={world}&simulation={fork}", entries)
    server.wait_for_jobs()
    route = f"/api/nodes/saga/continuity?world={world}&simulation={fork}"
    return len(server.call("GET", route)["results"])
