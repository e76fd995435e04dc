// The extension's drawer: the connection, the chat's world, and how the last sync went.

import { app, button, element, saveSettings, settings, t } from "./app.js";
import { owner } from "./chat.js";
import { showMind } from "./mind.js";
import { address, listWorlds } from "./server.js";
import { NO_WORLD, chooseWorld, chosenWorld, news } from "./sync.js";

const status = element("p", { id: "worldream_status", role: "status" });
const world = element("select", { id: "worldream_world", className: "text_pole" });
const story = element("a", { target: "_blank", rel: "noreferrer", hidden: true }, t`Open this chat in Worldream`);
const [bar, count] = [element("progress"), element("span")];
const progress = element("label", { id: "worldream_progress", hidden: true }, count, bar);

const labelled = (text, control) => element("label", {}, text, control);
const input = (name, properties) =>
  element("input", { id: `worldream_${name}`, className: "text_pole", value: settings()[name], ...properties });

// `onChange` is called when a setting changes what is to be sent.
export function addDrawer(onChange) {
  const place = input("address", { type: "url" });
  const token = input("token", { type: "password", autocomplete: "off", placeholder: "wd_…" });
  const tokens = input("tokens", { type: "number", min: 100, max: 200000, step: 100 });
  const muted = element("input", { type: "checkbox", checked: settings().mutedAreAway });
  const connect = button(t`Connect`, async () => {
    saveSettings({ address: place.value, token: token.value });
    await showWorlds();
    onChange();
  });
  tokens.onchange = () => tokens.value && tokens.reportValidity() && saveSettings({ tokens: tokens.valueAsNumber });
  muted.onchange = () => (saveSettings({ mutedAreAway: muted.checked }), onChange());
  world.onchange = () => chooseWorld(world.value).then(showWorlds).then(onChange, showFailure);
  const header = [element("b", {}, "Worldream"), element("div", { className: "inline-drawer-icon fa-solid fa-circle-chevron-down down" })];
  const content = [
    labelled(t`Address of Worldream`, place),
    labelled(t`API token`, token),
    connect,
    status,
    labelled(t`World of this chat`, world),
    element("small", {}, t`Characters remember all their chats in one world. Choose a new world for a fresh start.`),
    labelled(t`Tokens for memories`, tokens),
    element("label", { className: "checkbox_label" }, muted, t`Muted members are out of the room`),
    button(t`In mind now`, showMind),
    story,
  ];
  const drawer = element(
    "div",
    { id: "worldream", className: "inline-drawer" },
    element("div", { className: "inline-drawer-toggle inline-drawer-header" }, ...header),
    element("div", { className: "inline-drawer-content" }, element("div", { className: "worldream-fields" }, ...content)),
  );
  document.querySelector("#extensions_settings2").append(drawer);
  document.querySelector("#form_sheld").prepend(progress);
  const icon = element("div", { className: "fa-solid fa-brain extensionsMenuExtensionButton" });
  const item = { id: "worldream_mind", className: "list-group-item flex-container flexGap5", onclick: showMind };
  document.querySelector("#extensionsMenu").append(element("div", item, icon, element("span", {}, t`In mind now`)));
}

export async function showWorlds() {
  world.disabled = story.hidden = true;
  if (!settings().token) return void (status.textContent = t`Make a token in Worldream, under API tokens, and enter it here.`);
  try {
    const worlds = await listWorlds();
    const isAlone = (title) => worlds.filter((other) => other.title === title).length === 1;
    const known = worlds.map(({ id, title, slug }) => new Option(isAlone(title) ? title : `${title} (${slug})`, id));
    world.replaceChildren(new Option(t`A new world`, ""), ...known, new Option(t`Do not remember this chat`, NO_WORLD));
    Object.assign(world, { value: chosenWorld() ?? "", disabled: !(app().chatId && owner()) });
    status.textContent = t`Connected to Worldream.`;
  } catch (error) {
    showFailure(error);
  }
}

function showFailure(error) {
  progress.hidden = true;
  status.textContent = error.message;
}

news.addEventListener("failed", ({ detail }) => showFailure(detail));

news.addEventListener("progress", ({ detail: { done, total } }) => {
  progress.hidden = false;
  count.textContent = t`Worldream is reading this chat: ${done} of ${total}`;
  Object.assign(bar, { max: total, value: done });
});

news.addEventListener("synced", async ({ detail: { world: id, answer } }) => {
  progress.hidden = true;
  if (world.value !== id) await showWorlds();
  status.textContent = t`Messages remembered in this chat: ${answer.messages.length}`;
  Object.assign(story, { href: address() + answer.url, hidden: false });
});
