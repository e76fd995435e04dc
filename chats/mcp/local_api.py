"""Calls the API inside this process, so that MCP has its checks, limits and error messages."""

from collections.abc import Callable
from typing import Any

import httpx2
from django.core.handlers.wsgi import WSGIHandler
from mcp.server.mcpserver.exceptions import ToolError


class LocalApi:
    def __init__(self, token: Callable[[], str]) -> None:
        self.token = token
        self.client = httpx2.Client(
            transport=httpx2.WSGITransport(WSGIHandler()),
            base_url="https://localhost/api",  # Plain HTTP may be redirected.
            trust_env=False,
        )

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        return self._answer("GET", path, params=_given(query))

    def post(self, path: str, body: dict[str, Any], **query: Any) -> dict[str, Any]:
        return self._answer("POST", path, json=_given(body), params=_given(query))

    def _answer(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {self.token()}"}
        response = self.client.request(method, path, headers=headers, **options)
        answer: dict[str, Any] = response.json()
        if response.is_error:
            raise ToolError(f"{answer['detail']} ({answer['code']})")
        return answer


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
