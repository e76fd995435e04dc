// The panel that shows what a character has in mind and why, with pin, correct and forget.

import { app, button, element, settings, t, warn } from "./app.js";
import { members } from "./chat.js";
import { call } from "./server.js";
import { isOn, sync } from "./sync.js";

export function showMind() {
  if (!isOn()) return warn(t`Open a chat, and connect Worldream under Extensions.`);
  const list = element("div", { ariaLive: "polite" });
  const lastSpeaker = app().chat.findLast((message) => !message.is_user)?.name;
  const options = members().map(({ name, alias }) => new Option(alias, name, false, alias === lastSpeaker));
  const speaker = element("select", { className: "text_pole", ariaLabel: t`Character` }, ...options);
  const refresh = () => fill(list, speaker.value, refresh);
  speaker.onchange = refresh;
  refresh();
  const panel = element("div", { className: "worldream-mind" }, element("h3", {}, t`In mind now`), speaker, list);
  const layout = { wide: true, allowVerticalScrolling: true, okButton: t`Close` };
  return app().callGenericPopup(panel, app().POPUP_TYPE.TEXT, "", layout);
}

async function fill(list, speaker, refresh) {
  try {
    const { world, answer } = await sync({ ask: { speaker, max_tokens: settings().tokens, window: 0 } });
    const where = `?${new URLSearchParams({ world, simulation: answer.simulation })}`;
    const memories = `/nodes/${encodeURIComponent(answer.mind.speaker.slice(1))}/memories`;
    const change = (method, path, body) => call(method, path + where, body).then(refresh, (error) => warn(error.message));
    const parts = Map.groupBy(answer.mind.included, ({ part }) => part);
    const sections = [...parts].flatMap(([part, items]) => [
      element("h4", {}, heading(part)),
      element("ul", {}, ...items.map((item) => row(item, memories, change))),
    ]);
    list.replaceChildren(...(sections.length ? sections : [element("p", {}, t`Nothing comes to mind yet.`)]));
  } catch (error) {
    list.replaceChildren(element("p", {}, error.message));
  }
}

function heading(part) {
  const headings = {
    facts: t`Known now`,
    promises: t`Open promises`,
    recent: t`Recent`,
    relevant: t`Relevant past`,
    formative: t`Formative`,
    beliefs: t`Beliefs`,
    skills: t`Skills`,
    relationships: t`Relationships`,
    faded: t`Faded`,
  };
  return headings[part];
}

function row(item, memories, change) {
  const words = element("div", {}, item.text.replace(/^- /, ""), element("small", {}, item.reasons.join(" · ")));
  const actions = item.memory !== null ? onMemory(item, memories, change) : item.belief !== null ? onBelief(item, change) : [];
  return element("li", {}, words, ...actions);
}

function onMemory({ id, memory, pinned }, memories, change) {
  const path = `${memories}/${id}`;
  return [
    button(pinned ? t`Unpin` : t`Pin`, () => change("PUT", path, { pinned: !pinned })),
    button(t`Correct`, () => reword(memory, (content) => change("PUT", path, { content, override: true }))),
    button(t`Forget`, () => change("DELETE", path, { override: true })),
  ];
}

function onBelief({ id, belief, version }, change) {
  const path = `/claims/${id}`;
  return [
    button(t`Correct`, () => reword(belief, (statement) => change("PATCH", path, { statement, version }))),
    button(t`Forget`, () => change("DELETE", path)),
  ];
}

async function reword(old, save) {
  const text = await app().callGenericPopup(t`What should it say?`, app().POPUP_TYPE.INPUT, old, { rows: 4 });
  if (typeof text === "string" && text.trim() && text !== old) await save(text);
}
