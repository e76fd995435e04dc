// Keeps Worldream's copy of the open chat up to date. Requests go one at a time.

import { app, saveSettings, settings, t } from "./app.js";
import { link, members, owner, storyLines } from "./chat.js";
import { call, listWorlds } from "./server.js";

export const NO_WORLD = "off";
const BATCH = 50;

// Listeners get "progress", "synced" and "failed".
export const news = new EventTarget();
const tell = (name, detail) => news.dispatchEvent(new CustomEvent(name, { detail }));

let queue = Promise.resolve();
let latest = null; // This is what the last finished sync sent, and the answer to it.

const place = () => JSON.stringify([owner()?.key, app().chatId]);
let loaded = null;

export function noteLoaded() {
  loaded = place();
}

export const chosenWorld = () => app().chatMetadata.worldream?.world ?? settings().worlds[owner()?.key];
export const isOn = () => Boolean(settings().token && app().chatId && owner() && chosenWorld() !== NO_WORLD);
export const current = () => (isOn() && latest?.key === keyOf(app().chatMetadata.worldream) ? latest : null);
const keyOf = (tie) => JSON.stringify([settings().address, settings().token, tie?.world, tie?.id, app().chatId]);

// `ask` may name a speaker. Without `ask`, nothing is sent if nothing has changed.
export function sync({ ask, withoutLast } = {}) {
  const chatId = app().chatId;
  const run = queue.then(() => (isOn() && app().chatId === chatId ? send(ask, withoutLast) : null));
  queue = run.catch((error) => tell("failed", error));
  return run;
}

export async function chooseWorld(id) {
  const { key, name } = owner();
  const tie = await link();
  const isNew = !id;
  id ||= (await call("POST", "/worlds", { title: name, forgetting: false })).id;
  Object.assign(tie, { world: id, isNew });
  if (id !== NO_WORLD) saveSettings({ worlds: { ...settings().worlds, [key]: id } });
  app().saveMetadataDebounced();
}

async function send(ask, withoutLast) {
  const title = app().chatId;
  // While a chat loads, SillyTavern shows none, or still the messages of the one before.
  const isOpen = () => app().chatId === title && (Boolean(ask) || (loaded === place() && app().chat.length > 0));
  if (!isOpen()) return null;
  const tie = await link();
  if (!tie.world) {
    const exists = (await listWorlds()).some(({ id }) => id === settings().worlds[tie.owner]);
    if (isOpen()) await chooseWorld(exists ? settings().worlds[tie.owner] : "");
  }
  if (!isOpen()) return null;
  const [lines, cast] = [storyLines({ withoutLast }), members()];
  const key = keyOf(tie);
  const texts = lines.map(({ sent }) => JSON.stringify(sent));
  const known = latest?.key === key ? latest : null;
  const differing = known ? texts.findIndex((text, n) => text !== known.texts[n]) : 0;
  const roster = JSON.stringify(cast);
  if (!ask && differing < 0 && texts.length === known.texts.length && roster === known.roster) {
    Object.assign(known, { lines }); // A message that is no story may have moved the others.
  } else {
    const about = { chat: tie.id, user: tie.user, detect_language: Boolean(tie.isNew), ...ask };
    about.members = cast.map(({ avatar, alias, ...member }) => ({ ...member, title: alias }));
    // A file is called "Mira - 2027-01-31@18h30m - Branch #1", of which only the end names the fork well.
    if (tie.branchOf) Object.assign(about, { branch_of: tie.branchOf, title: title.split(" - ").at(-1).slice(0, 100) });
    const kept = known?.answer.messages.slice(0, differing < 0 ? texts.length : differing) ?? [];
    latest = null;
    const answer = await upload(tie.world, about, lines.map(({ sent }) => sent), kept);
    latest = { key, lines, texts, roster, answer, world: tie.world };
  }
  tell("synced", latest);
  return latest;
}

// Sends the messages that follow the `kept` ones, in as many requests as it takes.
async function upload(world, about, messages, kept, end = messages.length) {
  const body = { ...about, messages: messages.slice(kept.length, end), after: kept.at(-1)?.id, limit: BATCH };
  let answer;
  try {
    answer = await call("POST", `/worlds/${world}/transcripts`, body);
  } catch (error) {
    if (error.code === "unknown_message" && kept.length) return upload(world, about, messages, []);
    if (error.code === "not_found") error.message = t`This chat's world is gone. Choose another under Extensions.`;
    throw error;
  }
  if (!answer.pending) return answer;
  tell("progress", { done: answer.messages.length, total: messages.length });
  // Worldream has nothing beyond these, so the next request need not reach the chat's end.
  return upload(world, about, messages, answer.messages, answer.messages.length + 2 * BATCH);
}
