"""Drives SillyTavern's page. Cards and groups are made through its server, the rest by clicks."""

import json
import time

from playwright.sync_api import expect

from tests.server_profiles import answer
from worlds.models import Turn

APP = "SillyTavern.getContext()"


class Tavern:
    def __init__(self, page, address, model, api, worldream):
        self.page, self.model, self.worldream, self.replies = page, model, worldream, []
        model.profile = self._reply
        page.goto(address)
        self.wait_for_app()
        self.connect(worldream, api.headers["Authorization"].removeprefix("Bearer "))
        expect(page.locator("#worldream_status")).to_have_text("Connected to Worldream.")
        self.toggle_drawer()
        self.use_api("custom")

    def _reply(self, asked):
        text = self.replies.pop(0) if self.replies else f"Reply {len(self.model.asked)}."
        if "messages" in asked:
            return answer(asked, text)
        whole = {"choices": [{"text": text, "index": 0}]}
        events = [f"data: {json.dumps(whole)}\n\n".encode(), b"data: [DONE]\n\n"]
        return 200, events if asked.get("stream") else whole, {}

    def wait_for_app(self):
        self.page.wait_for_selector("#worldream", state="attached", timeout=60_000)
        self.page.wait_for_selector("dialog[open]", state="detached")

    def toggle_drawer(self):
        self.page.click("#extensions-settings-button .drawer-toggle")

    def connect(self, address, token):
        self.toggle_drawer()
        self.page.click("#worldream .inline-drawer-toggle")
        self.page.fill("#worldream_address", address)
        self.page.fill("#worldream_token", token)
        self.page.locator("#worldream").get_by_role("button", name="Connect").click()

    def use_api(self, name):
        self.page.evaluate(f"void {APP}.executeSlashCommandsWithOptions('/api quiet=true {name}')")
        button = "#api_button_openai" if name == "custom" else "#api_button_textgenerationwebui"
        self.page.locator(button).dispatch_event("click")
        self.page.wait_for_function(f"{APP}.onlineStatus !== 'no_connection'")

    def command(self, text):
        run = f"async (text) => void (await {APP}.executeSlashCommandsWithOptions(text))"
        self.page.evaluate(run, text)

    def _post(self, path, body):
        send = f"""async ([path, body]) => {{
            const options = {{method: 'POST', headers: {APP}.getRequestHeaders(), body}};
            await fetch(path, options);
            await {APP}.getCharacters();
        }}"""
        self.page.evaluate(send, [path, json.dumps(body)])

    def add_card(self, name):
        card = {
            "ch_name": name,
            "description": "{{char}} keeps an inn.",
            "first_mes": "Welcome, {{user}}.",
        }
        self._post("/api/characters/create", card)

    def open_solo(self, name):
        self.add_card(name)
        self._open(name, 1)

    def open_group(self, *names):
        """All members answer in turn, in this order."""
        for name in names:
            self.add_card(name)
        members = [f"{name}.png" for name in names]
        group = {
            "name": "Inn",
            "members": members,
            "activation_strategy": 1,
            "chat_id": "evening",
            "chats": ["evening"],
        }
        self._post("/api/groups/create", group)
        self._open("Inn", len(names))

    def _open(self, name, greetings):
        self.command(f"/go {name}")
        self.page.wait_for_function(f"{APP}.chatId && {APP}.chat.length === {greetings}")
        expect(self.page.locator("#chat .mes:not([type=assistant_message])")).to_have_count(
            greetings
        )
        self.page.wait_for_timeout(300)

    def message(self, number):
        return self.page.locator("#chat .mes").nth(number)

    def type(self, text):
        self.page.fill("#send_textarea", text)
        self.page.click("#send_but")

    def say(self, text, *replies):
        """Returns the prompt that was sent for each reply."""
        return self.generate(lambda: self.type(text), *replies)

    def choose(self, option, *replies):
        self.page.click("#options_button")
        return self.generate(lambda: self.page.click(f"#option_{option}"), *replies)

    def generate(self, start, *replies):
        before, self.replies = len(self.model.asked), list(replies)
        start()
        self.until(lambda: len(self.model.asked) >= before + len(replies))
        self.wait_until_idle()
        return [
            json.dumps(asked.get("messages") or asked["prompt"])
            for asked in self.model.asked[before:]
        ]

    def wait_until_idle(self):
        self.page.wait_for_function(
            "!document.body.dataset.generating && !document.body.dataset.swiping"
        )
        self.page.wait_for_timeout(200)

    def until(self, condition):
        end = time.monotonic() + 20
        while not condition() and time.monotonic() < end:
            self.page.wait_for_timeout(50)

    def kept(self, simulation="main"):
        turns = Turn.objects.filter(simulation__slug__contains=simulation, set_aside_at=None)
        return [turn.body for turn in turns]

    def assert_kept(self, *bodies, simulation="main"):
        self.until(lambda: self.kept(simulation) == list(bodies))
        assert self.kept(simulation) == list(bodies), self.kept(simulation)
