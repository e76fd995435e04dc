import pytest

pytestmark = pytest.mark.one_database


@pytest.fixture
def torn(tale):
    """Mira believes two opposite things, each for a reason."""
    return [
        tale.believe("mira", statement, pro=[tale.remember("mira", reason)])
        for statement, reason in [
            ("Erik loves figs.", "He ate ten."),
            ("Erik hates figs.", "He spat."),
        ]
    ]


@pytest.fixture
def lines(tale):
    return [
        tale.write(f"I {verb} figs.", "mira", speaker="erik")["memories"][0]
        for verb in ("love", "hate")
    ]


def miras(tale):
    return tale.conflicts("observer=mira")


def test_opposite_beliefs_conflict_and_both_stay(tale, torn):
    [conflict] = tale.conflicts()
    assert (conflict["claim_ids"], conflict["clash"]) == (
        [claim["id"] for claim in torn],
        "opposites",
    )
    assert [(c["active"], c["in_conflict"]) for c in tale.claims("mira")] == [(True, True)] * 2
    assert tale.context("mira", "figs")["text"].count("[at odds") == 2


def test_an_opposite_stance_conflicts_and_uncertainty_does_not_settle_it(tale):
    for stance in ("suspects", "denies"):
        tale.believe("mira", "He did it.", stance=stance)
    assert [conflict["clash"] for conflict in tale.conflicts()] == ["stance"]
    assert (
        tale.believe("mira", "He did it.", stance="uncertain", status=409)["code"]
        == "duplicate_claim"
    )


def test_what_is_no_conflict(tale):
    for who, statement, stance in [
        ("mira", "Erik owns a sword.", "believes"),
        ("mira", "Erik owns a horse.", "believes"),
        ("ash", "Erik does not own a sword.", "believes"),
        ("mira", "Erik does not own a horse.", "denies"),
    ]:
        tale.believe(who, statement, stance=stance)
    for body in (
        "Erik owns a sword.",
        "Erik owns a horse.",
        "Ash locked the gate.",
        "Ash unlocked the gate.",
        "Ash smiled.",
        "Ash did not smile.",
        "He is alive.",
        "He is dead.",
    ):
        tale.write(body, "mira")
    tale.write("I love figs.", "mira", speaker="erik")
    tale.write("I hate figs.", "mira", speaker="ash")
    tale.write("Erik hates figs.", "mira", event_type="dreamed")
    tale.write("Do I hate figs?", "mira", speaker="erik")
    assert tale.conflicts() == []


def test_a_conflict_lapses_when_a_side_changes_and_returns_with_it(tale, torn):
    route = f"/claims/{torn[1]['id']}"
    tale.api.patch(route, {"version": 1, "statement": "Erik hates plums."})
    assert tale.conflicts() == []
    tale.api.patch(route, {"version": 2, "statement": "Erik does not like figs."})
    assert len(tale.conflicts()) == 1


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("keep_first", [(True, 0.65), (False, 0.65)]),
        ("keep_second", [(False, 0.65), (True, 0.65)]),
        ("keep_both", [(True, 0.35), (True, 0.35)]),
        ("dismiss", [(True, 0.65), (True, 0.65)]),
        ("merge", [(True, 0.45), (False, 0.65)]),
    ],
)
def test_each_resolution_of_claims_is_audited(tale, torn, choice, expected):
    [conflict] = tale.conflicts()
    tale.resolve(conflict, choice, statement="Erik likes only ripe figs.", stance="suspects")
    assert [(c["active"], c["confidence"]) for c in map(tale.claim, torn)] == expected
    assert [(a["cause"], a["author"]) for c in torn for a in tale.audits(c)[1:]] == [
        ("resolution", "owner")
    ] * 2
    assert (tale.conflicts(), tale.conflicts("state=resolved")[0]["choice"]) == ([], choice)
    assert tale.resolve(conflict, "keep_first", 409)["code"] == "already_resolved"


def test_a_merge_needs_words_and_takes_both_sides_evidence(tale, torn):
    [conflict] = tale.conflicts()
    assert "statement" in tale.resolve(conflict, "merge", 400)["fields"]
    tale.resolve(conflict, "merge", statement="Erik likes only ripe figs.")
    [claim] = tale.claims("mira")
    assert (claim["statement"], len(claim["supporting_memory_ids"])) == (
        "Erik likes only ripe figs.",
        2,
    )


def test_a_doubt_that_was_kept_is_not_raised_again(tale, torn):
    tale.resolve(tale.conflicts()[0], "keep_both")
    tale.api.patch(f"/claims/{torn[0]['id']}", {"version": 2, "confidence": 0.5})
    assert tale.conflicts() == []
    assert "[torn" in tale.context("mira", "figs")["text"]


@pytest.mark.parametrize(
    "pair",
    [
        ("I love figs", "I hate figs"),
        ("Ich mag Feigen.", "Ich mag keine Feigen."),
        ("我喜欢无花果。", "我讨厌无花果。"),
    ],
)
def test_contradicting_memories_conflict_for_those_who_hold_both_and_both_stay(tale, pair):
    first = tale.write(pair[0], "mira", "ash", speaker="erik")
    second = tale.write(pair[1], "mira", speaker="erik")
    assert sorted(conflict["observer"] for conflict in tale.conflicts()) == ["@erik", "@mira"]
    assert miras(tale)[0]["memory_ids"] == [entry["memories"][0]["id"] for entry in (first, second)]
    assert len(tale.held("mira")) == 2


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("keep_first", [("Erik: I love figs.", "remember")]),
        ("keep_second", [("Erik: I hate figs.", "remember")]),
        ("merge", [("He changed his mind.", "remember")]),
        ("keep_both", [("Erik: I hate figs.", "doubt"), ("Erik: I love figs.", "doubt")]),
    ],
)
def test_resolving_memories_changes_them_for_that_character_alone(tale, lines, choice, expected):
    tale.resolve(miras(tale)[0], choice, statement="He changed his mind.")
    assert [(memory["content"], memory["stance"]) for memory in tale.held("mira")] == expected
    assert {step["author"] for line in lines for step in tale.transitions("mira", line)} == {
        "owner"
    }
    assert (miras(tale), len(tale.held("erik")), len(tale.conflicts())) == ([], 2, 1)


def test_a_conflict_of_memories_follows_forgetting_restoring_and_retcons(tale, lines):
    tale.forget("mira", lines[0])
    assert miras(tale) == []
    tale.restore("mira", lines[0])
    assert len(miras(tale)) == 1
    tale.api.patch(f"/entries/{tale.entries()[1]['id']}", {"body": "I hate plums."})
    assert tale.conflicts() == []


def test_a_character_is_torn_only_while_the_two_still_clash(tale, torn):
    tale.resolve(tale.conflicts()[0], "keep_both")
    tale.api.patch(f"/claims/{torn[1]['id']}", {"version": 2, "statement": "Erik sells figs."})
    assert "[torn" not in tale.context("mira", "figs")["text"]


def test_merging_rivals_records_the_conflict_as_resolved(tale, torn):
    merged = tale.api.post(f"/claims/{torn[0]['id']}/merge", {"claim_ids": [torn[1]["id"]]}, 200)
    assert merged["contradicting_memory_ids"] == torn[1]["supporting_memory_ids"]
    assert [conflict["choice"] for conflict in tale.conflicts("state=resolved")] == ["merge"]


def test_a_name_that_the_world_gains_later_hides_no_conflict(tale):
    tale.believe("mira", "He loves Oda.")
    tale.add("character", "Oda", aliases=["the miller"])
    tale.believe("mira", "He hates the miller.")
    assert len(tale.conflicts()) == 1


def test_a_dream_conflicts_with_nothing_until_it_turns_out_to_be_real(tale, lines):
    route = f"/entries/{tale.entries()[1]['id']}"
    for event_type, expected in [("dreamed", 0), ("", 1)]:
        tale.api.patch(route, {"event_type": event_type})
        assert len(miras(tale)) == expected
