"""A model's server that answers from a script, faults included."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from stories.appraisals.prompts import REVIEW

KEY = "sk-open-sesame"
STALL, HANG_UP = "stall", "hang up"


def says(text, **fields):
    return 200, {"choices": [{"message": {"role": "assistant", "content": text}}], **fields}, {}


def answers(**fields):
    return says(json.dumps(fields))


def streams(*pieces, end=b"data: [DONE]\n\n"):
    """A piece that is an event is waited for, and bytes are sent as they are."""

    def chunk(text):
        delta = {"choices": [{"index": 0, "delta": {"content": text}}], "model": "tiny"}
        return f"data: {json.dumps(delta, ensure_ascii=False)}\n\n".encode()

    return 200, [*(chunk(p) if isinstance(p, str) else p for p in pieces), end], {}


def fails(status, message="No.", **headers):
    return status, {"error": {"message": message}}, headers


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer((200, {"data": [{"id": "tiny"}]}, {}))

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "messages" in asked and str(asked["messages"][0]["content"]).startswith(REVIEW):
            return self.answer(self.review(json.loads(asked["messages"][1]["content"])))
        self.server.asked.append(asked | {"path": self.path, "key": self.headers["Authorization"]})
        usual = self.server.profile(asked) if self.server.profile else says("Hello.")
        return self.answer(self.server.script.pop(0) if self.server.script else usual)

    def review(self, material):
        """A review is answered outside the script. It finds the words that a test calls lies."""
        self.server.reviewed += (each["sentence"] for each in material["sentences"])
        found = (
            (each["number"], "".join(lie for lie in self.server.lies if lie in each["sentence"]))
            for each in material["sentences"]
        )
        return answers(reviews=[{"number": number, "invented": words} for number, words in found])

    def answer(self, step):
        if step == STALL:
            self.server.is_over.wait()
        if step in (STALL, HANG_UP):
            return
        status, body, headers = step
        if isinstance(body, list):
            self.stream(body)
            return
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(payload),
            **headers,
        }.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(payload)

    def stream(self, pieces):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            for piece in pieces:
                piece.wait(30) if isinstance(piece, threading.Event) else self.wfile.write(piece)
        except ConnectionError:
            self.server.is_cut_off.set()

    def log_message(self, *args):
        pass


@contextmanager
def scripted_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.script, server.is_over = [], [], threading.Event()
        server.reviewed, server.lies, server.profile = [], [], None
        server.is_cut_off = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()
