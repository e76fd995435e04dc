from unittest.mock import Mock

import pytest

from analysis import contradictions
from tests.tale import citing

HONEST = {
    "observer": "mira",
    "subject": "@erik",
    "category": "personality",
    "statement": "He is honest.",
}


def scene(tale, text="Erik returned the purse."):
    entry = tale.write(text, "mira")
    return entry, entry["memories"]


def test_the_valid_ones_are_committed_and_the_rest_say_why_not(tale):
    entry, seen = scene(tale)
    _later, unseen = scene(tale)
    asked = {
        None: HONEST | citing(seen),
        "observer_is_subject": HONEST | {"subject": "mira"},
        "observer_not_in_simulation": HONEST | {"observer": "nobody"},
        "subject_not_visible": HONEST | {"subject": "nothing"},
        "evidence_not_remembered": HONEST | {"observer": "ash"} | citing(seen),
        "evidence_from_later_turn": HONEST | citing(unseen),
        "observer_absent": HONEST | {"observer": "ash"},
        "author_only": HONEST | {"confidence": 1},
        "unknown_claim": {"action": "retract", "claim_id": entry["id"]},
        "unknown_stance": HONEST | {"stance": "knows"},
        "empty_statement": {"observer": "mira", "subject": "erik", "category": "other"},
        "invalid": "nonsense",
    }
    outcomes = tale.propose(entry, *asked.values())
    assert [outcome["code"] for outcome in outcomes] == list(asked)
    assert [outcome["state"] for outcome in outcomes] == ["committed"] + ["refused"] * (
        len(asked) - 1
    )
    assert all(outcome["detail"] for outcome in outcomes[1:])
    [claim] = tale.claims("mira")
    assert (claim["id"], claim["confidence"], tale.claims("ash")) == (
        outcomes[0]["claim_id"],
        0.65,
        [],
    )
    assert [(a["turn_id"], a["cause"]) for a in tale.audits(claim)] == [(entry["id"], "proposal")]


def test_confidence_moves_one_step_and_only_on_evidence_not_cited_before(tale):
    seen = [scene(tale)[1][0] for _ in range(4)]
    entry, confidences = tale.entries()[-1], []
    for pro, con in [
        (seen[:1], []),
        (seen[:1], []),
        (seen[1:3], []),
        ([], seen[1:2]),
        ([], seen[3:]),
        ([], []),
    ]:
        tale.propose(entry, HONEST | citing(pro, con))
        confidences.append(tale.claims("mira")[0]["confidence"])
    assert confidences == [0.65, 0.65, 0.75, 0.75, 0.65, 0.65]


def test_evidence_that_was_dropped_does_not_count_twice(tale):
    entry, seen = scene(tale)
    claim = tale.believe("mira", "He is honest.", category="personality", pro=seen, confidence=0.95)
    tale.api.patch(f"/claims/{claim['id']}", {"version": 1, "supporting_memory_ids": []})
    tale.propose(entry, HONEST | citing(seen))
    assert tale.claim(claim)["confidence"] == 0.95
    later, more = scene(tale)
    tale.propose(later, HONEST | citing(more))
    assert tale.claim(claim)["confidence"] == 1


@pytest.mark.parametrize(
    ("change", "with_evidence", "code", "expected"),
    [
        ({"stance": "suspects"}, True, None, ("suspects", True)),
        ({"stance": "suspects"}, False, "no_new_evidence", ("believes", True)),
        ({"stance": "denies"}, True, "opposite_stance", ("believes", True)),
        ({"version": 7}, True, "stale_version", ("believes", True)),
        ({"action": "retract"}, False, None, ("believes", False)),
    ],
)
def test_revising_and_retracting(tale, change, with_evidence, code, expected):
    claim, (entry, seen) = tale.believe("mira", "He is honest."), scene(tale)
    [outcome] = tale.propose(
        entry, {"claim_id": claim["id"], **change, **citing(seen * with_evidence)}
    )
    assert (outcome["code"], (tale.claim(claim)["stance"], tale.claim(claim)["active"])) == (
        code,
        expected,
    )


def test_a_world_can_hold_proposals_for_review(tale):
    tale.api.patch("/worlds/vale", {"review_proposals": True})
    (entry, seen), (other, lost), (changed, _) = scene(tale), scene(tale), scene(tale)
    good, unwanted, bad = tale.propose(
        entry, HONEST | citing(seen), HONEST | {"statement": "No."}, HONEST | {"subject": "mira"}
    )
    [stale] = tale.propose(other, HONEST | {"statement": "He is rich."} | citing(lost))
    [retconned] = tale.propose(changed, HONEST | {"statement": "He is tall."})
    assert (good["state"], bad["state"], tale.claims("mira", "active=all")) == (
        "held",
        "refused",
        [],
    )
    tale.forget("mira", lost[0])
    tale.api.patch(f"/entries/{changed['id']}", {"body": "Something else."})
    assert len(tale.api.get("/worlds/vale/proposals")["results"]) == 3

    def review(proposal, approve, status=200):
        return tale.api.post(f"/proposals/{proposal['id']}/review", {"approve": approve}, status)

    assert [
        review(good, True)["state"],
        review(unwanted, False)["state"],
        review(stale, True)["code"],
    ] == [
        "committed",
        "rejected",
        "evidence_not_remembered",
    ]
    assert (
        review(good, True, 409)["code"]
        == review(retconned, True, 409)["code"]
        == "already_reviewed"
    )
    [claim] = tale.claims("mira")
    assert tale.audits(claim)[0]["turn_id"] == entry["id"]


def test_a_proposal_cannot_reverse_a_belief_by_its_wording_or_name_a_stranger(tale):
    claim, (entry, seen) = tale.believe("mira", "He is honest."), scene(tale)
    revision = {"claim_id": claim["id"], **citing(seen)}
    outcomes = tale.propose(
        entry, revision | {"statement": "He is not honest."}, revision | {"observer": "nobody"}
    )
    assert [outcome["code"] for outcome in outcomes] == [
        "opposite_stance",
        "observer_not_in_simulation",
    ]
    assert tale.claim(claim) == claim


def test_a_held_proposal_does_not_outlast_a_retcon_of_its_evidence(tale):
    tale.api.patch("/worlds/vale", {"review_proposals": True})
    (earlier, seen), (entry, _) = scene(tale), scene(tale)
    tale.propose(entry, HONEST | citing(seen))
    tale.api.patch(f"/entries/{earlier['id']}", {"body": "Ash bought a sapphire."})
    assert [p["code"] for p in tale.api.get("/worlds/vale/proposals?state=refused")["results"]] == [
        "evidence_changed"
    ]


def test_a_claim_is_read_once_however_many_siblings_it_has(tale, monkeypatch):
    entry, _seen = scene(tale)
    monkeypatch.setattr(
        contradictions, "parse_belief", reader := Mock(wraps=contradictions.parse_belief)
    )
    tale.propose(entry, *(HONEST | {"statement": f"He owes {n} crowns."} for n in range(20)))
    assert (len(tale.claims("mira")), reader.call_count) == (20, 20)


def test_evidence_against_a_claim_that_was_given_up_does_not_revive_it(tale):
    claim, (entry, seen) = tale.believe("mira", "He is a thief."), scene(tale)
    tale.api.delete(f"/claims/{claim['id']}")
    outcomes = tale.propose(
        entry, *({"claim_id": claim["id"], **citing(*sides)} for sides in [([], seen), (seen, [])])
    )
    assert [outcome["code"] for outcome in outcomes] == ["no_new_evidence", None]
