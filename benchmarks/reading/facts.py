"""Measures facts, contradictions and emotions on public corpora."""

import re
from collections.abc import Sequence
from statistics import harmonic_mean, mean
from typing import Any

from analysis.text.language import language
from benchmarks.reading.chats import LISTENER, SPEAKER, Server, Talk
from training.meaning.lines import EKMAN

Turns = Sequence[dict[str, Any]]

LEAST_OVERLAP = 0.4
COMMENTS_AT_ONCE = 200


def facts(server: Server, talks: Sequence[Turns]) -> tuple[float, float, float]:
    """Return the share of claims that match a fact, the share of facts covered, and their F1."""
    matched, covered = [], []
    for turns in talks:
        (talk := Talk(server)).write(*_dialog(turns))
        claims = [_words(c["statement"]) for c in talk.claims() if c["subject"] == "@robin"]
        listed = (fact for turn in turns for fact in turn["facts"])
        wanted = [_words(each) for fact in listed for each in re.split(r"(?<=[.!?])\s+", fact)]
        matched += [any(_match(claim, fact) for fact in wanted) for claim in claims]
        covered += [any(_match(claim, fact) for claim in claims) for fact in wanted]
    return mean(matched), mean(covered), harmonic_mean([mean(matched), mean(covered)])


def contradictions(
    server: Server, pairs: Sequence[Sequence[str]], talks: Sequence[Turns]
) -> tuple[float, float]:
    """Return how many of 100 pairs are linked, and the links within the talks per 100 lines."""
    found, false, lines = 0, 0, 0
    for (before, after), turns in zip(pairs, talks, strict=True):
        texts, speakers = _dialog(turns)
        memories = (talk := Talk(server)).write(
            [before, *texts, after], [SPEAKER, *speakers, SPEAKER]
        )
        first, *between, last = (memory["id"] for memory in memories)
        links = _links(talk)
        found += any({first, last} <= link for link in links)
        false += sum(link <= set(between) for link in links)
        lines += len(between)
    return 100 * found / len(pairs), 100 * false / lines


def emotions(server: Server, comments: Sequence[tuple[str, list[str]]]) -> float:
    """Return the macro F1 of the memories' emotion tags, in Ekman's grouping with neutral."""
    groups = {f"#emotion:{ours}": group for group, names in EKMAN.items() for ours in names}
    found = []
    for start in range(0, len(comments), COMMENTS_AT_ONCE):
        talk = Talk(server, forms_beliefs=False)
        written = talk.write([text for text, _labels in comments[start : start + COMMENTS_AT_ONCE]])
        tiers = talk.get("memories")
        listed = [m for name in ("short_term", "medium_term", "long_term") for m in tiers[name]]
        tags = {
            m["id"]: m["tags"]
            for m in (*listed, *talk.get("memories/archive", "limit=1000")["results"])
        }
        found += [{groups[t] for t in tags[m["id"]] if t in groups} or {"neutral"} for m in written]
    pairs = [(ours, set(labels)) for ours, (_text, labels) in zip(found, comments, strict=True)]
    return mean(
        2
        * sum(group in a & b for a, b in pairs)
        / sum((group in a) + (group in b) for a, b in pairs)
        for group in EKMAN
    )


def _dialog(turns: Turns) -> tuple[list[str], list[str]]:
    texts = [turn[key] for turn in turns for key in ("said", "reply")]
    said = [(text, (SPEAKER, LISTENER)[n % 2]) for n, text in enumerate(texts) if text.strip()]
    return [text for text, _speaker in said], [speaker for _text, speaker in said]


def _links(talk: Talk) -> set[frozenset[str]]:
    """Return the memories behind each conflict and supersession, of either character."""
    route = f"/api/nodes/{{}}/claims?world={talk.slug}&active=all&limit=1000"
    listed = (talk.server.call("GET", route.format(name))["results"] for name in ("robin", "mira"))
    claims = {claim["id"]: claim for some in listed for claim in some}
    conflicts = talk.server.call("GET", f"/api/worlds/{talk.slug}/conflicts")["results"]
    sides = [(pk, claim["superseded_by"]) for pk, claim in claims.items() if claim["superseded_by"]]
    sides += [each["claim_ids"] for each in conflicts if each["claim_ids"]]
    cited = ((claims[pk]["supporting_memory_ids"] for pk in two) for two in sides)
    links = [frozenset(pk for ids in two for pk in ids) for two in cited]
    return {*links, *(frozenset(each["memory_ids"]) for each in conflicts if each["memory_ids"])}


def _words(text: str) -> set[str]:
    found = re.findall(r"[a-z]+(?:'[a-z]+)?", text.lower())
    bare = (word.removesuffix("'s") for word in found if word not in language("en").stopwords)
    return {word[:4] for word in bare if word != SPEAKER.lower()}


def _match(one: set[str], other: set[str]) -> bool:
    return bool(one and other) and 2 * len(one & other) / (len(one) + len(other)) >= LEAST_OVERLAP
