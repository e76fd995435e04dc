import pytest
from django.contrib.contenttypes.models import ContentType

from tests.conftest import logged_in
from tests.worldream.test_pages import queries

CLAIMS = "/admin/claims/claim/"


@pytest.fixture
def desk(curator, stranger):
    stranger.believe("mira", "He plays the xylophone.")
    stranger.believe("mira", "He plays the xylophone.", stance="denies")
    return logged_in(curator)


def listed(desk, address=CLAIMS, **query):
    return sorted(str(row) for row in desk.get(address, query).context["cl"].result_list)


def act(desk, action, *rows, address=CLAIMS, **more):
    return desk.post(
        address,
        {"action": action, "_selected_action": [row["id"] for row in rows], **more},
        follow=True,
    )


def test_a_curator_sees_only_beliefs_and_only_in_their_worlds(desk, tale, stranger):
    tale.believe("mira", "He is tall.")
    assert (listed(desk), listed(desk, "/admin/claims/conflict/")) == (["He is tall."], [])
    assert stranger.id not in desk.get(CLAIMS).text
    assert desk.get(f"{CLAIMS}{stranger.claims('mira')[0]['id']}/change/").url == "/admin/"
    kind = ContentType.objects.get(model="claim").pk
    assert desk.get(f"/admin/r/{kind}/{stranger.claims('mira')[0]['id']}/").status_code == 404
    act(desk, "deactivate", *stranger.claims("mira"))
    assert len(stranger.claims("mira")) == 2
    for address in (
        "core/user/",
        "worlds/world/",
        "worlds/turn/",
        "worlds/node/add/",
        f"claims/claim/{tale.claims('mira')[0]['id']}/delete/",
    ):
        assert desk.get(f"/admin/{address}").status_code == 403
    for field, hidden in [("evidence", "xylophone"), ("observer", str(stranger.node("mira").pk))]:
        picker = desk.get(
            "/admin/autocomplete/",
            {"app_label": "claims", "model_name": "claim", "field_name": field},
        )
        assert (picker.status_code, hidden in picker.text) == (200, False)


def test_search_and_filters(desk, tale):
    tale.believe("mira", "Tall.", pro=[tale.remember("mira", "A thing.")], category="appearance")
    tale.believe("mira", "Not tall.")
    tale.api.delete(f"/claims/{tale.believe('ash', 'Kind.', stance='doubts')['id']}")
    for query, expected in [
        ({"q": "kind"}, ["Kind."]),
        ({"world": tale.id}, ["Kind.", "Not tall.", "Tall."]),
        ({"observer": tale.node("ash").pk}, ["Kind."]),
        ({"category__exact": "appearance"}, ["Tall."]),
        ({"stance__exact": "doubts"}, ["Kind."]),
        ({"active__exact": 0}, ["Kind."]),
        ({"unsupported__exact": 0}, ["Tall."]),
        ({"in_conflict": 1}, ["Not tall.", "Tall."]),
        ({"in_conflict": 0}, ["Kind."]),
    ]:
        assert listed(desk, **query) == expected


def test_the_form_keeps_the_invariants_and_what_was_typed(desk, tale, stranger):
    for who in ("mira", "ash"):
        tale.remember(who, "A thing.")
    own, other = (tale.node(who).remembrances.get().pk for who in ("mira", "ash"))
    mira, erik = tale.node("mira").pk, tale.node("erik").pk
    typed = {
        "simulation": tale.world.main.pk,
        "observer": mira,
        "subject": erik,
        "category": "other",
        "statement": "Typed with care.",
        "stance": "suspects",
    }
    for broken, sentence in [
        ({"subject": mira}, "other than its observer"),
        ({"supporting": other}, "something that Mira remembers"),
        ({"supporting": own, "contradicting": own}, "both support and contradict"),
        ({"confidence": 3}, "from 0 to 1"),
        ({"simulation": stranger.world.main.pk}, "Select a valid choice"),
    ]:
        page = desk.post(f"{CLAIMS}add/", typed | broken)
        assert (sentence in page.text, "Typed with care." in page.text, tale.claims("mira")) == (
            True,
            True,
            [],
        )
    desk.post(f"{CLAIMS}add/", typed | {"supporting": own})
    [claim] = tale.claims("mira")
    assert (claim["confidence"], claim["unsupported"]) == (0.45, False)

    edit = typed | {
        "statement": "Revised.",
        "normalized_statement": claim["normalized_statement"],
        "confidence": 0.9,
        "seen_version": 1,
    }
    desk.post(f"{CLAIMS}{claim['id']}/change/", edit)
    assert [
        tale.claim(claim)[name] for name in ("normalized_statement", "unsupported", "version")
    ] == ["revised", True, 2]
    page = desk.post(f"{CLAIMS}{claim['id']}/change/", edit | {"confidence": 0.1})
    assert all(
        part in page.text for part in ("has changed since", "Confidence: 45%", "Confidence: 90%")
    )
    assert tale.audits(claim)[-1]["author"] == "viewer"


def test_actions(desk, tale):
    first, second, foreign = (
        tale.believe("mira", "One."),
        tale.believe("mira", "Two."),
        tale.believe("ash", "Three."),
    )
    act(desk, "deactivate", first, second)
    assert tale.claims("mira") == []
    act(desk, "reactivate", first, second)
    assert "one observer" in act(desk, "merge", first, foreign, confirmed=1).text
    assert "Two." in act(desk, "merge", first, second).text
    assert len(tale.claims("mira")) == 2
    act(desk, "merge", first, second, confirmed=1)
    assert [claim["id"] for claim in tale.claims("mira")] == [first["id"]]


def test_the_queue_of_held_proposals(desk, tale):
    tale.api.patch("/worlds/vale", {"review_proposals": True})
    asked = (
        {"observer": "mira", "subject": "erik", "category": "other", "statement": s}
        for s in ("Yes.", "Maybe.")
    )
    good, bad = tale.propose(tale.write("Hm.", "mira"), *asked)
    queue = "/admin/claims/proposal/"
    assert listed(desk, queue) == ["Adopt: Maybe.", "Adopt: Yes."]
    act(desk, "approve", good, address=queue)
    act(desk, "reject", bad, address=queue)
    assert (listed(desk, queue), [c["statement"] for c in tale.claims("mira")]) == ([], ["Yes."])


@pytest.mark.parametrize(
    "page", ["claim/", "claim/add/", "conflict/", "audit/", "claim/{}/change/"]
)
@pytest.mark.one_database
def test_pages_take_as_many_queries_for_many_rows_as_for_one(desk, tale, page):
    counts = []
    for rows in (1, 6):
        for _ in range(rows):
            memory = tale.remember("mira", "A thing.")
            tale.believe("mira", f"Not {memory['id']}")
            tale.believe("mira", memory["id"])
            tale.api.send(
                "POST",
                tale.at("mira", "/claims"),
                {
                    "subject": "ash",
                    "category": "other",
                    "statement": "Hm.",
                    "supporting_memory_ids": [memory["id"]],
                },
            )
        address = "/admin/claims/" + page.format(tale.claims("mira", "subject=ash")[0]["id"])
        counts.append(queries(lambda address=address: desk.get(address)))
    assert counts[0] == counts[1]


def test_the_second_curator_to_resolve_a_conflict_is_told(desk, tale):
    for stance in ("believes", "denies"):
        tale.believe("mira", "He did it.", stance=stance)
    [conflict] = tale.conflicts()
    tale.resolve(conflict, "keep_first")
    page = desk.post(
        f"/admin/claims/conflict/{conflict['id']}/change/",
        {"resolution": "keep_second"},
        follow=True,
    )
    assert ("resolved this meanwhile" in page.text, tale.claims("mira")[0]["stance"]) == (
        True,
        "believes",
    )


def test_conflicts_are_dismissed_in_bulk(desk, tale):
    for who in ("mira", "ash"):
        for stance in ("believes", "denies"):
            tale.believe(who, "He did it.", stance=stance)
    act(desk, "dismiss", *tale.conflicts(), address="/admin/claims/conflict/")
    assert [conflict["choice"] for conflict in tale.conflicts("state=resolved")] == ["dismiss"] * 2


@pytest.mark.parametrize("word", ["loves", "hates"])
def test_a_conflict_is_found_by_either_side(desk, tale, word):
    for statement in ("Erik loves figs.", "Erik hates figs."):
        tale.believe("mira", statement)
        tale.remember("ash", statement)
    found = desk.get("/admin/claims/conflict/", {"q": word}).context["cl"].result_list
    assert sorted(conflict.observer.title for conflict in found) == ["Ash", "Mira"]
