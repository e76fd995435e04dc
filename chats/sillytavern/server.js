// Calls Worldream's API.

import { settings, t } from "./app.js";

const PATIENCE = 30_000; // milliseconds

export function address() {
  const typed = settings().address.trim().replace(/\/(api|v1)?\/*$/, "");
  return typed.includes("://") ? typed : `http://${typed}`;
}

export async function call(method, path, body) {
  let response, answer;
  try {
    response = await fetch(`${address()}/api${path}`, {
      method,
      body: body && JSON.stringify(body),
      headers: { Authorization: `Bearer ${settings().token.trim()}`, "Content-Type": "application/json" },
      credentials: "omit",
      signal: AbortSignal.timeout(PATIENCE),
    });
    answer = response.status === 204 ? {} : await response.json();
  } catch {
    throw new Error(t`Worldream does not answer at ${address()}.`);
  }
  if (!response.ok) throw Object.assign(new Error(answer.detail), { code: answer.code });
  return answer;
}

export const listWorlds = async () => (await call("GET", "/worlds?limit=1000")).results;
