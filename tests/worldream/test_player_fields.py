"""No field reaches a player unless it is listed here. A new field is covered without an edit."""

import pytest

from characters.models import QuestWording
from chats.models import ConversationSource, Transcript
from stories.models import ContinuityCheck, Dismissal
from tests.api import Api
from tests.conftest import logged_in
from tests.worldream import players
from tests.worldream.planting import WORD, models_without_a_row_in, plant_words
from tests.worldream.routes import furnish
from transfer.models import Card, Import, ImportStep, Provenance
from worlds.models import Doubt
from worlds.services import members

A_PLAYER_MAY_SEE = {
    "worlds.World": "title calendar_rules",
    "worlds.Node": "title",
    "memories.MemoryAtom": "summary",
    "memories.Remembrance": "wording gist details tags triggers effects",
    "memories.Disposition": "states",
    "claims.Claim": "statement normalized_statement model",
    "skills.Skill": "name subskills modifiers cues blocked_by next_milestone",
    "skills.Condition": "name trigger effect",
}
ALLOWED = {f"{m}.{name}" for m, names in A_PLAYER_MAY_SEE.items() for name in names.split()}


def fill_every_table(tale):
    """Give the world a row of each model. Return the values for the routes' parameters."""
    values = furnish(tale)
    old = tale.remember("mira", "Erik lit the lantern at dusk.", tier="long", location="mill")
    tale.node("mira").remembrances.filter(atom=old["id"]).update(gist="Erik lit it.")
    altered = tale.write("The heron ate a fish.", "mira", "erik")["memories"][0]
    tale.revise("mira", altered, content="The heron ate.")
    told = tale.tell("erik", altered, "mira")
    tale.write("Erik is tall.", "mira")
    tale.api.put(tale.at("mira", "/situation"), {"situation": "Dusk.", "involved": ["erik"]})
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira"]})
    scoring = f"/relationships/erik/scenes/{values['scene_id']}"
    tale.api.put(tale.at("mira", scoring), {"signals": {"trust": 0.9}})
    quest = tale.quests("mira")[0]
    tale.decide("mira", quest, "accept")
    tale.decide("mira", quest, "dismiss")
    tale.move_clock("1203-05-08T12:00:00Z")

    main, mira, owner = tale.world.main, tale.node("mira"), tale.api.user
    atom = main.atoms.get(pk=altered["id"])
    upload = Import.objects.create(user=owner, simulation=main)
    ImportStep.objects.create(source=upload)
    Card.objects.create(node=mira)
    Provenance.objects.create(atom=atom)
    QuestWording.objects.create(simulation=main, character=mira, skill_id=values["skill_id"])
    transcript = Transcript.objects.create(simulation=main, persona=owner.personas.get())
    owner.gateway_requests.create(simulation=main, character=mira, outcome="reply")
    transcript.lines.create(number=1).turns.add(told["id"])
    Doubt.objects.create(turn_id=told["id"], kind=Doubt.Kind.WITNESS, character=mira)
    said = main.statements.create(atom=atom, event=atom.event, subject=mira, start=0, topic="home")
    said.verdicts.create(fact=atom.pk, relation="update")
    ContinuityCheck.objects.create(simulation=main, turn_id=told["id"], atom=atom, kind="unknown")
    Dismissal.objects.create(turn_id=told["id"], atom=atom)
    conversation = owner.relationships.get(character=mira).conversations.first()
    ConversationSource.objects.get_or_create(
        conversation=conversation, defaults={"first": 1, "last": 1}
    )
    return values | {"name": values["skill_id"]}


def fields_shown(planted, texts):
    """Return each field whose word was read, with one place where it was."""
    return {planted[w]: place for place, text in texts.items() for w in WORD.findall(text.lower())}


@pytest.mark.one_database
@pytest.mark.django_db(transaction=True)  # MCP tools run on another thread.
def test_a_player_reads_no_field_but_the_listed_ones(tale, owner):
    values, player = fill_every_table(tale), players.add_player(tale)
    part = {"role": "player", "character": tale.node("erik"), "simulation": tale.world.main}
    invited = members.invite(by=owner, world=tale.world, **part)
    missing = models_without_a_row_in(tale.world)
    assert not missing, f"Add a row of {missing} to fill_every_table(), or leaks from it go unseen."

    def spared(row, name):
        own = {"worlds.Node.aliases": "mira", "worlds.Simulation.slug": "main"}
        is_theirs = name in own and row.slug == own[name]
        return is_theirs or row in (player, invited.invitation)

    planted = plant_words(spared)
    api = Api(player)
    outside = [*players.addresses_outside_worlds("(?!api/|admin/)"), invited[1]]
    texts = players.read_pages(logged_in(player), tale, values, "heron lantern", outside)
    texts |= players.read_api(api, tale, values, "heron lantern")
    texts |= players.read_mcp(api, "heron lantern")
    # A search must not confirm a guess at a hidden word either.
    guesses = " ".join(word for word, name in planted.items() if name not in ALLOWED)
    texts["guesses"] = str(api.post(tale.at("mira", "/recall"), {"query": guesses}, 200))
    shown = fields_shown(planted, texts)
    assert {name: place for name, place in shown.items() if name not in ALLOWED} == {}
    assert shown.keys() == ALLOWED, "The walk no longer reaches all that a player may see."

    owner.refresh_from_db()
    author = logged_in(owner)
    author.post(tale.url("view-as"), {"character": "mira"})
    viewed = fields_shown(planted, players.read_pages(author, tale, values, "heron lantern"))
    assert {name: place for name, place in viewed.items() if name not in ALLOWED} == {}
    assert "memories.MemoryAtom.summary" in viewed


def test_a_model_without_a_row_in_the_world_is_reported(tale, stranger):
    stranger.believe("mira", "He is tall")
    assert "claims.Claim" in models_without_a_row_in(tale.world)
    tale.believe("mira", "He is tall")
    assert "claims.Claim" not in models_without_a_row_in(tale.world)
