// Shows under each message who heard it, and lets the user change that.

import { app, element, t, warn } from "./app.js";
import { members } from "./chat.js";
import { current, isOn, sync } from "./sync.js";

export function drawWitnesses() {
  const { lines = [], answer } = current() ?? {};
  const positions = new Map(lines.map(({ index }, position) => [index, position]));
  const cast = answer ? members() : [];
  for (const block of document.querySelectorAll("#chat .mes")) {
    const index = Number(block.getAttribute("mesid"));
    const position = positions.get(index);
    block.querySelector(".worldream-heard")?.remove();
    const listeners = position === undefined ? [] : cast.filter(({ name }) => name !== lines[position].sent.name);
    if (!listeners.length) continue;
    const chips = listeners.map((member) => chip(member, index, answer.messages[position], answer.characters));
    block.querySelector(".mes_block").append(element("div", { className: "worldream-heard" }, t`Heard by`, ...chips));
  }
}

function chip({ name, alias }, index, { witnesses, partly }, characters) {
  const handle = `@${characters.find((character) => character.name === name)?.slug}`;
  const state = witnesses.includes(handle) ? "true" : partly.includes(handle) ? "mixed" : "false";
  const titles = {
    true: t`${alias} heard this. Click if they did not.`,
    mixed: t`${alias} heard a part of this. Click if they heard none of it.`,
    false: t`${alias} did not hear this. Click if they did.`,
  };
  const onclick = () => setHeard(index, name, state === "false");
  return element("button", { ariaPressed: state, title: titles[state], onclick }, alias);
}

// The choice is saved with the message, so that it outlasts an edit, a branch and an outage.
async function setHeard(index, name, hears) {
  const message = app().chat[index];
  message.worldream_heard_by = { ...message.worldream_heard_by, [name]: hears };
  await app().saveChat();
  await sync().catch((error) => warn(error.message));
}

// Another swipe may hold another secret, so only the choices that keep something back stay.
export function forgetListeners(index) {
  const message = app().chat[index];
  const stated = Object.entries(message?.worldream_heard_by ?? {});
  if (stated.length) message.worldream_heard_by = Object.fromEntries(stated.filter(([, hears]) => !hears));
}

// Worldream may get a message only once these members are back, so the message itself says who missed it.
export function noteTheAbsent(index) {
  const message = app().chat[index];
  const absent = isOn() && message ? members().filter(({ away }) => away) : [];
  for (const { name } of absent) message.worldream_heard_by = { [name]: false, ...message.worldream_heard_by };
}
