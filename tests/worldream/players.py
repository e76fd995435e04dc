"""Reads everything that the player of Mira can reach: pages, API routes and MCP tools."""

import asyncio
import html
import re

from mcp import Client

from chats.mcp.tools import server_for
from core import accounts
from tests.conftest import PASSWORD
from tests.worldream.routes import API, PAGES, filled, patterns


def add_player(tale):
    user = accounts.create_user(username="player", password=PASSWORD)
    tale.api.put("/worlds/vale/members/player", {"role": "player", "character": "mira"})
    return user


def addresses_outside_worlds(prefixes):
    """Return the routes that take no parameter, such as the home page and the list of worlds."""
    routes = (route for route, _view in patterns() if not re.search("[<^]", route))
    return [f"/{route}" for route in routes if re.match(prefixes, route)]


def read_pages(client, tale, values, question, also=()):
    """Open every page of the world, and follow each link. Return the texts by address."""
    waiting = [
        *(filled(route, values, tale) for route, _view in PAGES),
        *(tale.url("memory-search", "mira") + f"?q={question}", tale.url("mentions") + "?q="),
        # The second budget is so small that most memories are listed as left out.
        *(
            tale.url("character", "mira") + f"?situation={question}&max_tokens={n}"
            for n in (999, 60)
        ),
        *also,
    ]
    texts = {}
    while waiting:
        if (address := waiting.pop()) not in texts:
            page = client.get(address, follow=True)
            assert page.status_code < 500, address
            texts[address] = page.getvalue().decode(errors="replace")
            links = re.findall('href="(/(?:w|companions)/[^"#]*)', texts[address])
            links = [link.partition("?turn=")[0] for link in links]  # They are all one page.
            waiting += [html.unescape(link) for link in links if also or link.startswith("/w/")]
    return texts


def read_api(api, tale, values, question):
    """Call every route that may answer a player. Return the texts by method and address."""
    calls = [("GET", address) for address in addresses_outside_worlds("api/(?!schema|docs)")]
    calls += [("GET", "/v1/models")]
    for route, view in [*API, *((r, v) for r, v in patterns() if r.startswith("api/relations/"))]:
        address = filled(route, values, tale)
        calls += [("GET", address)] if hasattr(view.cls, "get") else []
        calls += [("POST", address)] if view.cls.only_reads else []
    for node in api.get(f"/nodes?world={tale.id}")["results"]:
        calls.append(("GET", f"/api{tale.at(node['slug'])}"))
    bodies = {
        "recall": {"query": question},
        "context": {"situation": question},
        "reactions": {"situation": question},
    }
    texts = {}
    for method, address in calls:
        body = bodies.get(address.partition("?")[0].rpartition("/")[2], {})
        if method == "GET":
            answer = api.client.get(address)
        else:
            answer = api.client.post(address, body, "application/json")
        assert answer.status_code < 500, address
        texts[f"{method} {address}"] = answer.getvalue().decode(errors="replace")
    return texts


def read_mcp(api, question):
    """Call every tool, with these values for the arguments that it takes."""
    arguments = {
        **{"world": "vale", "story": "saga", "character": "mira", "counterpart": "mira"},
        **{"query": question, "situation": question, "text": "A line."},
        "messages": [{"role": "user", "content": "Hello."}],
    }

    async def call_each():
        texts = {}
        async with Client(server_for(api.headers["Authorization"].split()[1])) as client:
            for tool in (await client.list_tools()).tools:
                given = {n: v for n, v in arguments.items() if n in tool.input_schema["properties"]}
                assert given.keys() >= set(tool.input_schema.get("required", ())), tool.name
                texts[f"MCP {tool.name}"] = str((await client.call_tool(tool.name, given)).content)
        return texts

    return asyncio.run(call_each())
