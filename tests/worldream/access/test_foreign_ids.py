"""An id in a request's body never reaches into another world, even one of the same user."""

import json
import re
from uuid import uuid4

import pytest
from django.db import transaction

from analysis.passing_time import TimeStep
from stories.entries import write_entries
from tests.api import inlined, schema
from tests.database import everything
from tests.tale import Tale
from worlds.turns import Draft

CLAIM = {"subject": "ash", "category": "other", "statement": "He sings", "stance": "believes"}
PROPOSAL = {"action": "revise", "observer": "mira", "subject": "erik", "stance": "doubts"}
SIDES = ("supporting_memory_ids", "contradicting_memory_ids")
# By method, route and field: a body in which $memory, $claim or $step stands for the id.
BODIES = {
    **{("PATCH", "/claims/{claim_id}", s): {"version": 1, s: ["$memory"]} for s in SIDES},
    **{("POST", "/nodes/{slug}/claims", s): CLAIM | {s: ["$memory"]} for s in SIDES},
    **{
        ("POST", "/entries/{entry_id}/proposals", f"proposals.{s}"): {
            "proposals": [CLAIM | {"observer": "mira", s: ["$memory"]}]
        }
        for s in SIDES
    },
    ("POST", "/entries/{entry_id}/proposals", "proposals.claim_id"): {
        "proposals": [PROPOSAL | {"claim_id": "$claim"}]
    },
    ("POST", "/claims/{claim_id}/merge", "claim_ids"): {"claim_ids": ["$claim"]},
    ("POST", "/entries/{entry_id}/continuity", "memory_id"): {
        "action": "dismiss",
        "memory_id": "$memory",
    },
    ("POST", "/nodes/{slug}/entries", "retells"): {
        "body": "A heron.",
        "speaker": "mira",
        "witnesses": ["ash"],
        "retells": "$memory",
    },
    ("POST", "/nodes/{slug}/memories", "linked_memories"): {
        "content": "A comet.",
        "linked_memories": ["$memory"],
    },
    ("POST", "/worlds/{slug}/plot-secrets", "memory_id"): {"memory_id": "$memory"},
    ("POST", "/worlds/{slug}/clock/take-back", "entry_id"): {"entry_id": "$step"},
    ("PUT", "/nodes/{slug}/memories/{memory_id}", "linked_memories"): {
        "linked_memories": ["$memory"]
    },
}


def id_fields(shape, path=()):
    if shape.get("format") == "uuid":
        yield ".".join(path)
    for name, inner in shape.get("properties", {}).items():
        yield from id_fields(inner, (*path, name))
    alternatives = (inner for key in ("oneOf", "anyOf", "allOf") for inner in shape.get(key, []))
    for inner in [*alternatives, *([shape["items"]] if "items" in shape else [])]:
        yield from id_fields(inner, path)


def test_every_id_in_any_body_is_tried():
    assert set(BODIES) == {
        (method.upper(), path.removeprefix("/api"), field)
        for path, operations in schema()["paths"].items()
        for method, operation in operations.items()
        if (body := operation.get("requestBody", {}).get("content", {}).get("application/json"))
        for field in id_fields(inlined(body["schema"]))
    }


def things_in(tale):
    memory = tale.write("A heron flew over the mill.", "mira")["memories"][0]
    later = Draft(body="Later.", passes=TimeStep(1, "hour"), is_tentative=True)
    [step] = write_entries(
        simulation=tale.world.main, story=tale.node("saga"), drafts=[later]
    ).turns
    return {
        "memory": memory["id"],
        "claim": tale.believe("mira", "He is kind")["id"],
        "step": str(step.pk),
    }


def test_a_foreign_id_is_answered_like_one_that_never_existed(tale, stranger):
    own, unknown = things_in(tale), {name: str(uuid4()) for name in ("memory", "claim", "step")}
    foreign = [things_in(other) for other in (Tale(tale.api, "moor"), stranger)]
    entry = tale.write("It rained.", "mira", speaker="erik")
    places = {
        "entry_id": entry["id"],
        "memory_id": entry["memories"][0]["id"],
        "claim_id": tale.believe("mira", "He is gentle")["id"],
    }
    before = everything()

    def answer(method, route, body, ids):
        slug = tale.id if "worlds" in route else "saga" if route.endswith("entries") else "mira"
        path = route.format(slug=slug, **places)
        text = re.sub(r"\$(\w+)", lambda found: ids[found[1]], json.dumps(body))
        response = tale.api.send(method, f"{path}?world={tale.id}", text.encode())
        return response.status_code, re.sub("|".join(ids.values()), "ID", response.text)

    for (method, route, _field), body in BODIES.items():
        refusal = answer(method, route, body, unknown)
        assert [answer(method, route, body, ids) for ids in foreign] == [refusal] * 2, route
        with transaction.atomic():
            assert answer(method, route, body, own) != refusal, route
            transaction.set_rollback(True)
    assert everything() == before


@pytest.mark.parametrize("field", ["speaker", "witnesses", "location"])
def test_a_node_of_another_world_cannot_be_named(tale, stranger, field):
    theirs = stranger.add("place" if field == "location" else "character", "Spy")
    for name in (theirs["id"], "@spy", "Spy"):
        given = {"body": "Hi.", field: [name] if field == "witnesses" else name}
        tale.api.post(tale.at("saga", "/entries"), given, 400)
    assert tale.entries() == []


def test_a_strangers_world_cannot_be_named(tale, stranger):
    tale.api.post("/nodes", {"world": stranger.id, "kind": "place", "title": "Inn"}, 404)
    tale.api.post("/memory-atoms", {"world": stranger.id, "summary": "A comet."}, 404)
    sign_in = {"username": "owner", "password": "a-long-password", "world": stranger.id}
    tale.api.post("/tokens", sign_in, 404)
