"""Writes talks between two characters into worlds of their own, and reads what came of them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol
from uuid import uuid4

START = datetime(2025, 1, 1, 9, tzinfo=UTC)
SPEAKER, LISTENER = "Robin", "Mira"


class Server(Protocol):
    def call(self, method: str, path: str, body: Any = None) -> Any: ...

    def wait_for_jobs(self) -> None: ...


class Talk:
    def __init__(self, server: Server, language: str = "en", **settings: bool) -> None:
        self.server, self.slug = server, f"w{uuid4().hex[:12]}"
        server.call(
            "POST",
            "/api/worlds",
            {"slug": self.slug, "title": "Talk", "language": language} | settings,
        )
        for kind, title in (("story", "Talk"), ("character", SPEAKER), ("character", LISTENER)):
            server.call("POST", "/api/nodes", {"world": self.slug, "kind": kind, "title": title})

    def write(
        self, texts: Sequence[str], speakers: Sequence[str] = (), pause: timedelta = timedelta()
    ) -> list[dict[str, Any]]:
        """Write the lines, and return the listener's memory of each."""
        entries = [
            {
                "body": text,
                "speaker": speakers[n] if speakers else SPEAKER,
                "witnesses": [SPEAKER, LISTENER],
                "timestamp": (START + n * pause).isoformat(),
            }
            for n, text in enumerate(texts)
        ]
        written = self.server.call("POST", f"/api/nodes/talk/entries?world={self.slug}", entries)
        self.server.wait_for_jobs()
        return [m for entry in written for m in entry["memories"] if m["character"] == "@mira"]

    def get(self, route: str, query: str = "") -> Any:
        return self.server.call("GET", f"/api/nodes/mira/{route}?world={self.slug}&{query}")

    def claims(self, active: str = "true") -> list[dict[str, Any]]:
        return list(self.get("claims", f"active={active}&limit=1000")["results"])

    def sources(self, claim: dict[str, Any]) -> set[str]:
        """Return the ids of the memories that a claim has ever cited."""
        audits = self.server.call("GET", f"/api/claims/{claim['id']}/audits")["results"]
        return {pk for audit in audits for pk in audit["evidence_memory_ids"]}

    def context(self, situation: str, tokens: int) -> Any:
        asked = {"situation": situation, "max_tokens": tokens}
        return self.server.call("POST", f"/api/nodes/mira/context?world={self.slug}", asked)

    def move_clock(self, by: timedelta) -> None:
        self.server.call(
            "POST", f"/api/worlds/{self.slug}/clock", {"now": (START + by).isoformat()}
        )
