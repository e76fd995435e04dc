import pytest
from django.db import transaction
from django.db.models import F

from claims.models import Claim, Evidence
from memories.models import Mind, Remembrance
from tests.model_server import fails
from tests.worldream.operations.conftest import Installation
from tests.worldream.routes import furnish
from worldream.operations import doctor, invariants
from worlds.models import Membership, Node, Simulation, Turn


def faults():
    return [text for verdict, text in doctor.examine() if verdict is doctor.Severity.FAULT]


def test_each_kind_of_damage_is_named(tale, stranger):
    furnish(tale)
    assert faults() == []
    held, main = Remembrance.objects.filter(simulation__world=tale.id), tale.world.main
    erik, witnesses = tale.node("erik"), Turn.witnesses.through.objects
    cited = held.filter(citations__isnull=False)
    harms = {
        "no main simulation": lambda: Simulation.objects.filter(pk=main.pk).update(slug="side"),
        "owner is a member": lambda: main.world.memberships.create(
            user=tale.api.user, role="viewer"
        ),
        "player's character": lambda: Membership.objects.create(
            world=stranger.world, user=tale.api.user, role="player", character=erik, simulation=main
        ),
        "not been given out": lambda: Simulation.objects.update(last_sequence=0),
        "speaker is no witness": lambda: Turn.objects.update(speaker=tale.node("ash")),
        "holder is no character": lambda: Node.objects.filter(pk=erik.pk).update(kind="place"),
        "has no mind": lambda: Mind.objects.all().delete(),
        "did not witness": lambda: witnesses.filter(node=erik).delete(),
        "witness has no memory": lambda: held.filter(character=erik).delete(),
        "still held": lambda: Turn.objects.update(memory_erased=True),
        "no deadline": lambda: held.update(due_at=None),
        "without a record": lambda: held.update(state="forgotten", reason="time"),
        "another's memory": lambda: Evidence.objects.update(
            remembrance=held.filter(character=erik).first()
        ),
        "Evidence has been forgotten": lambda: cited.update(state="forgotten", reason="time"),
        "disagrees with its evidence": lambda: Claim.objects.update(unsupported=False),
        "has no audit": lambda: Claim.objects.update(version=F("version") + 1),
        "wrong kind": lambda: Claim.objects.filter(subject=erik).update(subject=tale.node("saga")),
        "Turn.place leads": lambda: main.turns.update(place=stranger.node("mira")),
        "Remembrance.turn leads": lambda: held.update(turn=stranger.world.main.turns.get()),
    }
    for words, harm in harms.items():
        with transaction.atomic():
            harm()
            assert any(words in fault for fault, _ids in invariants.breaches()), words
            transaction.set_rollback(True)


def test_a_model_that_fails_is_a_fault(db, model):
    model.script = [fails(401)]
    assert len(faults()) == 1
    assert faults() == []


@pytest.mark.one_database
def test_behind_https_the_deployment_checks_are_clean(migrated_folder, cleanup):
    installation = Installation(migrated_folder, "", cleanup)
    installation.env["WORLDREAM_URL"] = "https://stories.example"
    assert "The settings pass every check." in installation.run("doctor")
    client = installation.serve("none")[1].client
    page = client.get("/login/", headers={"Host": "stories.example"})
    assert "Secure" in page.headers["Set-Cookie"]
    assert "max-age" in page.headers["Strict-Transport-Security"]
    plain = {"Host": "stories.example", "X-Forwarded-Proto": "http"}
    assert client.get("/login/", headers=plain).headers["Location"].startswith("https://stories.")
    assert client.get("/login/", headers={"Host": "other.example"}).status_code == 400


@pytest.mark.parametrize(
    ("name", "value"),
    [("DATABASE_URL", "mysql://x"), ("WORLDREAM_URL", "stories"), ("WORLDREAM_JOB_LEASE", "0")],
)
def test_a_bad_setting_is_named(tmp_path, cleanup, name, value):
    installation = Installation(tmp_path, "", cleanup)
    installation.env[name] = value
    assert installation.run("doctor", status=1).startswith(f"{name} must be")


def test_a_memory_taken_from_its_speaker_is_no_fault(tale):
    memory = tale.write("A heron.", "mira", speaker="erik")["memories"][0]
    tale.api.put(f"/memory-atoms/{memory['id']}/characters", {"characters": [{"character": "ash"}]})
    assert list(invariants.breaches()) == []


def test_the_demo_keeps_every_invariant(pages):
    pages.post("/demo/")
    assert Remembrance.objects.filter(reason="trait", transitions=None).exists()
    assert list(invariants.breaches()) == []
