"""Builds a model's graph on first use, and keeps it."""

import atexit
import json
import logging
import os
import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

logger = logging.getLogger(__name__)

VERSION = 2  # Raise this when the builder changes, so that stored graphs are built again.
GRAPH, WEIGHTS = "model.onnx", "weights.bin"


def graph_of(config: Path, safetensors: Path, folder: Path) -> Path:
    """Return the model's graph file, which is kept under `folder`.

    If that folder is full or read-only, the graph is built for this process alone.
    """
    target = folder / f"v{VERSION}"
    try:
        if not _is_complete(target):
            _publish(config, safetensors, target)
    except OSError as error:
        logger.warning("The model's graph cannot be kept in %s: %s", folder, error)
        target = Path(tempfile.mkdtemp(prefix="worldream-graph-"))
        atexit.register(shutil.rmtree, target, ignore_errors=True)
        _write(config, safetensors, target)
    return target / GRAPH


def _is_complete(target: Path) -> bool:
    return (target / GRAPH).is_file() and (target / WEIGHTS).is_file()


def _publish(config: Path, safetensors: Path, target: Path) -> None:
    """Build in a draft folder and rename that, so that nobody ever finds half a graph."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name("draft")
    with FileLock(target.with_name("lock")):
        if _is_complete(target):  # Another process has built it in the meantime.
            return
        draft.mkdir(exist_ok=True)  # What a killed process left here is overwritten.
        try:
            _write(config, safetensors, draft)
            shutil.rmtree(target, ignore_errors=True)
            draft.rename(target)
            for older in set(target.parent.glob("v*")) - {target}:
                shutil.rmtree(older, ignore_errors=True)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _write(config_file: Path, safetensors: Path, folder: Path) -> None:
    # These are imported late, because only a model's first use needs the onnx package.
    from analysis.encoders.graphs import bert, deberta
    from analysis.encoders.graphs.builder import GraphBuilder

    architectures = {"bert": bert.build, "deberta-v2": deberta.build}
    config = json.loads(config_file.read_text(encoding="utf-8"))
    if (kind := config.get("model_type")) not in architectures:
        raise ValueError(f"Models of the type {kind} are not supported.")
    with (folder / WEIGHTS).open("wb") as weights, (folder / GRAPH).open("wb") as file:
        graph = GraphBuilder(safetensors, weights)
        file.write(graph.finish(architectures[kind](graph, config)).SerializeToString())
        _flush_to_disk(weights)
        _flush_to_disk(file)


def _flush_to_disk(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
