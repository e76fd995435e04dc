"""Serves MCP on standard input and output, with the limits that an API request has."""

import json
import re
import sys
from collections.abc import AsyncIterator
from typing import Any, cast

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import INVALID_REQUEST, ErrorData, JSONRPCError

from core import limits
from core.errors import RequestTooLarge, TooLarge
from core.input_limits import require_small_json

# A refused message is never parsed. Clients write its id either first or last.
_ID = r'"id":\s*(0|[1-9]\d{0,17}|"[\w-]{1,100}")'
_FIRST_ID, _LAST_ID = re.compile(r"\s*\{[^{\[]*?" + _ID), re.compile(_ID + r"[^}\]]*\}\s*$")
_EDGE = 300  # The id is looked for within this many characters of either end.


class BoundedServer(MCPServer[None]):
    async def run_stdio_async(self) -> None:
        """Serve only the lines within the limits, as the library would parse one of any size."""

        async def lines() -> AsyncIterator[str]:
            while line := await anyio.to_thread.run_sync(_read_line, abandon_on_cancel=True):
                if isinstance(line, str):
                    yield line
                else:
                    await outgoing.send(SessionMessage(line))

        async with stdio_server(stdin=cast(Any, lines())) as (incoming, outgoing):
            server = self._lowlevel_server
            await server.run(incoming, outgoing, server.create_initialization_options())


def _read_line() -> str | JSONRPCError:
    """Return the next message, or the error that answers it. At the end, return an empty text."""
    data = last = sys.stdin.buffer.readline(limits.REQUEST_BYTES + 1)
    while last and not last.endswith(b"\n"):
        last = sys.stdin.buffer.readline(limits.REQUEST_BYTES)
    line = data.decode(errors="replace")
    try:
        if len(data) > limits.REQUEST_BYTES:
            raise RequestTooLarge(limits.REQUEST_BYTES)
        require_small_json(line)
    except TooLarge as refusal:
        ending = last[-_EDGE:].decode(errors="replace")
        found = _FIRST_ID.match(line[:_EDGE]) or _LAST_ID.search(ending)
        error = ErrorData(code=INVALID_REQUEST, message=refusal.detail)
        return JSONRPCError(jsonrpc="2.0", id=json.loads(found[1]) if found else None, error=error)
    return line
