import asyncio
import os
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from chats.mcp.tools import server_for
from core import accounts, limits
from tests.api import Api
from tests.database import everything
from tests.tale import Tale

pytestmark = pytest.mark.django_db(transaction=True)


def call(api, tool, **arguments):
    async def ask():
        token = api.headers["Authorization"].removeprefix("Bearer ")
        async with Client(server_for(lambda: token)) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(ask())


def answer(api, tool, **arguments):
    result = call(api, tool, **arguments)
    assert not result.is_error, result.content
    return result.structured_content


def test_the_tools_write_and_read_one_characters_mind(tale):
    api, secret = tale.api, "The key is hidden in the chapel."
    [world] = answer(api, "list_worlds")["worlds"]
    assert {"slug": "saga", "kind": "story", "title": "Saga"} in world["nodes"]
    answer(api, "write_entry", story="saga", text=secret, speaker="ash", witnesses=["mira"])
    answer(api, "remember", character="@erik", text="He lost a glove.", importance=6)
    tale.believe("mira", "He is careless")
    found = answer(api, "recall", character="mira", query="key")["results"]
    assert [memory["content"] for memory in found] == [f"Ash: {secret}"]
    context = answer(api, "context", character="erik", situation="key glove")["result"]
    assert ("glove" in context, "chapel" in context) == (True, False)
    assert answer(api, "beliefs", character="mira")["beliefs"][0]["statement"] == "He is careless"
    [spread] = answer(api, "who_knows", world="vale", query="key chapel")["secrets"]
    standings = {each["character"]: each["standing"] for each in spread["characters"]}
    assert standings == {"@ash": "knows", "@mira": "knows", "@erik": "unaware"}


def test_the_profile_and_the_three_relationship_commands(api):
    api.put("/v1/memories/user", {"occupation": "glassblower"})
    assert "glassblower" in str(answer(api, "profile"))
    assert answer(api, "profile", task_type="SCHEDULING").keys() == {"router", "worker", "always"}
    for _again in range(2):
        answer(api, "memory_save", messages=[{"role": "user", "content": "haha, thank you!"}])
    assert answer(api, "sleep") == answer(api, "vector") == api.get("/relations/assistant")
    assert api.get("/relations/assistant")["session_count"] == 1


def test_each_tool_opens_to_just_the_roles_that_it_should(tale, stranger, member):
    tale.write("The key is in the chapel.", "mira")
    mira, hers = {"world": tale.id, "character": "mira"}, {"world": tale.id, "counterpart": "mira"}
    said = [{"role": "user", "content": "Hello."}]
    least = {
        "list_worlds": ("stranger", {}),
        "profile": ("stranger", {}),
        "recall": ("player", mira | {"query": "key"}),
        "context": ("player", mira | {"situation": "key"}),
        "beliefs": ("player", mira),
        "memory_save": ("player", hers | {"messages": said}),
        "sleep": ("player", hers),
        "vector": ("player", hers),
        "who_knows": ("viewer", {"world": tale.id, "query": "key"}),
        "facts": ("viewer", mira),
        "secrets": ("viewer", {"world": tale.id}),
        "remember": ("editor", mira | {"text": "Boo."}),
        "write_entry": ("editor", {"world": tale.id, "story": "saga", "text": "Boo."}),
    }
    player = Api(accounts.create_user(username="player"))
    tale.api.put("/worlds/vale/members/player", {"role": "player", "character": "mira"})
    callers = {"anonymous": Api(), "stranger": stranger.api, "player": player}
    callers |= {role: member(role) for role in ("viewer", "editor")}

    async def opened(api):
        token = api.headers.get("Authorization", "Bearer wrong").removeprefix("Bearer ")
        async with Client(server_for(lambda: token)) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == least.keys()
            return [t for t in least if not (await client.call_tool(t, least[t][1])).is_error]

    ranks = list(callers)
    for rank, api in enumerate(callers.values()):
        assert len(tale.held("mira")) == 1
        expected = [tool for tool, (role, _given) in least.items() if ranks.index(role) <= rank]
        assert asyncio.run(opened(api)) == expected, ranks[rank]


def test_a_refusal_says_why(tale):
    before = everything()
    refused = {
        "is no slug": call(tale.api, "beliefs", character="../tokens?"),
        "called nobody": call(
            tale.api, "write_entry", story="saga", text="Boo.", witnesses=["nobody"]
        ),
    }
    for reason, result in refused.items():
        assert (result.is_error, reason in result.content[0].text) == (True, True), result
    assert everything() == before


@pytest.mark.one_database
def test_the_command_serves_over_standard_input_and_needs_a_token(migrated_folder):
    env = os.environ | {"WORLDREAM_DATA_DIR": migrated_folder, "DATABASE_URL": ""}
    env["DJANGO_SETTINGS_MODULE"] = "worldream.settings"

    def run(*arguments, **more):
        command = [sys.executable, "-m", "worldream", *arguments]
        return subprocess.run(command, env=env | more, capture_output=True, text=True, input="")

    async def ask(token):
        server = StdioServerParameters(
            command=sys.executable,
            args=["-m", "worldream", "mcp"],
            env=env | {"WORLDREAM_TOKEN": token},
        )
        async with Client(server) as client:
            flood = {"messages": [0] * limits.REQUEST_ITEMS}
            with pytest.raises(MCPError, match="The limit is 2,000,000"):
                await client.call_tool("memory_save", flood)
            return len((await client.list_tools()).tools), await client.call_tool("vector", {})

    count, result = asyncio.run(ask(run("token", "ada", "--create").stdout))
    assert (count, result.structured_content["session_count"]) == (13, 0)
    assert "Set WORLDREAM_TOKEN" in run("mcp", WORLDREAM_TOKEN="").stderr


def test_the_server_offers_the_same_tools_over_http_to_a_token(tale, live_server, stranger):
    tale.believe("mira", "Erik is careless")

    async def ask(api, tool="facts", mode="auto", **arguments):
        async with (
            httpx2.AsyncClient(headers=api.headers, trust_env=False) as http,
            Client(
                streamable_http_client(f"{live_server.url}/mcp", http_client=http), mode=mode
            ) as client,
        ):
            tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
            return tools, await client.call_tool(tool, {"character": "mira", **arguments})

    for mode in ("legacy", "auto"):
        tools, result = asyncio.run(ask(tale.api, mode=mode))
        assert result.structured_content["subjects"][0]["facts"][0]["text"] == "Erik is careless"
    assert {name for name, hints in tools.items() if hints.destructive_hint} == {
        "memory_save",
        "sleep",
    }
    assert asyncio.run(ask(stranger.api))[1].structured_content == {"subjects": []}
    reader = Api(tale.api.user, read_only=True)
    assert "read_only_token" in str(asyncio.run(ask(reader, "remember", text="Boo."))[1].content)
    elsewhere = Api(tale.api.user, world_id=Tale(tale.api, "moor").world.pk)
    for tool, given in [
        ("facts", {}),
        ("remember", {"text": "Boo."}),
        ("recall", {"query": "Erik"}),
    ]:
        result = asyncio.run(ask(elsewhere, tool, world="vale", **given))[1]
        assert result.is_error
        assert "careless" not in str(result)
        assert not asyncio.run(ask(tale.api, tool, world="vale", **given))[1].is_error
    assert httpx2.post(f"{live_server.url}/mcp", json={}, trust_env=False).status_code == 401
