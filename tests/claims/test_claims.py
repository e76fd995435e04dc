from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection, transaction

from claims.models import Claim
from tests.api import Api
from tests.database import everything
from tests.tale import citing
from tests.worldream.test_pages import hidden_fields


def changes(tale, claim):
    return [(audit["version"], audit["change_type"]) for audit in tale.audits(claim)]


def test_mira_the_crate_and_the_brass_key(tale):
    tale.add("object", "Crate", subtype="container")
    atom = {
        "summary": "Mira opened the locked crate with the brass key.",
        "keywords": ["crate", "key", "opened"],
        "characters": [{"character": "@mira", "salience": 0.8, "confidence": 0.95}],
    }
    memory = tale.api.post("/memory-atoms", atom)
    given = {
        "category": "state",
        "normalized_statement": "crate unlocks with brass key",
        "confidence": 0.91,
    }
    claim = tale.believe(
        "mira", "The crate can be opened with the brass key.", "@crate", pro=[memory] * 2, **given
    )
    expected = given | {
        "simulation_id": str(tale.world.main.pk),
        "observer_character_id": str(tale.node("mira").pk),
        "subject": "@crate",
        "supporting_memory_ids": [memory["id"]],
        "active": True,
        "unsupported": False,
        "version": 1,
    }
    assert {name: claim[name] for name in expected} == expected
    [audit] = tale.audits(claim)
    assert (audit["change_type"], audit["turn_id"], audit["before"]) == ("create", None, None)
    assert audit["evidence_memory_ids"] == [memory["id"]]


@pytest.mark.parametrize(
    ("stance", "confidence"),
    [
        ("believes", 0.65),
        ("suspects", 0.45),
        ("uncertain", 0.35),
        ("doubts", 0.4),
        ("denies", 0.65),
    ],
)
def test_confidence_starts_by_stance(tale, stance, confidence):
    assert tale.believe("mira", "He is tall.", stance=stance)["confidence"] == confidence


def test_each_broken_invariant_has_its_own_code_and_changes_nothing(tale, stranger):
    own, eriks, gone = (tale.remember(who, "A thing.") for who in ("mira", "erik", "mira"))
    tale.forget("mira", gone)
    stranger.add("character", "Spy")
    before = everything()
    for code, broken in [
        ("observer_is_subject", {"about": "mira"}),
        ("subject_not_visible", {"about": "spy"}),
        ("evidence_overlap", {"pro": [own], "con": [own]}),
        ("evidence_not_remembered", {"pro": [eriks]}),
        ("evidence_not_remembered", {"con": [gone]}),
        ("evidence_not_remembered", {"pro": stranger.held("mira")}),
        ("confidence_out_of_range", {"confidence": 1.2}),
        ("unknown_category", {"category": "mood"}),
        ("unknown_stance", {"stance": "knows"}),
        ("empty_statement", {"statement": "…!"}),
    ]:
        assert (
            tale.believe("mira", **{"statement": "He is tall.", "status": 400, **broken})["code"]
            == code
        )
    assert everything() == before


def test_the_same_claim_merges_and_repeating_it_changes_nothing(tale):
    first, second = (tale.remember("mira", text) for text in ("One.", "Two."))
    claim = tale.believe("mira", "Erik is honest.", pro=[first])
    for _ in range(2):
        merged = tale.believe("mira", "  ERIK is honest!! ", pro=[second], status=200)
    assert (merged["id"], merged["confidence"], merged["version"]) == (claim["id"], 0.65, 2)
    assert merged["supporting_memory_ids"] == [first["id"], second["id"]]
    for other in ({"category": "value"}, {"about": "ash"}, {"stance": "denies"}):
        tale.believe("mira", "Erik is honest.", **other)
    tale.believe("ash", "Erik is honest.")


def test_revising_takes_the_version_that_was_read(tale):
    claim = tale.believe("mira", "He is tall.")
    route = f"/claims/{claim['id']}"
    assert "version" in tale.api.patch(route, {"confidence": 0.9}, 400)["fields"]
    revised = tale.api.patch(
        route, {"version": 1, "statement": "He is very tall.", "confidence": 0.9}
    )
    assert (revised["version"], revised["normalized_statement"]) == (2, "he is very tall")
    assert tale.api.patch(route, {"version": 1, "confidence": 0.1}, 409)["code"] == "stale_version"
    audit = tale.audits(claim)[-1]
    assert (audit["before"]["confidence"], audit["after"]["confidence"]) == (0.65, 0.9)


def test_an_edit_cannot_make_a_duplicate(tale):
    tale.believe("mira", "He is tall.")
    other = tale.believe("mira", "He is big.")
    edit = {"version": 1, "statement": "he is TALL"}
    assert tale.api.patch(f"/claims/{other['id']}", edit, 409)["code"] == "duplicate_claim"


@pytest.mark.django_db(transaction=True)
def test_of_two_concurrent_edits_one_wins(tale):
    claim, clients = tale.believe("mira", "He is tall."), [Api(tale.api.user) for _ in range(2)]

    def edit(number):
        try:
            return (
                clients[number]
                .send("PATCH", f"/claims/{claim['id']}", {"version": 1, "confidence": number})
                .status_code
            )
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        statuses = list(pool.map(edit, range(2)))
    assert sorted(statuses) == [200, 409]
    assert (tale.claim(claim)["confidence"], len(tale.audits(claim))) == (statuses.index(200), 2)


def test_deleting_deactivates_and_saying_it_again_reactivates(tale):
    claim = tale.believe("mira", "He is tall.")
    for _ in range(2):
        tale.api.delete(f"/claims/{claim['id']}")
    assert (tale.claims("mira"), len(tale.claims("mira", "active=false"))) == ([], 1)
    assert "tall" not in tale.context("mira", "Erik is tall")["text"]
    tale.believe("mira", "He is tall.", status=200)
    assert changes(tale, claim) == [(1, "create"), (2, "deactivate"), (3, "reactivate")]


def test_the_form_applies_only_its_own_edits_and_turns_the_evidence_with_the_stance(tale, pages):
    memory = tale.remember("mira", "A thing.")
    claim = tale.believe("mira", "He is rich.", pro=[memory])
    address = tale.url("belief-edit", "mira", claim["id"])
    opened = pages.get(address)
    tale.api.patch(f"/claims/{claim['id']}", {"version": 1, "statement": "He is wealthy."})
    typed = {
        "category": "other",
        "statement": "He is rich.",
        "stance": "denies",
        "confidence": 65,
        f"cite-{memory['id']}": "for",
    }
    warned = pages.post(address, hidden_fields(opened) | typed)
    assert (warned.status_code, "He is wealthy." in warned.text) == (400, True)
    pages.post(address, hidden_fields(warned) | typed)
    assert tale.claim(claim) | {"statement": "He is wealthy.", "stance": "denies"} | citing(
        con=[memory]
    ) == tale.claim(claim)


def test_beliefs_join_their_holders_context_alone_worded_by_stance(tale):
    tale.add("object", "Crate")
    tale.believe("mira", "He poisoned the well.", stance="suspects")
    tale.believe("mira", "He is kind.", stance="denies")
    tale.believe("mira", "It is empty.", "crate")
    tale.believe("ash", "He is a spy.")
    text = tale.context("mira", "A knock.", involved=["erik"])["text"]
    assert text.partition("Beliefs:\n")[2].partition("\n\n")[0].splitlines() == [
        "- Rejects as untrue, about Erik: He is kind.",
        "- Suspects, about Erik: He poisoned the well.",
    ]
    assert "He poisoned the well." in tale.context("mira", "Is there poison in it?")["text"]
    assert "Beliefs" not in tale.context("erik", "Mira and Ash and a spy at the well")["text"]
    assert [c["observer"] for c in tale.api.get(tale.at("erik", "/claims-about"))["results"]] == [
        "@ash",
        "@mira",
        "@mira",
    ]


def test_beliefs_as_of_an_earlier_moment(tale):
    backstory = tale.believe("mira", "He is honest.")
    tale.write("One.")
    tale.write("Two.", timestamp="1203-06-01")
    tale.api.patch(
        f"/claims/{backstory['id']}",
        {"version": 1, "statement": "He is the killer.", "stance": "suspects"},
    )
    tale.believe("mira", "He has a knife.")
    for name, value in [("as_of_turn", 1), ("as_of", "1203-05-08")]:
        assert [c["statement"] for c in tale.claims("mira", f"{name}={value}&stance=believes")] == [
            "He is honest."
        ]
        text = tale.context("mira", "Erik", **{name: value})["text"]
        assert ("honest" in text, "killer" in text or "knife" in text) == (True, False)


def test_near_duplicates_are_suggested_and_merged_only_on_request(real_embedder, tale):
    memory = tale.remember("mira", "A thing.")
    claim = tale.believe("mira", "Erik is afraid of dogs.")
    alike = tale.believe("mira", "Erik fears dogs.", pro=[memory])
    for statement in ("Erik is not afraid of dogs.", "Erik owns a mill."):
        tale.believe("mira", statement)
    assert [c["id"] for c in tale.api.get(f"/claims/{claim['id']}/similar")["results"]] == [
        alike["id"]
    ]
    assert len(tale.claims("mira")) == 4


def test_merging_takes_the_evidence_and_keeps_the_others_history(tale):
    memory = tale.remember("mira", "A thing.")
    claim, alike = (
        tale.believe("mira", "He is afraid."),
        tale.believe("mira", "He is scared.", pro=[memory]),
    )
    foreign = tale.believe("ash", "He is scared.")
    assert (
        tale.api.post(f"/claims/{claim['id']}/merge", {"claim_ids": [foreign["id"]]}, 400)["code"]
        == "cannot_merge"
    )
    merged = tale.api.post(f"/claims/{claim['id']}/merge", {"claim_ids": [alike["id"]]}, 200)
    assert merged | citing([memory]) == merged
    assert (tale.claim(alike)["active"], tale.claim(alike)["merged_into"]) == (False, claim["id"])


def test_the_database_backs_the_invariants(tale):
    first, second = (
        Claim.objects.filter(pk=tale.believe("mira", t)["id"]) for t in ("One.", "Two.")
    )
    for broken in (
        {"subject": tale.node("mira")},
        {"confidence": 2},
        {"fingerprint": second.get().fingerprint},
    ):
        with pytest.raises(IntegrityError), transaction.atomic():
            first.update(**broken)
