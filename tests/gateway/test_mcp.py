import asyncio
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.worldream.test_access import everything
from worldream.gateway.tools import server_for

pytestmark = pytest.mark.django_db(transaction=True)


def call(api, tool, **arguments):
    async def ask():
        token = api.headers["Authorization"].removeprefix("Bearer ")
        async with Client(server_for(token)) as client:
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


def test_a_tool_can_do_only_what_its_user_can(tale, stranger, member):
    viewer, before = member("viewer"), everything()
    refused = [
        call(stranger.api, "recall", character="mira", query="key", world=tale.id),
        call(stranger.api, "who_knows", world=tale.id, query="key"),
        call(viewer, "write_entry", story="saga", text="Boo."),
        call(viewer, "remember", character="mira", text="Boo."),
        call(tale.api, "beliefs", character="../tokens?"),
        call(tale.api, "write_entry", story="saga", text="Boo.", witnesses=["nobody"]),
    ]
    reasons = ["not_found", "not_found", "forbidden", "forbidden", "is no slug", "called nobody"]
    for result, reason in zip(refused, reasons, strict=True):
        assert (result.is_error, reason in result.content[0].text) == (True, True), result
    assert everything() == before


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
            return len((await client.list_tools()).tools), await client.call_tool("vector", {})

    count, result = asyncio.run(ask(run("token", "ada", "--create").stdout))
    assert (count, result.structured_content["session_count"]) == (11, 0)
    assert "Set WORLDREAM_TOKEN" in run("mcp", WORLDREAM_TOKEN="").stderr
