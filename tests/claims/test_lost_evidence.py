import pytest

from tests.claims.test_claims import changes
from tests.memories.test_curation import tables_holding
from tests.tale import citing

LOSSES = {
    "forgotten": lambda tale, entry, memory: tale.forget("mira", memory),
    "forgotten by time": lambda tale, entry, memory: tale.move_clock("1210-01-01"),
    "erased": lambda tale, entry, memory: tale.api.delete(f"/memory-atoms/{memory['id']}"),
    "reassigned": lambda tale, entry, memory: tale.api.put(
        f"/memory-atoms/{memory['id']}/characters", {"characters": ["ash"]}
    ),
    "retconned text": lambda tale, entry, memory: tale.api.patch(
        f"/entries/{entry['id']}", {"body": "A sapphire."}
    ),
    "retconned witness": lambda tale, entry, memory: tale.api.patch(
        f"/entries/{entry['id']}", {"witnesses": ["ash"]}
    ),
    "retconned away": lambda tale, entry, memory: tale.api.delete(f"/entries/{entry['id']}"),
    "retconned story": lambda tale, entry, memory: tale.api.delete(tale.at("saga")),
    "reworded by hand": lambda tale, entry, memory: tale.revise(
        "mira", memory, content="A sapphire."
    ),
    "retconned memory": lambda tale, entry, memory: tale.api.patch(
        f"/memory-atoms/{memory['id']}", {"summary": "A sapphire."}
    ),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_lost_evidence_leaves_the_claim_which_stays_unsupported(tale, loss):
    entry = tale.write("A ruby.", "mira")
    [memory], kept = entry["memories"], tale.remember("mira", "Another thing.", pinned=True)
    sole, backed = (
        tale.believe("mira", text, pro=pro)
        for text, pro in [("He is rich.", [memory]), ("He is a thief.", [memory, kept])]
    )
    LOSSES[loss](tale, entry, memory)
    assert [
        (c["active"], c["unsupported"], c["supporting_memory_ids"])
        for c in map(tale.claim, (sole, backed))
    ] == [
        (True, True, []),
        (True, False, [kept["id"]]),
    ]
    assert changes(tale, sole) == [(1, "create"), (2, "evidence_removed")]
    last = tale.audits(sole)[-1]
    assert (last["cause"], last["evidence_memory_ids"]) == (loss.split()[0], [memory["id"]])
    assert last["author"] == (None if loss == "forgotten by time" else "owner")
    assert tale.recall("mira", "ruby") == []


def test_evidence_outlasts_what_does_not_change_it(tale):
    entry = tale.write("Erik swore on a ruby", "mira")
    claim = tale.believe("mira", "He is rich.", pro=entry["memories"])
    tale.api.patch(
        f"/entries/{entry['id']}", {"body": "Erik swore on a ruby.", "witnesses": ["mira", "ash"]}
    )
    tale.api.post(tale.at("saga", "/reread"), status=204)
    tale.move_clock("1203-06-01")
    assert tale.claim(claim) == claim


def test_time_takes_evidence_when_it_fell_due_and_names_the_turn_that_passed_it(tale):
    claim = tale.believe(
        "mira", "He is rich.", pro=tale.write("Hello.", "mira", importance=1)["memories"]
    )
    later = tale.write("Later.", timestamp="1204-01-01")
    last = tale.audits(claim)[-1]
    assert (last["timestamp"], last["turn_id"]) == ("1203-05-10T12:00:00Z", later["id"])


def test_an_erased_word_is_nowhere_though_a_belief_rested_on_it(tale):
    entry = tale.write("Erik likes zorblatt.", "mira")
    tale.write("Erik hates zorblatt.", "erik")
    claim = tale.believe("mira", "He has odd tastes.", pro=entry["memories"])
    for each in tale.entries():
        tale.api.delete(f"/memory-atoms/{each['memories'][0]['id']}?with_entry=true")
    assert list(tables_holding("zorblatt")) == []
    assert tale.claim(claim)["unsupported"]


@pytest.mark.parametrize(
    "route", ["/memory-atoms/{memory}?with_beliefs=true", "/claims/{claim}?erase=true"]
)
def test_a_belief_that_quotes_the_word_can_be_erased_too(tale, route):
    memory, entry = tale.remember("mira", "A zorblatt!"), tale.write("Hm.", "mira")
    asked = {
        "observer": "mira",
        "subject": "erik",
        "category": "other",
        "statement": "He has a zorblatt.",
    }
    [outcome] = tale.propose(entry, asked | citing([memory]))
    other = tale.believe("mira", "He is tall.")
    tale.api.delete(route.format(memory=memory["id"], claim=outcome["claim_id"]))
    tale.api.send("DELETE", f"/memory-atoms/{memory['id']}")
    assert (list(tables_holding("zorblatt")), tale.claims("mira")) == ([], [other])


def test_the_context_marks_a_belief_that_has_lost_its_grounds(tale):
    memory = tale.remember("mira", "A thing.")
    tale.believe("mira", "He is rich.", pro=[memory])
    tale.believe("mira", "He is tall.")
    tale.forget("mira", memory)
    text = tale.context("mira", "Erik")["text"]
    assert ("He is rich. [can no longer say why]" in text, "He is tall.\n" in text) == (True, True)
