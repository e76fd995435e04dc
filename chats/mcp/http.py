"""Serves MCP over Streamable HTTP. It keeps no sessions, and answers each request with JSON."""

from contextvars import ContextVar
from functools import cache
from typing import Any

import httpx2
from asgiref.sync import async_to_sync
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.authentication import get_authorization_header
from rest_framework.request import Request

from core import limits
from core.api.base import Endpoint, IgnoreAcceptHeader
from core.input_limits import require_small_json

_token = ContextVar[str]("token")


@extend_schema(exclude=True)
class McpEndpoint(Endpoint):
    content_negotiation_class = IgnoreAcceptHeader
    # Each tool calls the API, which checks what the token allows.
    allows_world_token, only_reads, is_atomic = True, True, False

    def post(self, request: Request) -> HttpResponse:
        require_small_json(request.body.decode(errors="replace"))
        token = get_authorization_header(request).split()[1].decode()
        own = (
            name
            for name in request.headers
            if name.lower().startswith(("mcp-", "accept", "content-type"))
        )
        headers = {
            name.encode(): request.headers[name].encode("latin-1", "replace") for name in own
        }
        answer = async_to_sync(_ask)(_server(), token, request.body, headers)
        return HttpResponse(
            answer.content, status=answer.status_code, content_type="application/json"
        )


@cache
def _server() -> Any:
    from chats.mcp.tools import server_for  # The library takes a second to load.

    return server_for(_token.get)._lowlevel_server


async def _ask(
    server: Any, token: str, body: bytes, headers: dict[bytes, bytes]
) -> httpx2.Response:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    _token.set(token)
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=limits.REQUEST_BYTES
    )
    transport = httpx2.ASGITransport(manager.handle_request)
    async with manager.run(), httpx2.AsyncClient(transport=transport, trust_env=False) as client:
        return await client.post("http://localhost/mcp", content=body, headers=headers)
