"""Runs mem0 on conversations. It is a script for mem0's own environment, which `make bench` makes.

It reads a JSON list of conversations on standard input, and prints what it measured as JSON.
Its one argument is a key of `EMBEDDERS`. mem0 gets a PostgreSQL of its own, with pgvector.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

MODEL, FILE, DIMENSIONS = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", 384
TORCH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
EMBEDDERS = {
    "torch": {"provider": "huggingface", "config": {"model": TORCH_MODEL}},
    "onnx": {"provider": "fastembed", "config": {"model": MODEL}},  # the file that Worldream uses
}


@contextmanager
def postgres(folder: Path) -> Iterator[str]:
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL does not run as root.
    if user:
        shutil.chown(folder, user)

    def run(program: str, *arguments: str) -> None:
        command = [f"{sys.prefix}/bin/{program}", "-D", f"{folder}/data", *arguments]
        subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

    run("initdb", "--username=bench", "--auth=trust", "--encoding=UTF8")
    run("pg_ctl", "start", "--wait", "--log=log", f"--options=-h '' -k {folder}")
    try:
        yield f"postgresql://bench@/postgres?host={folder}"
    finally:
        run("pg_ctl", "stop")


def measure(conversations: list[dict[str, Any]], folder: Path, database: str) -> list[Any]:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder / "mem0"))
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from mem0 import Memory

    TextEmbedding.add_custom_model(
        MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), dim=DIMENSIONS, model_file=FILE
    )
    store = {"connection_string": database, "embedding_model_dims": DIMENSIONS}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "pgvector", "config": store},
            "embedder": EMBEDDERS[sys.argv[1]],
            "llm": {"provider": "openai", "config": {"api_key": "never used"}},
        }
    )
    memory.add("Ada met Bo in Rome.", user_id="nobody", infer=False)  # This warms it up.
    memory.search("Where is Rome?", filters={"user_id": "nobody"})
    results = [converse(memory, conversation) for conversation in conversations]
    memory.vector_store.connection_pool.close()
    return results


def converse(memory: Any, conversation: dict[str, Any]) -> dict[str, Any]:
    whose, started = {"user_id": conversation["name"]}, time.perf_counter()
    for key, text in conversation["texts"].items():
        memory.add(text, metadata={"key": key}, infer=False, **whose)
    result: dict[str, Any] = {"ingest": time.perf_counter() - started, "found": [], "times": []}
    for question in conversation["questions"]:
        started = time.perf_counter()
        found = memory.search(question, top_k=10, filters=whose)["results"]
        result["times"].append(time.perf_counter() - started)
        result["found"].append([row["metadata"]["key"] for row in found])
    return result


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, postgres(Path(scratch)) as address:
        with redirect_stdout(sys.stderr):
            measured = measure(json.load(sys.stdin), Path(scratch), address)
        json.dump(measured, sys.stdout)
