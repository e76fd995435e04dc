"""Fills a data folder with a world of many characters, through the usual services."""

import random
import sys
from itertools import cycle
from pathlib import Path

from benchmarks.conversations import texts_in
from benchmarks.server import set_up_django

MEMORIES_EACH, CAST, LINES_PER_SCENE, BELIEFS_EACH = 1000, 10, 50, 5
START = 1_700_000_000


def name_of(number: int) -> str:
    return f"Mar{str(number).translate(str.maketrans('0123456789', 'bakedinoru'))}x"


def fill(characters: int, texts: list[str]) -> None:
    """Create the world. All its scenes happen within a day, so that no memory has aged."""
    from claims.services.claims import hold_claim
    from core import accounts
    from core.database import large_page_cache
    from stories.entries import write_entries
    from worlds.services.nodes import create_node
    from worlds.services.worlds import create_world
    from worlds.turns import Draft

    world = create_world(owner=accounts.create_user(username="bench"), title="City")
    story = create_node(world=world, kind="story", title="Saga")
    names = map(name_of, range(characters))
    people = [create_node(world=world, kind="character", title=name) for name in names]
    run, rng, lines, number = world.main, random.Random(1), cycle(texts), 0  # noqa: S311
    for _round in range(MEMORIES_EACH // LINES_PER_SCENE):
        drafts, order = [], rng.sample(people, len(people))
        for first in range(0, characters, CAST):
            cast, number = order[first : first + CAST], number + 1
            where = {"witnesses": cast, "scene": f"Scene {number}", "story_time": START + number}
            drafts += [
                Draft(body=next(lines), speaker=rng.choice(cast), **where)  # type: ignore[arg-type]
                for _line in range(LINES_PER_SCENE)
            ]
        with large_page_cache():
            write_entries(simulation=run, story=story, drafts=drafts)
    for person in people:
        for other in rng.sample([each for each in people if each != person], BELIEFS_EACH):
            belief = {"category": "other", "statement": next(lines), "stance": "believes"}
            hold_claim(simulation=run, observer=person, subject=other, **belief)  # type: ignore[arg-type]


if __name__ == "__main__":
    folder, size, source = sys.argv[1:]
    set_up_django(folder, WORLDREAM_EMBEDDER="none")
    fill(int(size), texts_in(Path(source)))
