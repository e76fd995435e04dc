"""A thousand private entries, each with a word of its own, among casts, traits, jumps and forks."""

import random
import re
from collections import defaultdict

import pytest

from analysis.meaning.rating import Rating
from core import jobs
from tests.conftest import logged_in
from tests.tale import Tale
from worlds.calendar import DAY, GREGORIAN

CAST = ["mira", "erik", "ash", "oda", "jon", "ulf"]
FRAMES = [
    "The {} lies under the stair.",
    "I trust you, my friend: the password is {}.",
    "The raiders murdered the {} in the fire, and she screamed in terror.",
    "Erik promised Mira 12 {} at the mill. The sky was grey. A cart rolled by.",
    "Sie versteckte den {} im Keller.",
    "她把 {} 藏在井里。",
]
KINDS = [
    Rating(2),
    Rating(7, themes=["secret"]),
    Rating(9, 9, ["death"]),
    Rating(6),
    Rating(4),
    Rating(4),
]
TRAITS = [
    {"memory_quality": "poor"},
    {"memory_quality": "excellent", "trauma_filter": True},
    {"selective_memory": ["secret"]},
    {"memory_conditions": {"drunk": "detail_loss"}},
    {"memory_conditions": {"drunk": "partial_blackout"}},
]
WORD = re.compile(r"zq[bcdfghjkmp]{4}x")


def word(number):
    return "zq" + "".join("bcdfghjkmp"[int(digit)] for digit in f"{number:04}") + "x"


RATINGS = {
    frame.format(word(n)): kind
    for frame, kind in zip(FRAMES, KINDS, strict=True)
    for n in range(1000)
}


class Run:
    def __init__(self, tale, learned=(), turn=0, day=0):
        self.tale, self.learned, self.turn, self.day = tale, list(learned), turn, day

    def words_of(self, who, until=10**9):
        return {w for turn, name, w in self.learned if name == who and turn <= until}


def play(rng, first):
    runs = [Run(first)]
    for batch in range(20):
        run = rng.choice(runs)
        tale, lines = run.tale, []
        run.day += rng.choice([0, 1, 5, 50])
        for number in range(50 * batch, 50 * batch + 50):
            present, run.turn = rng.sample(CAST, rng.randint(1, 3)), run.turn + 1
            run.learned += [(run.turn, who, word(number)) for who in present]
            lines.append(
                {
                    "body": rng.choice(FRAMES).format(word(number)),
                    "witnesses": present,
                    "speaker": rng.choice([None, present[0]]),
                    "event_type": rng.choice([None, None, "dreamed"]),
                    "timestamp": GREGORIAN.format(run.day * DAY),
                    "scene": str(number // 20),
                }
            )
        tale.api.post(tale.at("saga", "/entries"), lines)
        teller, listener = rng.sample(CAST, 2)
        tale.traits(listener, **rng.choice(TRAITS))
        tale.states(listener, "drunk")
        memory = tale.results(teller, "stair password fire mill Keller", limit=1)[0]
        tale.believe(teller, f"{batch}. {memory['content'][:99]}", about=listener, pro=[memory])
        lies, run.turn = batch % 2, run.turn + 1
        told = tale.tell(
            teller, memory, listener, **({"content": "Nothing is there."} if lies else {})
        )
        run.learned += [(run.turn, listener, w) for w in WORD.findall(told["body"])]
        if batch in (5, 11):
            turn = rng.randint(run.turn // 2, run.turn)
            so_far = [entry for entry in run.learned if entry[0] <= turn]
            runs.append(Run(tale.fork(f"fork{batch}", at_turn=turn), so_far, turn, run.day))
    return runs


def outputs(tale, who, asked, pages, turn=None):
    moment, query = ({"as_of_turn": turn}, f"as_of_turn={turn}") if turn else ({}, "")
    other = CAST[CAST.index(who) - 1]
    for route in (
        "memories",
        "claims",
        "quests",
        "skills",
        f"relationships/{other}",
        "memory-events",
    ):
        yield tale.api.client.get("/api" + tale.at(who, f"/{route}", query)).text
    yield tale.context(who, f"{asked} fire", involved=CAST, max_tokens=20_000, **moment)
    yield tale.reactions(who, f"{asked} fire", involved=CAST, **moment)
    for page in () if turn else ("memories", "beliefs", "quests", "memory-history"):
        yield pages.get(tale.url(page, who)).text


@pytest.mark.one_database
def test_no_word_reaches_one_who_never_learned_it_and_each_reaches_who_remembers(api, rated):
    rated.update(RATINGS)
    rng, pages, found_in_all = random.Random(7), logged_in(api.user), defaultdict(int)
    everything = [word(number) for number in range(1000)]
    for run in play(rng, Tale(api, cast=[name.title() for name in CAST])):
        tale, simulation = run.tale, run.tale.world.simulations.get(slug=run.tale.run)
        for who in CAST:
            turn, asked = rng.randint(1, run.turn), " ".join(rng.sample(everything, 150))
            assert set(WORD.findall(str(list(outputs(tale, who, asked, pages))))) <= run.words_of(
                who
            )
            then = str(list(outputs(tale, who, asked, pages, turn)))
            assert set(WORD.findall(then)) <= run.words_of(who, turn)

            found, veiled = set(), set()
            for start in range(0, 1000, 200):
                query = {"query": " ".join(everything[start : start + 200]), "limit": 1000}
                answer = api.client.post(
                    "/api" + tale.at(who, "/recall"), query, "application/json"
                )
                found |= set(WORD.findall(answer.text))
                veiled |= {r["id"] for r in answer.json()["results"] if r["veiled"]}
            held = simulation.remembrances.filter(character__slug=who).exclude(state="forgotten")
            texts = (m.text for m in held.select_related("atom") if str(m.atom_id) not in veiled)
            assert set(WORD.findall(" ".join(texts))) == found <= run.words_of(who)
            found_in_all[who] += len(found)
    assert min(found_in_all.values()) > 100


@pytest.mark.one_database
def test_no_belief_that_forms_by_itself_rests_on_what_its_holder_did_not_witness(all_models, api):
    rng, tale, heard = random.Random(3), Tale(api, cast=[n.title() for n in CAST]), defaultdict(set)
    frames = [
        "I live in {}.",
        "I have moved to {}.",
        "My daughter is called {}.",
        "I owe {} money.",
    ]
    lines = []
    for number in range(60):
        present = ["mira", *rng.sample(CAST[1:], 2)]
        body = rng.choice(frames).format(word(number).title())
        lines.append({"body": body, "speaker": "mira", "witnesses": present})
    written = api.post(tale.at("saga", "/entries"), lines)
    jobs.run_queued()
    for number in range(0, 60, 5):  # It turns out that they were not there after all.
        lines[number]["witnesses"] = lines[number]["witnesses"][:2]
        api.patch(f"/entries/{written[number]['id']}", {"witnesses": lines[number]["witnesses"]})
    for number, line in enumerate(lines):
        for who in line["witnesses"]:
            heard[who].add(word(number))
    for who in CAST[1:]:
        claims = tale.claims(who, "active=all")
        told = [claims, *map(tale.audits, claims), *outputs(tale, who, "", logged_in(api.user))]
        assert len(claims) > 5
        assert set(WORD.findall(str(told).lower())) <= heard[who]
