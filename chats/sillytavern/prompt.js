// Shapes a prompt just before SillyTavern builds it: unheard lines go, and the memories come in.

import { app, element, settings, t, warn } from "./app.js";
import { members } from "./chat.js";
import { isOn, sync } from "./sync.js";

const IN_CHAT = 1;
const BYTES_PER_TOKEN = 3;

let mayGoUnfiltered = null; // The user is asked once for each round of a group.

export function beginRound() {
  mayGoUnfiltered = null;
}

// The zero-width space keeps SillyTavern from running a macro that stands in a memory.
export function setMemories(text = "") {
  app().setExtensionPrompt("worldream", text.replace(/{(?={)/g, "{\u200b"), IN_CHAT, 1);
}

export async function intercept(shown, contextSize, abort, type) {
  setMemories();
  const { groupId, characters, characterId } = app();
  // The user knows the whole chat. A summary or the like is for all, so it gets what all have heard.
  if (!isOn() || type === "impersonate" || (type === "quiet" && !groupId)) return;
  try {
    const speaker = members().find(({ avatar }) => avatar === characters[characterId]?.avatar);
    const own = { speaker: speaker?.name, max_tokens: settings().tokens, window: fitting(shown, contextSize) };
    const synced = await sync({ ask: type === "quiet" ? {} : own, withoutLast: type === "swipe" });
    if (!synced) return abort(true); // Another chat has been opened meanwhile.
    const last = shown.at(-1);
    hideUnheard(shown, synced);
    if (type === "continue" && last !== shown.at(-1)) {
      // What is continued is written back to the chat, so it must stay whole.
      if (groupId && (last.is_user || last.original_avatar !== speaker?.avatar)) {
        warn(t`This message cannot be continued, as the next speaker did not hear all of it.`);
        return abort(true);
      }
      shown.splice(shown.at(-1)?.index === last.index ? -1 : shown.length, 1, last);
    }
    setMemories(synced.answer.mind?.prompt);
  } catch (error) {
    if (!groupId) return warn(`${error.message} ${t`This reply has no memories. Worldream will catch up later.`}`);
    mayGoUnfiltered ??= await askToGoOn(error);
    if (!mayGoUnfiltered) abort(true);
  }
}

// Returns how many of the latest messages are sure to be in the prompt. Those are not recalled.
function fitting(shown, contextSize) {
  let room = (contextSize / 2 - settings().tokens) * BYTES_PER_TOKEN;
  const tooMany = shown.findLastIndex(({ mes }) => (room -= new TextEncoder().encode(mes).length) < 0);
  const first = originals()[shown[tooMany + 1]?.index] ?? Infinity;
  // A message that the user has hidden is not in the prompt, so the count stops there.
  const hidden = app().chat.findLastIndex((message) => message.is_system && !message.extra?.type);
  return app().chat.filter((message, index) => index >= first && index > hidden && !message.is_system).length;
}

// Returns, for the `index` of each message that SillyTavern shows, its place in the whole chat.
function originals() {
  const hasTools = app().isToolCallingSupported();
  const isShown = (message) => !message.is_system || (hasTools && Array.isArray(message.extra?.tool_invocations));
  return app().chat.flatMap((message, index) => (isShown(message) ? [index] : []));
}

// An unheard message is taken out of the list. SillyTavern has a mark for this, Symbol.for("ignore"), but
// in mid-chat it makes Chat Completion drop all earlier messages too.
function hideUnheard(shown, { lines, answer }) {
  const heard = new Map(lines.map(({ index }) => [index, null]));
  for (const { position, instead } of answer.unheard) heard.set(lines[position].index, instead);
  const places = originals();
  let instead = null;
  for (const message of shown.splice(0)) {
    const index = places[message.index];
    // A picture or a tool call goes with the line before it.
    instead = heard.has(index) ? heard.get(index) : instead === null ? null : "";
    if (instead === null) shown.push(message);
    else if (instead) shown.push({ ...message, mes: instead, extra: { type: message.extra?.type } });
  }
}

async function askToGoOn(error) {
  const { callGenericPopup, POPUP_TYPE, POPUP_RESULT } = app();
  const question = t`Without Worldream, everyone in the group sees the whole chat, whispers too. Send it anyway?`;
  const text = element("div", {}, element("p", {}, error.message), element("p", {}, question));
  const options = { okButton: t`Send unfiltered`, cancelButton: t`Do not send`, defaultResult: POPUP_RESULT.NEGATIVE };
  return (await callGenericPopup(text, POPUP_TYPE.CONFIRM, "", options)) === POPUP_RESULT.AFFIRMATIVE;
}
