"""Measure the gateway's delay, as docs/gateway.md describes."""

import http.client
import json
import statistics
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from typing import Any

from benchmarks.conversations import locomo_parser, texts_in
from benchmarks.history import begin, write
from benchmarks.recall import table
from benchmarks.server import Client, running_server

MEMORIES, WINDOW, ROUNDS, STREAMS = 10_000, 41, 60, 20

is_over = threading.Event()


class InstantModel(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(b'data: {"choices": [{"delta": {"content": "Yes"}}]}\n\n')
            if asked.get("keep_open"):
                is_over.wait()
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *args: Any) -> None:
        pass


def main() -> None:
    parser = locomo_parser(__doc__)
    if not (texts := texts_in(parser.parse_args().locomo)):
        parser.error("There is no conversation in this folder.")
    with ThreadingHTTPServer(("127.0.0.1", 0), InstantModel) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{model.server_port}/v1"
        with running_server(
            WORLDREAM_LLM_URL=url, WORLDREAM_LLM_MODEL="instant", WORLDREAM_LLM_REPLIES_ONLY="1"
        ) as client:
            try:
                measure(client, texts)
            finally:
                is_over.set()


def measure(client: Client, texts: Sequence[str]) -> None:
    client.wait_for_embedder()
    begin(client, "long", ["Mira"], forgetting=False)
    past = [{"body": text, "witnesses": ["mira"]} for text in islice(cycle(texts), MEMORIES)]
    write(client, "long", "saga", [e | {"scene": n // 20} for n, e in enumerate(past)])
    roles = cycle(["user", "assistant"])
    lines = [{"role": next(roles), "content": text} for text in texts]
    seconds: dict[str, list[float]] = {}

    def timed(name: str, step: Callable[[], Any]) -> Any:
        client.wait_for_jobs()
        start, result = time.perf_counter(), step()
        seconds.setdefault(name, []).append(time.perf_counter() - start)
        return result

    for start in range(0, 2 * ROUNDS, 2):
        window = lines[start : start + WINDOW]
        asked = {"query": window[-1]["content"]}
        timed("A plain recall", partial(client.post, "/api/nodes/mira/recall", asked))
        for name in ("First token, after two new lines", "First token, for a swipe"):
            with timed(name, partial(first_token, client, window)) as rest:
                rest.read()
    page = partial(client.page, "/w/bench/long/stories/saga/")
    for name, count in [("A story's page", 0), (f"The same, with {STREAMS} open streams", STREAMS)]:
        with ExitStack() as streams:
            for _stream in range(count):
                streams.enter_context(first_token(client, window, keep_open=True))
            for _round in range(ROUNDS):
                timed(name, page)
    medians = (
        [name, *(f"{1000 * statistics.quantiles(times, n=20)[n]:.0f} ms" for n in (9, 18))]
        for name, times in seconds.items()
    )
    table(["", "Median", "95th percentile"], medians)


def first_token(client: Client, window: Any, **fields: Any) -> http.client.HTTPResponse:
    connection = http.client.HTTPConnection("127.0.0.1", client.connection.port, timeout=600)
    asked = {"model": "long/mira", "messages": window, "stream": True, **fields}
    connection.request("POST", "/v1/chat/completions", json.dumps(asked).encode(), client.headers)
    response = connection.getresponse()
    if b"Yes" not in (line := response.readline()):
        raise RuntimeError(line)
    return response


if __name__ == "__main__":
    main()
