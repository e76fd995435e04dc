"""Floors for what `make bench-reading` measures, on a part of the project's held-out lines."""

import json
from statistics import mean

import pytest

from analysis.instructions import LIKELY, instruction_odds
from benchmarks.giveaways import giveaways_warned_of
from benchmarks.reading import facts, relationships, what_matters
from core import embedder, jobs
from training.lines import HELD_OUT, examples
from training.relationships.lines import tones

pytestmark = pytest.mark.one_database


class InProcess:
    def __init__(self, api):
        self.api, self.wait_for_jobs = api, jobs.run_queued

    def call(self, method, path, body=None):
        response = self.api.client.generic(method, path, json.dumps(body), "application/json")
        assert response.status_code < 300, response.text
        return response.json() if response.content else None


@pytest.fixture
def server(all_models, api):
    return InProcess(api)


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_vital_lines_are_kept_for_a_year_and_trivial_ones_are_not(multilingual, server, language):
    vital, trivial = what_matters.kept(server, language, every=5)
    assert trivial <= 0.2 < 0.8 <= vital


def test_a_small_context_has_the_casual_update(server):
    has_update, is_stale = what_matters.updates(server, "en", blocks=[14, 18])
    assert is_stale <= 0.25 < 0.7 <= has_update


def held_out(name):
    return json.loads((HELD_OUT / f"{name}.json").read_text(encoding="utf-8"))


def test_the_facts_of_a_talk_become_beliefs(server):
    assert facts.facts(server, held_out("talks")[:12])[2] >= 0.55


def test_contradictions_are_found_and_seldom_made_up(server):
    found, false = facts.contradictions(
        server, held_out("contradictions")[:16], held_out("talks")[:16]
    )
    assert (found >= 25, false <= 1) == (True, True)


def test_emotions_are_tagged(server):
    rows = (row.split("\t") for row in (HELD_OUT / "emotions.tsv").read_text("utf-8").splitlines())
    assert facts.emotions(server, [(text, [label]) for text, label in rows]) >= 0.45


def test_paraphrased_giveaways_are_warned_of_and_lookalikes_seldom(server):
    caught, false = giveaways_warned_of(server, what_matters.held_out("paraphrases", "en")[:20])
    assert (caught >= 15, false <= 2) == (True, True)


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_cues_and_requests_are_found_and_seldom_made_up(multilingual, server, language):
    server.call("PUT", "/api/v1/memories/user", {"language": language})
    lines = [line for line in tones(HELD_OUT) if line.language == language]
    found = relationships.cues(server, lines)
    assert all(precision >= 0.8 and recall >= 0.5 for precision, recall in found.values())


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_grave_deeds_are_found_with_their_direction(multilingual, language):
    assert min(relationships.grave_deeds(embedder.reading_model(language), language)) >= 0.8


def test_trust_falls_in_someone_who_is_seen_to_rob_and_kill(server):
    scenes = what_matters.held_out("wrongs", "en")
    assert relationships.trust_after_wrongs(server, scenes)[0] <= 0.3


def test_instructions_are_told_from_the_story(reader):
    lines = [line for line in examples("prompts", HELD_OUT) if line.language == "en"]
    odds = {"story": [], "instruction": []}
    for line in lines:
        odds[line.label].append(instruction_odds(line.text, reader, "en"))
    caught, mistaken = (mean(each >= LIKELY for each in odds[k]) for k in ("instruction", "story"))
    assert mistaken <= 0.04 < 0.9 <= caught
