import pytest
from django.db import transaction
from django.db.models import Q, UniqueConstraint

from analysis.meaning.rating import Rating
from core import accounts
from core.errors import Conflict, Invalid, NotFound
from memories.models import Remembrance, Transition
from stories import entries
from stories.corrections import kinds
from stories.corrections.audiences import private_entries
from stories.corrections.merge import merge_characters
from stories.corrections.merging import rows
from stories.corrections.references import references_to, rows_referring
from stories.corrections.revisions import revise_entries
from tests.conftest import PASSWORD
from tests.database import everything
from tests.forms import open_form
from tests.tale import Tale
from tests.worldream.routes import furnish
from worldream.operations.invariants import breaches
from worlds.models import Node
from worlds.services import members


@pytest.fixture(autouse=True)
def _sound_afterwards(db):
    yield
    assert list(breaches()) == []


def merge(tale, drop, keep, status=200):
    return tale.api.post(tale.at(drop, "/merge"), {"into": keep}, status)


def split(tale, who, status=201, **given):
    return tale.api.post(tale.at(who, "/split"), given, status)


def recast(tale, status=200, **given):
    return tale.api.post(tale.at("saga", "/scene/witnesses"), {"scene": "", **given}, status)


def heard(tale):
    return [sorted(handle[1:] for handle in entry["witnesses"]) for entry in tale.entries()]


def derived(tale):
    fields = ["character__slug", "sequence", "atom__summary", "atom__speaker__slug", "tier"]
    fields += ["state", "event_type", "gist", "context", "triggers", "due_at", "via_narrator"]
    fields += ["atom__involved__slug"]
    held = Remembrance.objects.filter(simulation__world=tale.id)
    return heard(tale), list(held.order_by("sequence", fields[0], fields[-1]).values_list(*fields))


def names_in(condition):
    return {word.split("__")[0] for word in Q(condition).referenced_base_fields}


def is_constrained(field):
    named = {name for group in field.model._meta.unique_together for name in group}
    for rule in field.model._meta.constraints:
        named |= names_in(rule.condition) if rule.condition else set()
        if isinstance(rule, UniqueConstraint):
            named |= {*rule.fields, *(name for e in rule.expressions for name in names_in(e))}
    return field.unique or field.name in named


def test_a_merge_handles_every_relation_to_a_node():
    """A plain foreign key moves by itself. One under a constraint needs folding, or a reason."""
    references = references_to(Node)
    never_a_character = {"worlds.Scene.story", "worlds.Turn.story"}
    only_not_null = {"worlds.Membership.character"}
    constrained = {
        label
        for label, field in references.items()
        if is_constrained(field) and not field.model._meta.auto_created
    }
    assert constrained == {*rows.FOLDED, *never_a_character, *only_not_null}
    assert {*rows.NOT_MOVED, *kinds.KEPT} <= references.keys()


def test_every_row_of_a_furnished_character_reaches_the_other(tale):
    furnish(tale)
    keep, drop = tale.node(tale.add("character", "Oda")["slug"]), tale.node("mira")
    fields = references_to(Node)
    before = {label: rows_referring(f, drop).count() for label, f in fields.items()}
    merge_characters(keep=keep, drop=drop)
    after = {label: rows_referring(f, keep).count() for label, f in fields.items()}
    assert sum(map(bool, before.values())) > 12
    assert after == before


@pytest.mark.parametrize(("drop", "keep"), [("mira", "erik"), ("erik", "mira")])
def test_two_furnished_characters_merge_either_way(tale, drop, keep):
    furnish(tale)
    merge(tale, drop, keep)
    assert tale.context(keep)
    assert tale.fork("third").texts(keep) == tale.texts(keep)


def test_a_merge_gives_what_writing_one_person_would_have(rated, tale):
    rated[None] = Rating(9, 9, ["death"])

    def play(tale, other):
        tale.write(f"@{other} buried the key, and Erik nearly died.", "erik", other)
        tale.write("I swear I will kill the king.", "erik", speaker=other)
        tale.write("Mira found her father murdered.", other)
        tale.write("Good day.", "mira", other, speaker="erik")
        tale.move_clock("1204-05-07T12:00:00Z")

    play(tale, "ash")
    one = Tale(tale.api, "moor", cast=("Mira", "Erik"))
    play(one, "mira")
    assert merge(tale, "ash", "mira")["aliases"] == ["Ash"]
    assert derived(tale) == derived(one)


def test_a_merge_reaches_forks_and_leaves_longer_handles(tale, stranger):
    tale.add("character", "Ash Two")
    tale.write("@ash met @ash-two.", "ash")
    fork = tale.fork()
    tale.remember("erik", "I owe @ash a coin.")
    assert merge(fork, "ash", "mira", 409)["code"] == "shared_node"
    merge(tale, "ash", "mira")
    assert tale.texts("mira") == fork.texts("mira") == ["@mira met @ash-two."]
    assert tale.texts("erik") == ["I owe @mira a coin."]
    assert len(stranger.texts("ash")) == 1


def test_a_merge_keeps_the_changes_to_both_memories_and_their_evidence(tale):
    [memory, *_] = tale.write("The ford is safe.", "mira", "erik", speaker="ash")["memories"]
    tale.revise("mira", memory, add_details="It was raining.")
    tale.revise("ash", memory, add_details="He lied.", importance=8)
    own = tale.believe("mira", "He is brave")
    tale.believe("ash", "He is brave", pro=[memory])
    about = tale.believe("erik", "@ash knows the ford", about="ash", pro=[memory])
    tale.believe("ash", "She sings", about="mira")
    tale.believe("ash", "He is tall")
    tale.believe("mira", "He is tall", stance="denies")
    merge(tale, "ash", "mira")
    held = tale.node("mira").remembrances.get()
    assert (held.full_text, held.importance) == (
        "Mira: The ford is safe.\nIt was raining.\nHe lied.",
        8,
    )
    assert tale.claim(own)["supporting_memory_ids"] == [memory["id"]]
    assert tale.node("mira").claims.filter(active=True).count() == 3
    about = tale.claim(about)
    assert (about["subject"], about["statement"]) == ("@mira", "@mira knows the ford")
    assert (about["supporting_memory_ids"], len(tale.conflicts())) == ([memory["id"]], 1)


def test_a_merge_joins_skills_traits_factions_quests_and_companions(tale):
    tale.add("faction", "Guild")
    tale.api.put(tale.at("guild", "/members"), {"members": ["mira", "ash"]})
    tale.api.put(tale.at("guild", "/members"), {"members": ["mira"]})
    tale.api.post(f"/worlds/{tale.id}/knowledge", {"content": "The moon is red."})
    tale.learn("mira", "Fencing", level=2, cues=["lunge"])
    tale.learn("ash", "fencing", level=5, learned_from="mira")
    tale.learn("ash", "Herding", blocked_by="No sheep")
    tale.decide("ash", tale.quests("ash")[0], "dismiss")
    tale.condition("mira", "Fear", "dark", "fencing -1")
    tale.condition("ash", "Fear", "height", "fencing -2")
    tale.traits("mira", trauma_filter=True)
    tale.traits("ash", memory_quality="poor")
    for who in ("mira", "ash"):
        said = {"session_id": "one", "messages": [{"role": "user", "content": f"Hello {who}"}]}
        tale.api.post(f"/relations/{who}/sessions?world={tale.id}", said)
    accounts.create_user(username="pat", password=PASSWORD)
    members.set_member(world=tale.world, username="pat", role="player", character=tale.node("ash"))
    merge(tale, "ash", "mira")
    mira = tale.node("mira")
    skill, traits = mira.skills.get(key="fencing"), mira.dispositions.last()
    assert (skill.level, skill.cues, skill.learned_from) == (5, ["lunge"], None)
    assert (traits.trauma_filter, traits.memory_quality) == (True, "poor")
    assert sorted(mira.conditions.values_list("name", flat=True)) == ["Fear", "Fear (Ash)"]
    assert [row.is_member for row in tale.world.main.allegiances.all()] == [True]
    assert tale.texts("mira") == ["The moon is red."]
    assert [quest["status"] for quest in tale.quests("mira", "status=open")] == []
    assert mira.quests.get().status == "dismissed"
    assert tale.api.user.relationships.get(character=mira).conversations.count() == 2
    assert tale.world.memberships.get().character == mira


def test_a_first_name_still_finds_the_merged_character(tale):
    tale.add("character", "Odalys Voss")
    tale.write("Odalys lit the lamp.", "erik")
    assert merge(tale, "odalys-voss", "mira")["aliases"] == ["Odalys Voss", "Odalys"]
    assert tale.node("mira").involving_atoms.count() == 1


def test_a_correction_asks_the_model_about_no_more_memories(tale, model):
    tale.write("I hid the silver key in the well.", "erik", speaker="ash")
    tale.world.main.atoms.update(model_tries=0)
    merge(tale, "ash", "mira")
    assert not tale.world.main.atoms.filter(model_tries__gt=0).exists()


def test_refusals_change_nothing(tale):
    tale.add("place", "Mill")
    tale.add("character", "Fate", is_narrator=True)
    tale.add("character", "Ghost", simulation=tale.fork().run)
    tale.write("The heron flew.", "mira")
    before = everything()
    merge(tale, "mira", "mira", 400)
    merge(tale, "mira", "mill", 400)
    merge(tale, "fate", "mira", 409)
    split(tale, "mira", 400)
    split(tale, "mira", 400, names=["Mira"])
    split(tale, "mira", 400, names=["Nobody"])
    split(tale, "mira", 409, title="Erik")
    split(tale, "mira", 400, title="Oda", scenes=[{"story": "saga", "name": "None"}])
    recast(tale, 400, add=["erik"], remove=["erik"])
    recast(tale, 400, scene="None")
    tale.api.post(tale.at("mira", "/kind"), {"to": "story", "confirm": True}, 400)
    assert "memories (1)" in tale.api.post(tale.at("mira", "/kind"), {"to": "place"}, 409)["detail"]
    with pytest.raises(Conflict, match="missing from a simulation"):
        merge_characters(keep=tale.node("ghost"), drop=tale.node("mira"))
    assert everything() == before


def test_many_edits_give_what_single_edits_give(tale):
    tale.learn("erik", "Fencing", level=3)
    tale.add("character", "Fate", is_narrator=True)
    for text in ("I practise fencing.", "Mira nearly drowned.", "A note.", "Rain fell."):
        tale.write(text, "mira", "ash", speaker="mira")
    tale.tell("ash", tale.entries()[1]["memories"][0], "erik")
    tale.move_clock("1204-05-07T12:00:00Z")
    main, (mira, erik) = tale.world.main, map(tale.node, ("mira", "erik"))
    turns = list(main.turns.all())
    changes = [{"speaker": erik}, {"witnesses": [mira, erik]}, {"type": "note"}]
    changes += [{"speaker": None, "type": "narration", "witnesses": []}]
    with transaction.atomic():
        for turn, edit in zip(turns, changes, strict=False):
            entries.revise_entry(turn=turn, **edit)
        expected = derived(tale), erik.skills.get().practices.count(), Transition.objects.count()
        transaction.set_rollback(True)
    edits = dict(zip((turn.pk for turn in turns), [*changes, {}], strict=True))
    revise_entries(simulation=main, edits=edits)
    assert expected == (
        derived(tale),
        erik.skills.get().practices.count(),
        Transition.objects.count(),
    )


def test_many_edits_take_few_queries_and_are_checked(tale, stranger, django_assert_max_num_queries):
    lines = [{"body": f"Bell {n} rang.", "witnesses": ["mira"]} for n in range(200)]
    tale.api.post(tale.at("saga", "/entries"), lines)
    main, edit = tale.world.main, {"speaker": tale.node("erik"), "type": "dialog"}
    edits = dict.fromkeys(main.turns.values_list("pk", flat=True), edit)
    with pytest.raises(NotFound):
        revise_entries(simulation=main, edits=edits | {stranger.world.main.turns.get().pk: edit})
    with pytest.raises(Invalid):
        revise_entries(simulation=main, edits={pk: {"body": "No."} for pk in edits})
    with django_assert_max_num_queries(100):
        revise_entries(simulation=main, edits=edits)
    assert tale.node("erik").remembrances.count() == 200


def test_a_split_follows_the_narration_and_never_a_guess(tale):
    tale.add("character", "Mr. Holt", aliases=["Mrs. Holt"])
    holt = "mr-holt"
    first = tale.write("Mrs. Holt sat down.", holt, scene="Parlour")
    tale.write("“Mr. Holt must never know.”", "erik", speaker=holt)
    tale.write("Mr. Holt shut the door.", holt, scene="Study")
    tale.write("“Mrs. Holt is silly,” said Erik.", holt, speaker="erik")
    tale.write("The clock struck.", holt, scene="Hall")
    tale.write("Mr. Holt kissed Mrs. Holt.", holt, scene="Garden")
    tale.write("The rain fell.", holt, scene="Lane")
    tale.revise(holt, first["memories"][0], add_details="It hurt.")
    fork = tale.fork()
    made = split(tale, holt, names=["mrs. holt"], scenes=[{"story": "saga", "name": "Lane"}])
    assert (made["character"]["title"], made["moved"], made["unclear"]) == ("Mrs. Holt", 6, 4)
    hers = [n for n, who in enumerate(heard(tale)) if "mrs-holt" in who]
    assert (hers, heard(fork), tale.node(holt).aliases) == ([0, 1, 6], heard(tale), [])
    assert "Mrs. Holt: “Mr. Holt must never know.”" in tale.texts("erik")
    assert not any("never know" in text for text in tale.texts(holt))
    assert tale.node("mrs-holt").remembrances.filter(details="It hurt.").count() == 2


def test_a_split_may_take_the_title(tale):
    tale.api.patch(tale.at("ash"), {"aliases": ["Cinder"]})
    tale.write("Cinder slept.", "ash", scene="One")
    tale.write("Ash woke.", "ash", scene="Two")
    new = split(tale, "ash", names=["Ash"])["character"]["slug"]
    assert (tale.node("ash").title, heard(tale)) == ("Cinder", [["ash"], [new]])


@pytest.mark.parametrize("kind", ["place", "object"])
def test_a_thing_neither_speaks_nor_remembers(tale, kind):
    furnish(tale)
    line = tale.write("Mira is far away.", "ash", speaker="mira")
    told = tale.tell("mira", line["memories"][0], "erik")
    belief = tale.believe("ash", "It is large", about="mira")
    assert tale.api.get(tale.at("mira", "/kind"))["lines"] >= 2
    changed = tale.api.post(tale.at("mira", "/kind"), {"to": kind, "confirm": True}, 200)
    node = tale.node("mira")
    assert (changed["kind"], kinds.losses_of(node)) == (kind, (0, 0, 0, 0, 0))
    assert "Someone: Mira is far away." in tale.texts("ash")
    assert tale.api.get(f"/entries/{told['id']}")["speaker"] is None
    assert (tale.claim(belief)["active"], node.minds.count()) == (True, 0)


def test_a_played_character_stays_one(tale):
    accounts.create_user(username="pat", password=PASSWORD)
    members.set_member(world=tale.world, username="pat", role="player", character=tale.node("ash"))
    refusal = tale.api.post(tale.at("ash", "/kind"), {"to": "place", "confirm": True}, 409)
    assert refusal["code"] == "is_played"


def test_a_newcomer_to_a_scene_hears_no_whisper(tale):
    tale.add("character", "Oda")
    tale.write("The fire burned.", "mira", "erik", "ash")
    tale.write("The key is in the well.", "erik", speaker="mira")
    tale.write("Good night.", "mira", "erik", speaker="ash")
    tale.write("I hate them.", "mira", speaker="mira")
    counts = recast(tale, add=["oda"], remove=["ash"])
    assert counts == {"changed": 2, "withheld": 2, "still_spoken": 1}
    assert tale.texts("oda") == ["Ash: Good night.", "The fire burned."]
    assert tale.texts("ash") == ["Ash: Good night."]


@pytest.mark.parametrize(
    ("audiences", "private"),
    [
        ("ab ab abs ab ab ab", "......"),  # A servant looks in.
        ("ab a a a a a a a a a", ".xxxxxxxxx"),  # A long letter is read.
        ("abc ab ab ab ab ab ab ab ab ab ab abc", ".xxxxxxxxxx."),  # Two step aside.
        ("abc abc ax", "..x"),
        ("a a", ".."),
    ],
)
def test_private_entries(audiences, private):
    found = private_entries([set(each) for each in audiences.split()])
    assert "".join(".x"[is_private] for is_private in found) == private


def test_each_correction_has_a_page(tale, pages):
    tale.write("The fire burned.", "mira", "ash")
    address = tale.url("scene-cast", "saga", tale.world.main.scenes.get().pk)
    assert address in pages.get(tale.url("story", "saga")).text
    open_form(pages, address, "Save").send(add=["erik"], remove=["mira"])
    assert heard(tale) == [["ash", "erik"]]
    assert tale.url("character-merge", "ash") in pages.get(tale.url("node-edit", "ash")).text
    open_form(pages, tale.url("character-merge", "ash"), "Merge").send(into="mira")
    open_form(pages, tale.url("character-split", "mira"), "Split").send(names=["Ash"])
    assert (heard(tale), tale.node("ash").title) == ([["erik", "mira"]], "Ash")
    stale = open_form(pages, tale.url("character-kind", "erik"), "Delete the memories")
    tale.write("A bell rang.", "erik")
    assert "Nothing was done" in stale.send().text
    open_form(pages, tale.url("character-kind", "erik"), "Delete the memories").send()
    assert tale.node("erik").kind == "place"
