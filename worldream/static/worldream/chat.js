// Streams a reply into the chat, and lets the user stop it or go back to an earlier version.

const STREAM = "application/x-ndjson";
const COMMAND = /^\/(?:[\w-]+$|(?:memory-save|sleep|vector)\s)/i;
const one = (selector) => document.querySelector(selector);
const replyParts = () => [...document.querySelectorAll("[data-reply]")];
const keptReply = () => replyParts().map((part) => part.querySelector("p").dataset.text).join(" ");

let writing = null; // ends the reply that is on its way
let versions = { after: null, texts: [] }; // only the one that shows is stored

function complain(text) {
  const toast = Object.assign(document.createElement("p"), { className: "toast error", textContent: text });
  one("#toasts").replaceChildren(toast);
}

function addLine(text, speaker, className = "line") {
  const line = Object.assign(document.createElement("li"), { className });
  const name = Object.assign(document.createElement("span"), { className: "speaker", textContent: speaker });
  line.append(name, Object.assign(document.createElement("p"), { className: "prose", textContent: text }));
  one("#lines .empty")?.remove();
  one("#lines").append(line);
  return line;
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function refresh(url) {
  await htmx.ajax("GET", url, { target: "#chat", swap: "outerHTML" });
  history.replaceState(null, "", url);
  one("#say").elements.text.focus();
}

function keep(url, after, text) {
  const token = one("#say").elements.csrfmiddlewaretoken.value;
  const body = new URLSearchParams({ after, text, csrfmiddlewaretoken: token });
  return fetch(`${url}reply/`, { method: "POST", body, redirect: "manual" });
}

function showVersions() {
  const [{ after }, text, pager] = [one("#chat").dataset, keptReply(), one(".versions")];
  if (versions.after !== after) versions = { after, texts: [] };
  if (text && !versions.texts.includes(text)) versions.texts.push(text);
  if (!pager) return;
  pager.hidden = !text || versions.texts.length < 2;
  pager.querySelector("span").textContent = `${versions.texts.indexOf(text) + 1} / ${versions.texts.length}`;
}

async function showRefusal(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const said = (page.querySelector(".errorlist, .toast.error") ?? page.querySelector("main p"))?.textContent;
  complain(said?.trim() || document.body.dataset.offline);
}

async function answer(form, button) {
  const [body, say] = [new FormData(form, button), one("#say")];
  const earlier = form === say ? "" : keptReply();
  const state = { text: body.get("reply") === "more" ? earlier : "" };
  writing = new AbortController();
  one("#toasts").replaceChildren();
  try {
    const options = { method: "POST", body, headers: { Accept: STREAM }, signal: writing.signal };
    const response = await fetch(form.action, options);
    if (response.headers.get("Content-Type") !== STREAM) return await showRefusal(response);
    if (form === say) {
      addLine(body.get("text"), say.dataset.ownName, "line own");
      say.elements.text.value = "";
    } else {
      replyParts().forEach((part) => part.remove());
    }
    const line = Object.assign(addLine(state.text, say.dataset.name), { ariaBusy: "true" });
    one("[data-stop]").hidden = false;
    one("#say .primary").hidden = true;
    for await (const { text = "", error, ...where } of events(response)) {
      Object.assign(state, where, { text: state.text + text, error });
      line.querySelector("p").textContent = state.text;
      if (say.getBoundingClientRect().top < innerHeight + 100) say.scrollIntoView({ block: "nearest" });
    }
  } catch (error) {
    if (error.name !== "AbortError") state.error = document.body.dataset.offline;
    else if (state.url && state.text) await keep(state.url, state.after, state.text);
  } finally {
    if (state.url) await refresh(state.url);
    if (state.error) complain(state.error);
    writing = null;
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("streams" in form.dataset) || COMMAND.test(form.elements.text?.value.trim() ?? "")) return;
  event.preventDefault();
  if (!writing) answer(form, event.submitter);
});

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-stop]")) writing?.abort();
  if (target.closest("[hx-target='#mind']")) one("#mind").scrollIntoView({ block: "nearest" });
  const step = Number(target.closest("[data-step]")?.dataset.step);
  if (!step || writing) return;
  const { url, after } = one("#chat").dataset;
  const { texts } = versions;
  await keep(url, after, texts.at((texts.indexOf(keptReply()) + step) % texts.length));
  await refresh(url);
});

// On a phone, Enter is the only way to begin a new line.
document.addEventListener("keydown", (event) => {
  const isPlain = event.key === "Enter" && !(event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing);
  if (isPlain && event.target.matches("#say textarea") && matchMedia("(hover: hover)").matches) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

// What has been typed outlasts every redrawing of the chat.
let draft = "";
document.addEventListener("htmx:beforeSwap", () => (draft = one("#say").elements.text.value));
document.addEventListener("htmx:afterSwap", () => (one("#say").elements.text.value ||= draft));
document.addEventListener("htmx:afterSettle", showVersions);
showVersions();
(one("#command") ?? (one(".line") && one("#say")))?.scrollIntoView({ block: "nearest" });
