"""Random stories with changes by hand between their turns, which can be played in any world."""

import itertools
import random
from contextlib import suppress
from dataclasses import asdict

from characters.context import build_context
from characters.quests import decisions
from characters.quests.descriptions import QuestDescriber
from characters.quests.hooks import quests_of
from claims import beliefs
from claims.services import claims, conflicts
from core.errors import Refusal
from memories.knowledge import Viewpoint, known, load
from memories.recall.search import recall
from memories.services import aging_runs, curation, lore
from memories.services.traits import set_traits
from relations.between_characters import bond_with, bonds_of
from relations.services.scenes import rescore_scene
from skills.abilities import abilities_of
from skills.memory_details import cards_of
from skills.services import practice, records
from stories import entries
from worlds.calendar import DAY, GREGORIAN, HOUR
from worlds.directory import Directory
from worlds.moments import LATEST
from worlds.services import factions, nodes, scenes, worlds
from worlds.turns import Draft

START = GREGORIAN.parse("1203-11-28T12:00")
CAST = ["Mira", "Erik", "Ash"]
TEXTS = [
    "Hello.",
    "Erik lent her the brass key.",
    "I trust you, my dear friend, and I hid the ruby in the well.",
    "I hate you, you liar!",
    "Mira climbs the tower wall.",
    "Erik loves figs.",
    "Erik hates figs.",
    "The raiders murdered her father, and she screamed in terror.",
    "Mira promised Erik 12 crowns. The sky was grey. A cart rolled by. " + "The day wore on. " * 9,
]
STATEMENTS = ["It is safe", "It is not safe", "It holds a key"]
numbers = itertools.count()


def line(rng, day):
    return {
        "body": rng.choice(TEXTS),
        "speaker": rng.choice([None, 0, 1, 2]),
        "witnesses": rng.sample(range(3), rng.randint(1, 3)),
        "day": day,
    }


def script(seed, kinds, length=22):
    """Each step is the name of a `Play` method and its arguments. A turn is named by its number."""
    rng, day, turns = random.Random(seed), 0, 1
    steps = [("learn", {"who": 0, "name": "Climbing"}), ("write", line(rng, 0))]
    for _ in range(length):
        kind, who = rng.choice(["write"] * (len(kinds) // 2) + kinds), rng.randrange(3)
        day += rng.choice([0, 0, 1, 4, 40, 100]) * (kind in ("write", "move"))
        held = {"who": who, "turn": rng.randint(max(1, turns - 3), turns)}
        arguments = {
            "write": line(rng, rng.choice([None, day, day, day - 50])),
            "tell": held | {"to": rng.randrange(3), "content": rng.choice(["", "", TEXTS[6]])},
            "move": {"day": day},
            "remember": {"who": who, "content": rng.choice(TEXTS), "importance": rng.randint(1, 9)},
            "weigh": held | {"importance": rng.choice([1, 8])},
            "reword": held,
            "link": held | {"other": rng.randint(1, turns)},
            "pin": held,
            "unpin": held,
            "forget": held,
            "trait": {"who": who, "quality": rng.choice(["poor", "excellent"])},
            "drink": {"who": who, "effect": rng.choice(["detail_loss", "partial_blackout", ""])},
            "believe": held
            | {"statement": rng.choice(STATEMENTS), "stance": rng.choice(["believes", "doubts"])},
            "rethink": {
                "who": who,
                "statement": rng.choice(STATEMENTS),
                "active": rng.random() < 0.6,
            },
            "resolve": {"choice": rng.choice(["keep_both", "keep_first", "dismiss"])},
            "learn": {"who": who, "name": rng.choice(["Climbing", "Rowing"])},
            "train": {"who": 0},
            "block": {"who": 0},
            "unlearn": {"who": who},
            "rescore": {"who": who, "trust": rng.choice([0.1, 0.9, None])},
            "stage": {"name": rng.choice("abc"), "cast": rng.sample(range(3), 2)},
            "join": {"who": who, "stays": rng.random() < 0.7},
            "proclaim": {"to_all": rng.random() < 0.3, "content": f"The password is key {day}."},
            "decide": {"who": who, "status": rng.choice(["accepted", "dismissed"])},
        }[kind]
        turns += kind in ("write", "tell")
        steps.append((kind, arguments))
    return steps


def split(steps, turn):
    """Before the step that writes the turn after this one."""
    writes = [n for n, (kind, _arguments) in enumerate(steps) if kind in ("write", "tell")]
    cut = writes[turn] if turn < len(writes) else len(steps)
    return steps[:cut], steps[cut:]


class Play:
    def __init__(self, owner):
        world = worlds.create_world(owner=owner, title=f"w{next(numbers)}")
        kinds = {"Saga": "story", "Mill": "place", "Guild": "faction"} | dict.fromkeys(
            CAST, "character"
        )
        made = [nodes.create_node(world=world, kind=kind, title=t) for t, kind in kinds.items()]
        self.story, self.mill, self.guild, *self.cast = made
        self.simulation = world.main

    def play(self, steps):
        """Returns the steps as they went. One that is refused is left out, or becomes a note."""
        done = []
        for kind, arguments in steps:
            try:
                getattr(self, kind)(**arguments)
                done.append((kind, arguments))
            except (Refusal, LookupError):
                if kind == "tell":
                    self.write(**NOTE)
                    done.append(("write", NOTE))
            aging_runs.catch_up(simulation=self.simulation)
        return done

    def fields(self, body, speaker, witnesses, day):
        return {
            "body": body,
            "type": "note"
            if body == NOTE["body"]
            else "narration"
            if speaker is None
            else "dialog",
            "speaker": None if speaker is None else self.cast[speaker],
            "witnesses": [self.cast[n] for n in witnesses],
            "story_time": None if day is None else START + day * DAY + HOUR,
        }

    def whose(self, who):
        return {"character": self.cast[who], "simulation": self.simulation}

    def held(self, who, turn):
        theirs = self.simulation.remembrances.filter(character=self.cast[who])
        return theirs.filter(turn__sequence=turn)[0]

    def write(self, **given):
        drafts = [Draft(**self.fields(**given))]
        entries.write_entries(simulation=self.simulation, story=self.story, drafts=drafts)

    def tell(self, who, turn, to, content):
        entries.tell(memory=self.held(who, turn), listeners=[self.cast[to]], content=content)

    def move(self, day):
        aging_runs.move_clock(simulation=self.simulation, to=START + day * DAY + 2 * HOUR)

    def remember(self, who, **fields):
        curation.add_memory(**self.whose(who), **fields)

    def weigh(self, who, turn, importance):
        curation.revise_memory(memory=self.held(who, turn), importance=importance, override=True)

    def reword(self, who, turn):
        curation.revise_memory(memory=self.held(who, turn), content="She slept.", override=True)

    def link(self, who, turn, other):
        links = [self.held(who, other).atom_id]
        curation.revise_memory(memory=self.held(who, turn), links=links, override=True)

    def pin(self, who, turn):
        curation.restore_memory(memory=self.held(who, turn))

    def unpin(self, who, turn):
        curation.revise_memory(memory=self.held(who, turn), pin=False)

    def forget(self, who, turn):
        if (memory := self.held(who, turn)).is_forgotten:
            raise LookupError
        curation.forget_memory(memory=memory, override=True)

    def trait(self, who, quality):
        set_traits(**self.whose(who), memory_quality=quality)

    def drink(self, who, effect):
        conditions = {"drunk": effect} if effect else {}
        set_traits(**self.whose(who), memory_conditions=conditions, states=["drunk"])

    def believe(self, who, turn, **claim):
        cited = []
        with suppress(LookupError):
            cited = [m.atom_id for m in [self.held(who, turn)] if not m.is_forgotten]
        parties = {"simulation": self.simulation, "observer": self.cast[who], "subject": self.mill}
        claims.hold_claim(**parties, category="other", supporting_memory_ids=cited, **claim)

    def rethink(self, who, **edits):
        theirs = self.simulation.claims.filter(observer=self.cast[who]).order_by("created_at")
        claims.revise_claim(claim=theirs[0], version=None, **edits)

    def resolve(self, choice):
        waiting = self.simulation.conflicts.filter(choice="")
        first = sorted(waiting, key=lambda conflict: (conflict.observer.slug, conflict.texts))[0]
        conflicts.resolve_conflict(conflict=first, choice=choice)

    def learn(self, who, name):
        records.add_skill(**self.whose(who), name=name)

    def skill(self, who):
        return abilities_of(Viewpoint(self.cast[who], self.simulation)).skills[0]

    def train(self, who):
        practice.train(skill=self.skill(who), progress=60)

    def block(self, who):
        records.revise(row=self.skill(who), blocked_by="" if self.skill(who).blocked_by else "Fear")

    def unlearn(self, who):
        records.remove(row=self.skill(who))

    def rescore(self, who, trust):
        bond = bonds_of(Viewpoint(self.cast[who], self.simulation))[0]
        scoring = {} if trust is None else {"signals": {"trust": trust}}
        rescore_scene(
            **self.whose(who), other=bond.other, scene_id=bond.meetings[0].scene_id, **scoring
        )

    def stage(self, name, cast):
        people = [self.cast[n] for n in cast]
        scenes.set_scene(simulation=self.simulation, story=self.story, name=name, cast=people)

    def join(self, who, stays):
        change = {"joining" if stays else "leaving": [self.cast[who]]}
        factions.change_members(simulation=self.simulation, faction=self.guild, **change)

    def proclaim(self, to_all, content):
        lore.add_lore(
            simulation=self.simulation, faction=None if to_all else self.guild, content=content
        )

    def decide(self, who, status):
        quest = quests_of(Viewpoint(self.cast[who], self.simulation))[-1]
        decisions.decide(**self.whose(who), quest_id=quest.pk, status=status)

    def state(self, moment=LATEST):
        """All that can be read of each character, without ids, versions and audits."""
        directory = Directory(self.simulation)
        views = [Viewpoint(who, self.simulation, moment) for who in self.cast]
        return {
            f"{view.character} {name}": value
            for view in views
            for name, value in mind(view, directory).items()
        }

    def stage_now(self):
        scene = scenes.current_scene(self.simulation, self.story)
        cast = scene and (scene.name, [node.slug for node in scene.cast.all()])
        members = [node.slug for node in factions.members_of(self.simulation, self.guild)]
        return cast, members, self.simulation.now, self.simulation.last_sequence


NOTE = {"body": "A note.", "speaker": None, "witnesses": [], "day": None}
SHOWN = "sequence learned_at tier content full_text importance confidence stance pinned event_type "
SHOWN += "context category triggers effects marks"


def mind(view, directory):
    rows = known(view).order_by("sequence", "learned_at", "turn__sequence", "atom__summary", "pk")
    memories = load(view, rows)
    texts = {memory.atom_id: memory.content for memory in memories}
    return {
        "memories": [
            (
                [getattr(card.memory, name) for name in SHOWN.split()],
                card.step and card.step[:2],
                sorted(texts[pk] for pk in texts if str(pk) in card.memory.linked),
                [skill.name for skill in card.skills],
            )
            for card in cards_of(view, memories, with_links=False)
        ],
        "traits": asdict(view.traits),
        "beliefs": [
            (
                [
                    getattr(b.claim, name)
                    for name in ("statement", "stance", "confidence", "active", "unsupported")
                ],
                sorted(memory.content for memory in b.memories_for),
                b.claim.active and (b.in_conflict, b.is_torn),
            )
            for b in beliefs.load(beliefs.held(view, active=None))
        ],
        "skills": [
            (
                skill.name,
                skill.level,
                skill.progress,
                skill.blocked_by,
                view.clock and skill.last_used,
            )
            for skill in abilities_of(view).skills
        ],
        "bonds": [
            (bond.other.slug, bond_with(view, bond.other, directory).course.vector)
            for bond in bonds_of(view, directory)
        ],
        "recall": sorted(
            (m.content, m.score) for m in recall(view, "Erik's key, or figs?", limit=99)
        ),
        "context": sorted(
            build_context(
                view,
                "Who climbs the Mill for the key?",
                involved=[*directory.of_kind("character")],
                max_tokens=9000,
            ).text.splitlines()
        ),
        "quests": [
            (told.hook, told.quest.status)
            for told in QuestDescriber(directory, view.moment).describe(quests_of(view))
            if len(told.quest.memories) < 2  # a clash of two memories is not kept once it has ended
        ],
    }
