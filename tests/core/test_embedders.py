import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from analysis.encoders.catalogue import LocalModel
from core import embedder, jobs
from core.embedder import Embedder
from core.worker import LocalWorker
from tests.conftest import loaded

TOPICS = [("puppy", "dog"), ("barge", "boat")]


class Embeddings(BaseHTTPRequestHandler):
    """Gives each topic an axis. The model `mirrored` has them the other way round."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"]))
        topics = TOPICS[:: -1 if asked["model"] == "mirrored" else 1]
        vectors = (
            [*(3.0 * any(w in text for w in t) for t in topics), 0.1] for text in asked["input"]
        )
        rows = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)][::-1]
        usual = self.server.profile(asked["input"], rows)
        status, rows = self.server.faults.pop(0) if self.server.faults else usual
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": rows}).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server(settings, tale):
    with HTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.asked, server.faults, server.profile = [], [], lambda texts, rows: (200, rows)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.EMBEDDER_URL = f"http://127.0.0.1:{server.server_port}/v1"
        settings.EMBEDDER, settings.EMBEDDER_KEY = "plain", "sesame"
        for text in ("A puppy barked.", "A barge sank."):
            tale.remember("mira", text)
        yield server
        server.shutdown()


def test_a_server_embeds_and_a_change_of_model_never_mixes_vectors(server, tale, settings):
    jobs.run_queued()
    assert tale.recall("mira", "dog") == ["A puppy barked."]
    assert set(server.asked) == {("/v1/embeddings", "Bearer sesame")}
    settings.EMBEDDER = "mirrored"
    assert tale.recall("mira", "dog") == []
    LocalWorker().tick()
    assert tale.recall("mira", "dog") == ["A puppy barked."]


@pytest.mark.parametrize(
    "fault", [(503, []), (200, []), (200, [{"index": 0, "embedding": [0]}] * 2)]
)
def test_when_the_server_fails_keywords_answer_and_the_work_is_retried(server, tale, fault):
    server.faults.append(fault)
    jobs.run_queued()
    assert tale.api.get("/status")["embedder_state"] == "unavailable"
    assert (tale.recall("mira", "puppy"), len(server.asked)) == (["A puppy barked."], 1)
    jobs.sweep(everything=True)
    jobs.run_queued()
    assert tale.recall("mira", "boat") == ["A barge sank."]


def gemini(texts, rows):
    return 200, [row if row["index"] else {"embedding": row["embedding"]} for row in rows]


def llama_cpp(texts, rows):
    return (500, []) if any(len(text.split()) > 150 for text in texts) else (200, rows)


def dashscope(texts, rows):
    is_refused = len(texts) > 10 or any("forbidden" in text for text in texts)
    return (400, []) if is_refused else (200, rows)


@pytest.mark.parametrize("profile", [gemini, llama_cpp, dashscope])
def test_no_limit_of_a_server_keeps_a_later_memory_from_its_vector(server, tale, profile):
    server.profile = profile
    long = "The puppy ran off. " + "It was a very long day. " * 60
    texts = [
        long,
        "A forbidden word.",
        *(f"Crate {n} is here." for n in range(25)),
        "A barge came.",
    ]
    tale.api.post(tale.at("saga", "/entries"), [{"body": t, "witnesses": ["mira"]} for t in texts])
    jobs.run_queued()
    atoms = tale.world.main.atoms.all()
    topics = {atom.summary: embedder.from_bytes(atom.embedding).argmax() for atom in atoms}
    assert [topics[text.strip()] for text in (long, *texts[2:])] == [0, *[2] * 25, 1]
    assert tale.api.get("/status")["embedder_state"] == "ready"


def test_in_ci_a_broken_embedder_fails_its_tests_instead_of_skipping_them(request, monkeypatch):
    monkeypatch.setenv("CI", "true")
    monkeypatch.setattr(Embedder, "load", lambda self, download: False)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception)) as outcome:
        request.getfixturevalue("real_embedder")
    assert outcome.type is pytest.fail.Exception


def test_a_built_graph_agrees_with_the_published_one_of_the_same_model(real_embedder):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = LocalModel(name, revision="main", weights="model.safetensors", size=91_000_000)
    ours = loaded(Embedder(model))
    texts = ["The physician bandaged her leg.", "Soup."]
    cosines = ours.embed(texts) @ real_embedder.embed(texts).T
    assert (cosines.diagonal().min() > 0.98, cosines[0, 1] < 0.3) == (True, True)


def test_a_large_batch_is_embedded_once_and_ahead_of_its_job(real_embedder, tale, monkeypatch):
    jobs.run_queued()  # the stranger's
    embedded, encode = [], real_embedder._encode
    monkeypatch.setattr(
        real_embedder,
        "_encode",
        lambda texts, **o: embedded.append(len(texts)) or encode(texts, **o),
    )
    bodies = [*(f"It rained for {number} days." for number in range(250)), "A puppy barked."]
    tale.api.post(tale.at("saga", "/entries"), [{"body": b, "witnesses": ["mira"]} for b in bodies])
    jobs.run_queued()
    assert (embedded, embedder.state()) == ([100, 100, 51], "ready")
    assert tale.recall("mira", "dog") == ["A puppy barked."]
