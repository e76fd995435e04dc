"""Scores who hears each line of a group talk, imported and line by line through the gateway."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from uuid import uuid4

from benchmarks.reading.stories import Shares, Story, story_in
from benchmarks.server import Client

Talk = Sequence[dict[str, Any]]


def as_chat_log(talk: Talk) -> str:
    return "\n".join(json.dumps({"name": line["speaker"], "mes": line["text"]}) for line in talk)


def members_of(talk: Talk) -> list[str]:
    return sorted({line["speaker"] for line in talk})


def through_gateway(client: Client, talk: Talk) -> Story:
    """Send the talk as SillyTavern sends a group chat, with one more line in each request."""
    world, members = f"w{uuid4().hex}", members_of(talk)
    client.post("/api/worlds", {"slug": world, "title": "Talk"})
    for name in members:
        node = client.post("/api/nodes", {"world": world, "kind": "character", "title": name})
    opening = f"[Start a new group chat. Group members: {', '.join(members)}]"
    messages = [{"role": "system", "content": opening}, {"role": "user", "content": "..."}]
    for line, following in zip(talk, [*talk[1:], talk[0]], strict=True):
        messages.append({"role": "assistant", "content": f"{line['speaker']}: {line['text']}"})
        nudge = {
            "role": "system",
            "content": f"[Write the next reply only as {following['speaker']}.]",
        }
        client.post(
            "/v1/chat/completions",
            {"model": f"{world}/{node['slug']}", "messages": [*messages, nudge]},
        )
    return story_in(client, world)


def score(talk: Talk, story: Story) -> Shares:
    shares = Shares()
    for line in talk:
        entry = story.find(line["text"])
        heard = {story.names[each][0] for each in (entry.witnesses if entry else ())}
        for name in members_of(talk):
            if name in line["heard_by"]:
                shares.add("the present miss", name not in heard)
            else:
                shares.add("the absent hear", name in heard)
    return shares


class _QuietModel(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"choices": [{"message": {"role": "assistant", "content": "Yes."}}]}')

    def log_message(self, *args: Any) -> None:
        pass


@contextmanager
def quiet_model() -> Iterator[dict[str, str]]:
    """Run a stand-in that the gateway can forward to, and yield the settings that name it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _QuietModel) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{model.server_port}/v1"
        yield {
            "WORLDREAM_LLM_URL": url,
            "WORLDREAM_LLM_MODEL": "quiet",
            "WORLDREAM_LLM_REPLIES_ONLY": "1",
        }
        model.shutdown()
