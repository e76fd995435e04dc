// Reads the open chat in the form that Worldream's transcript route takes.

import { app, settings } from "./app.js";

const LONGEST_NAME = 200;
const LONGEST_DESCRIPTION = 20_000;

const short = (name) => [...name.trim()].slice(0, LONGEST_NAME).join("");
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
  const taken = new Set([userName()]);
  return avatars.map(cardOf).filter(Boolean).map((card) => {
    const usual = short(settings().names[card.avatar] ?? card.name);
    const name = taken.has(usual) ? short(`${usual} (${card.avatar.replace(/\.png$/, "")})`) : usual;
    taken.add(name);
    const description = (card.description ?? "").replace(/{{char}}/gi, () => card.name).replace(/{{user}}/gi, userName);
    return {
      avatar: card.avatar,
      name,
      alias: short(card.name),
      description: description.slice(0, LONGEST_DESCRIPTION).toWellFormed(),
      away: !isAllMuted && muted.includes(card.avatar),
    };
  });
}

// The user keeps one name for the whole chat, even if they change their persona.
function userName() {
  const { chat, chatMetadata, name1 } = app();
  return chatMetadata.worldream?.user ?? short(chat.find((message) => message.is_user)?.name ?? name1);
}

// What ties the chat to Worldream. A branch inherits its parent's, and is told by another `main_chat`.
export function link() {
  const metadata = app().chatMetadata;
  const [old, mainChat] = [metadata.worldream, metadata.main_chat ?? ""];
  if (old?.mainChat !== mainChat) {
    metadata.worldream = { ...old, id: app().uuidv4(), mainChat, user: userName(), branchOf: old?.id };
    app().saveMetadataDebounced();
  }
  return metadata.worldream;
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
    const text = index ? message.mes : greeting(message);
    const sent = { role, text: text.toWellFormed(), ...(role === "character" && { name: speakerOf(message, cast) }) };
    const stated = Object.entries(message.worldream_heard_by ?? {}).filter(([name]) => cast.some((m) => m.name === name));
    if (stated.length) sent.heard_by = Object.fromEntries(stated);
    return [{ index, sent }];
  });
}

// SillyTavern fills in a greeting's placeholders only once a reply is asked for.
const greeting = ({ mes, name }) => mes.replace(/{{char}}/gi, () => name).replace(/{{user}}/gi, userName);
