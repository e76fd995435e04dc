// Worldream for SillyTavern. This module follows the app's events.

import { app, saveSettings, settings } from "./app.js";
import { addDrawer, showWorlds } from "./drawer.js";
import { beginRound, intercept, setMemories } from "./prompt.js";
import { isOn, news, noteLoaded, sync } from "./sync.js";
import { drawWitnesses, forgetListeners, noteTheAbsent } from "./witnesses.js";

const SETTLE = 100; // milliseconds
const RETRY = 15_000;
const CHANGES = [
  ...["MESSAGE_SENT", "MESSAGE_RECEIVED", "MESSAGE_UPDATED", "MESSAGE_DELETED", "MESSAGE_SWIPED"],
  ...["MESSAGE_SWIPE_DELETED", "GENERATION_ENDED", "GENERATION_STOPPED", "GROUP_UPDATED"],
];

let timer;
let dueAt = Infinity;

// A card that is only looked at gets no world, and a reply is sent only once it is whole.
function syncSoon(delay = SETTLE) {
  if (Date.now() + delay >= dueAt) return;
  clearTimeout(timer);
  dueAt = Date.now() + delay;
  timer = setTimeout(() => {
    dueAt = Infinity;
    const { chat, chatMetadata, streamingProcessor: stream } = app();
    if (stream && !stream.isFinished && !stream.isStopped) return syncSoon();
    drawWitnesses();
    if (isOn() && (chatMetadata.worldream || chat.some((message) => message.is_user))) sync().catch(() => {});
  }, delay);
}

// A renamed card gets another file name. It stays the same character, in the same world.
function followRename(oldAvatar, newAvatar) {
  const { names, worlds } = settings();
  for (const given of Object.values(names).filter((given) => given[oldAvatar])) given[newAvatar] = given[oldAvatar];
  names[newAvatar] = names[oldAvatar] ?? {};
  worlds[newAvatar] = worlds[oldAvatar];
  saveSettings();
}

function followChat() {
  noteLoaded();
  setMemories();
  drawWitnesses();
  showWorlds();
  syncSoon();
}

function start() {
  const { eventSource, eventTypes } = app();
  addDrawer(() => syncSoon());
  for (const name of CHANGES) eventSource.on(eventTypes[name], () => syncSoon());
  eventSource.on(eventTypes.CHAT_CHANGED, followChat);
  eventSource.on(eventTypes.MESSAGE_SWIPED, forgetListeners);
  for (const name of ["MESSAGE_SENT", "MESSAGE_RECEIVED"]) eventSource.on(eventTypes[name], noteTheAbsent);
  eventSource.on(eventTypes.GROUP_WRAPPER_STARTED, beginRound);
  eventSource.on(eventTypes.CHARACTER_RENAMED, followRename);
  news.addEventListener("synced", drawWitnesses);
  news.addEventListener("failed", ({ detail }) => detail.code || syncSoon(RETRY));
  // Moving a message, or loading earlier ones, has no event of its own.
  new MutationObserver(() => syncSoon()).observe(document.querySelector("#chat"), { childList: true });
  followChat();
}

globalThis.worldreamInterceptor = intercept;
app().eventSource.on(app().eventTypes.APP_READY, start);
