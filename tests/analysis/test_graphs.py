import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from analysis.encoders.graphs import builder, store
from analysis.encoders.local import load_network
from tests.analysis.tiny_bert import write_model

TOKENS = [3, 49, 0]
# These are the first columns of what `transformers` makes of the tokens.
STATES = [
    [0.03, 0.46, 0.04, -0.45, 0.01, -1.25, -0.9, 1.23],
    [0.58, -0.75, 0.42, -0.84, -0.34, -0.67, 0.15, 2.13],
    [-0.11, 1.0, 0.19, -0.56, -0.15, -1.09, -0.41, 1.73],
]
KILLED_BUILD = """
import os, sys
from pathlib import Path
from analysis.encoders.graphs import builder, store
builder.GraphBuilder.finish = lambda *_: os._exit(9)
store.graph_of(*map(Path, sys.argv[1:]))
"""


@pytest.fixture
def source(tmp_path):
    return write_model(tmp_path / "source")


def paths(source):
    return source / "config.json", source / "model.safetensors", source.with_name("graphs")


def assert_is_right(graph):
    np.testing.assert_allclose(load_network(graph)([TOKENS])[0][:, :8], STATES, atol=0.06)


def test_the_graph_agrees_with_transformers(source):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    model = transformers.BertModel.from_pretrained(source, add_pooling_layer=False).eval()
    batch = [[5], TOKENS, [*range(50)] * 5]
    ours = load_network(store.graph_of(*paths(source)))(batch)
    for tokens, rows in zip(batch, ours, strict=True):
        theirs = model(torch.tensor([tokens])).last_hidden_state[0].detach().numpy()
        errors = np.linalg.norm(rows - theirs, axis=1) / np.linalg.norm(theirs, axis=1)
        assert errors.max() < 0.04


@pytest.mark.parametrize("rows_at_once", [7, builder.ROWS_AT_ONCE])
def test_the_graph_gives_the_recorded_states(source, monkeypatch, rows_at_once):
    monkeypatch.setattr(builder, "ROWS_AT_ONCE", rows_at_once)
    assert_is_right(store.graph_of(*paths(source)))


def test_a_text_is_not_affected_by_the_rest_of_its_batch(source):
    network = load_network(store.graph_of(*paths(source)))
    np.testing.assert_allclose(network([TOKENS, [*range(40)]])[0], network([TOKENS])[0], atol=0.01)


def test_callers_at_the_same_time_build_it_once(source, monkeypatch):
    builds, write = [], store._write
    monkeypatch.setattr(store, "_write", lambda *args: builds.append(1) or write(*args))
    with ThreadPoolExecutor(4) as pool:
        (graph,) = set(pool.map(lambda _: store.graph_of(*paths(source)), range(4)))
    assert (store.graph_of(*paths(source)), len(builds)) == (graph, 1)
    assert_is_right(graph)


def test_a_build_that_was_killed_is_done_again(source):
    command = [sys.executable, "-c", KILLED_BUILD, *paths(source)]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 9
    assert_is_right(store.graph_of(*paths(source)))
    assert not (source.with_name("graphs") / "draft").exists()


def test_a_graph_that_lost_a_file_is_built_again(source):
    store.graph_of(*paths(source)).with_name(store.WEIGHTS).unlink()
    assert_is_right(store.graph_of(*paths(source)))


def test_it_runs_when_the_models_folder_cannot_be_written(source):
    source.with_name("graphs").write_text("A file is in the way.")
    assert_is_right(store.graph_of(*paths(source)))


@pytest.mark.parametrize("config", [{"model_type": "gpt2"}, {"hidden_act": "relu"}])
def test_another_kind_of_model_is_refused(source, config):
    with pytest.raises(ValueError, match="not supported"):
        store.graph_of(*paths(write_model(source, **config)))
    assert not list(source.with_name("graphs").rglob("*.onnx"))
