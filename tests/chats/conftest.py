import httpx2
import openai
import pytest
from django.test import Client

from tests.model_server import says


def official_client(api):
    """Its requests go through Django's test client, and so stay in the test's transaction."""

    def answer(request):
        headers = {"Authorization": request.headers["Authorization"]}
        got = Client().generic(
            request.method, request.url.path, request.content, "application/json", headers=headers
        )
        content = b"".join(got.streaming_content) if got.streaming else got.content
        return httpx2.Response(got.status_code, headers=dict(got.headers), content=content)

    return openai.OpenAI(
        base_url="http://testserver/v1",
        api_key=api.headers.get("Authorization", "Bearer none").removeprefix("Bearer "),
        http_client=httpx2.Client(transport=httpx2.MockTransport(answer)),
        max_retries=0,
    )


def message(line):
    """`>` begins the user's line and `!` the system's. Any other is the assistant's."""
    role = {">": "user", "!": "system"}.get(line[0], "assistant")
    return {"role": role, "content": line if role == "assistant" else line[1:]}


class Chatting:
    def __init__(self, tale, model):
        self.tale, self.model, self.client = tale, model, official_client(tale.api)

    def send(self, *lines, to="vale/mira", reply="Hello.", **fields):
        """Returns all that the model was sent."""
        self.model.script.append(says(reply))
        self.client.chat.completions.create(model=to, messages=map(message, lines), **fields)
        return "\n".join(sent["content"] for sent in self.model.asked[-1]["messages"])

    def in_group(self, speaker, *lines):
        opening = "![Start a new group chat. Group members: Mira, Erik, Ash]"
        return self.send(
            "!Play along.", opening, *lines, f"![Write the next reply only as {speaker}.]"
        )

    @property
    def turns(self):
        return self.all_turns.filter(set_aside_at=None)

    @property
    def all_turns(self):
        return self.tale.world.main.turns.filter(story__slug="chats-with-owner")

    @property
    def set_aside(self):
        return [turn.body for turn in self.all_turns if turn.is_set_aside]

    @property
    def kept(self):
        return [turn.body for turn in self.turns]


@pytest.fixture
def chat(tale, model):
    return Chatting(tale, model)
