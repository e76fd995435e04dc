"""Witnesses are written and aged by sets. Each must end as if they had been the only witness."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memories.models import Remembrance
from tests.tale import Tale

CAST = ("Mira", "Erik", "Ash", "Oda", "Finn", "Bram", "Yara")
LINES = [
    ("Erik broke the lamp. Nobody knew why. It had hung in the hall for years.", 4),
    ("The mill burned down while Ash slept. The smoke lay on the valley for days.", 8),
    ("It rained.", 1),
]
OWN = {"id", "simulation_id", "character_id", "atom_id", "turn_id", "created_at", "revision"}


def played(api, slug, witnesses):
    tale = Tale(api, slug, cast=CAST)
    tale.traits("oda", memory_quality="poor")
    tale.traits("finn", selective_memory=["lamp"])
    for body, importance in LINES:
        tale.write(body, *witnesses, importance=importance)
    if "bram" in witnesses:
        [rain] = [each for each in tale.held("bram") if each["content"] == "It rained."]
        tale.revise("bram", rain, importance=7)
    tale.move_clock("2100-01-01")
    return tale


def histories(tale, who):
    rows = Remembrance.objects.filter(character=tale.node(who)).order_by("sequence")
    steps = ("kind", "story_time", "sequence", "from_tier", "from_state", "before", "after")
    return [
        (
            {name: value for name, value in row.items() if name not in OWN},
            list(memory.transitions.values(*steps, "disposition__memory_quality")),
        )
        for memory, row in zip(rows, rows.values(), strict=True)
    ]


def test_each_of_many_witnesses_ends_as_if_alone(api):
    names = [name.lower() for name in CAST]
    together = played(api, "all", names)
    for who in names:
        assert histories(together, who) == histories(played(api, f"only-{who}", [who]), who)
    assert len({str(histories(together, who)) for who in names}) == len(names) - 1


@pytest.mark.one_database
def test_a_jump_takes_no_more_queries_for_more_beliefs(api):
    counts = []
    for size in (2, 12):
        tale = Tale(api, f"vale-{size}")
        claims = []
        for number in range(size):
            memory = tale.remember("mira", f"Erik lost key {number}.", importance=1)
            claims.append(tale.believe("mira", f"Erik owes {number} coins", pro=[memory]))
        with CaptureQueriesContext(connection) as queries:
            tale.move_clock("2100-01-01")
        counts.append(len(queries))
        assert all(tale.claim(claim)["unsupported"] for claim in claims)
    assert counts[0] == counts[1]
