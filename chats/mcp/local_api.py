"""Calls the API inside this process, so that MCP has its checks, limits and error messages."""

from typing import Any

import httpx2
from django.core.wsgi import get_wsgi_application
from mcp.server.mcpserver.exceptions import ToolError


class LocalApi:
    def __init__(self, token: str) -> None:
        self.client = httpx2.Client(
            transport=httpx2.WSGITransport(get_wsgi_application()),
            base_url="https://localhost/api",  # Plain HTTP may be redirected.
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
        )

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        return self._answer(self.client.get(path, params=_given(query)))

    def post(self, path: str, body: dict[str, Any], **query: Any) -> dict[str, Any]:
        return self._answer(self.client.post(path, json=_given(body), params=_given(query)))

    def _answer(self, response: httpx2.Response) -> dict[str, Any]:
        answer: dict[str, Any] = response.json()
        if response.is_error:
            raise ToolError(f"{answer['detail']} ({answer['code']})")
        return answer


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
