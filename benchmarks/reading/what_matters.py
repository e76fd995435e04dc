"""Measures on held-out lines what is kept for a year, and whether news gets through."""

from collections.abc import Iterable
from datetime import timedelta
from statistics import mean

from benchmarks.reading.chats import Server, Talk
from training.lines import HELD_OUT

KEPT_AT_ONCE, UPDATES_AT_ONCE = 20, 10
TOKENS = 400
YEAR, PAUSE = timedelta(days=366), timedelta(hours=4)


def held_out(kind: str, language: str) -> list[str]:
    return (HELD_OUT / f"{kind}-{language}.txt").read_text(encoding="utf-8").splitlines()


def kept(server: Server, language: str, every: int = 1) -> tuple[float, float]:
    """Return the shares of vital and trivial lines that are a memory or a belief a year later."""
    vital, trivial = (held_out(kind, language)[::every] for kind in ("vital", "trivial"))
    worlds, found = len(vital) // KEPT_AT_ONCE, []
    for n in range(worlds):
        talk = Talk(server, language)
        pairs = zip(vital[n::worlds], trivial[n::worlds], strict=True)
        ids = [memory["id"] for memory in talk.write([line for pair in pairs for line in pair])]
        talk.move_clock(YEAR)
        left = {memory["id"] for memory in talk.get("memories")["long_term"]}
        left.update(*map(talk.sources, talk.claims()))
        found += [pk in left for pk in ids]
    return mean(found[::2]), mean(found[1::2])


def updates(
    server: Server, language: str, blocks: Iterable[int] | None = None
) -> tuple[float, float]:
    """Return the shares of contexts that have the update, and that have the old fact alone.

    In a month, a world gets ten old facts, half the chatter, the updates and the other half.
    """
    rows, chatter = (
        [row.split(" | ") for row in held_out("updates", language)],
        held_out("chatter", language),
    )
    half, has_update, is_stale = len(chatter) // 2, [], []
    for block in range(len(rows) // UPDATES_AT_ONCE) if blocks is None else blocks:
        olds, news, questions = zip(*rows[block * UPDATES_AT_ONCE :][:UPDATES_AT_ONCE], strict=True)
        talk, lines = Talk(server, language), [*olds, *chatter[:half], *news, *chatter[half:]]
        ids = [memory["id"] for memory in talk.write(lines, pause=PAUSE)]
        claims = [(claim, talk.sources(claim)) for claim in talk.claims("all")]
        for n, question in enumerate(questions):
            context = talk.context(question, TOKENS)
            shown = {item["id"] for item in context["included"]}
            shown.update(
                *(cited for claim, cited in claims if claim["statement"] in context["text"])
            )
            has_update.append(ids[len(olds) + half + n] in shown)
            is_stale.append(ids[n] in shown and not has_update[-1])
    return mean(has_update), mean(is_stale)
