// Reads the open chat in the form that Worldream's transcript route takes.

import { app, saveSettings, settings } from "./app.js";

const LONGEST_NAME = 200;
const LONGEST_DESCRIPTION = 20_000;
const LONGEST_TEXT = 100_000;

const clean = (text, length) => text.replaceAll("\0", "").slice(0, length).toWellFormed();
const short = (name) => clean(name.trim(), LONGEST_NAME);
const filledIn = (text, name) => text.replace(/{{char}}/gi, () => name).replace(/{{user}}/gi, userName);
const cardOf = (avatar) => app().characters.find((card) => card.avatar === avatar);
const group = () => app().groups.find(({ id }) => id === app().groupId);

// The card or group that the chat belongs to.
export function owner() {
  const card = app().characters[app().characterId];
  if (group()) return { key: `group ${group().id}`, name: short(group().name) };
  return card && { key: card.avatar, name: short(card.name) };
}

export function members() {
  const avatars = group()?.members ?? [owner().key];
  const muted = settings().mutedAreAway ? (group()?.disabled_members ?? []) : [];
  const isAllMuted = avatars.every((avatar) => muted.includes(avatar));
  return avatars.map(cardOf).filter(Boolean).map((card) => ({
    avatar: card.avatar,
    name: nameOf(card),
    alias: short(card.name),
    description: clean(filledIn(card.description ?? "", card.name), LONGEST_DESCRIPTION),
    away: !isAllMuted && muted.includes(card.avatar),
  }));
}

// A card keeps the name that it first had here, and a namesake gets another one.
function nameOf({ avatar, name }) {
  const given = (settings().names[owner().key] ??= {});
  if (!given[avatar]) {
    const isTaken = [userName(), ...Object.values(given)].includes(short(name));
    given[avatar] = short(isTaken ? `${name} (${avatar.replace(/\.png$/, "")})` : name);
    saveSettings();
  }
  return given[avatar];
}

// The user keeps one name for the whole chat, even if they change their persona.
function userName() {
  const { chat, chatMetadata, name1 } = app();
  return chatMetadata.worldream?.user ?? short(chat.find((message) => message.is_user)?.name ?? name1);
}

// Returns what ties the chat to Worldream. A branch or a copy inherits its source's, and needs its own.
export async function link() {
  const { chatMetadata: metadata, chatId: file } = app();
  const [old, place] = [metadata.worldream, { owner: owner().key, file, mainChat: metadata.main_chat ?? "" }];
  if (old && Object.keys(place).every((name) => old[name] === place[name])) return old;
  const user = userName();
  const isRenamed = old?.mainChat === place.mainChat && !(await exists(old));
  if (metadata.worldream === old) {
    metadata.worldream = { ...old, ...place, ...(!isRenamed && { id: app().uuidv4(), user, branchOf: old?.id }) };
    app().saveMetadataDebounced();
  }
  return metadata.worldream;
}

async function exists({ owner: key, file }) {
  if (!cardOf(key)) return app().groups.some(({ id, chats }) => `group ${id}` === key && chats.includes(file));
  const body = JSON.stringify({ avatar_url: key, simple: true });
  const response = await fetch("/api/characters/chats", { method: "POST", headers: app().getRequestHeaders(), body });
  return Object.values(await response.json()).some((chat) => chat.file_name === `${file}.jsonl`);
}

// A hidden message still happened. Notices of the app, comments and tool calls did not.
function isStory({ mes, extra }) {
  const isOwn = !extra?.type || extra.type === "narrator";
  return isOwn && !extra?.tool_invocations && !extra?.isSmallSys && Boolean(mes?.trim());
}

function speakerOf(message, cast) {
  const isTheCards = !group() && !message.force_avatar;
  const member = isTheCards ? cast[0] : cast.find(({ avatar }) => avatar === message.original_avatar);
  return (member ?? cast.find(({ alias }) => alias === message.name))?.name ?? short(message.name || "?");
}

// Returns the story's messages, each with its `index` in the chat.
export function storyLines({ withoutLast = false } = {}) {
  const [chat, cast] = [app().chat, members()];
  const last = chat.at(-1);
  const isAwaited = last?.swipes?.length > 0 && last.swipe_id >= last.swipes.length;
  const end = withoutLast || isAwaited ? chat.findLastIndex((message) => !message.is_system) : chat.length;
  return chat.slice(0, Math.max(end, 0)).flatMap((message, index) => {
    if (!isStory(message)) return [];
    const role = message.is_user ? "user" : message.extra?.type === "narrator" ? "narrator" : "character";
    // SillyTavern fills in a greeting's placeholders only once a reply is asked for.
    const text = clean(index ? message.mes : filledIn(message.mes, message.name), LONGEST_TEXT);
    const sent = { role, text, ...(role === "character" && { name: speakerOf(message, cast) }) };
    const stated = Object.entries(message.worldream_heard_by ?? {}).filter(([name]) => cast.some((m) => m.name === name));
    if (stated.length) sent.heard_by = Object.fromEntries(stated);
    return [{ index, sent }];
  });
}
