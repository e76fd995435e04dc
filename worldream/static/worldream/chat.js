// Streams a reply into the chat, and lets the user stop it.

const STREAM = "application/x-ndjson";
const COMMAND = /^\/(?:[\w-]+$|(?:memory-save|sleep|vector)\s)/i;
const one = (selector) => document.querySelector(selector);
const replyParts = () => [...document.querySelectorAll("[data-reply]")];
const keptReply = () => replyParts().map((part) => part.querySelector("p").dataset.text).join(" ");

let writing = null; // ends the reply that is on its way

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

// Tells the server how much of the reply was seen, which may be nothing.
function stop({ url, attempt, text }) {
  const token = one("#say").elements.csrfmiddlewaretoken.value;
  const body = new URLSearchParams({ ...attempt, text, csrfmiddlewaretoken: token });
  return fetch(`${url}reply/`, { method: "POST", body, redirect: "manual" });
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
    const options = { method: "POST", body, headers: { Accept: STREAM }, signal: writing.signal, redirect: "manual" };
    const response = await fetch(form.action, options);
    // The page was out of date. Drawing it anew also shows the server's message.
    if (response.type === "opaqueredirect") return void (state.url = one("#chat").dataset.url);
    if (response.headers.get("Content-Type") !== STREAM) return await showRefusal(response);
    if (form === say) {
      addLine(body.get("text"), say.dataset.ownName, "line own");
      say.elements.text.value = say.elements.text.value.replace(body.get("text"), "").trimStart();
    } else {
      replyParts().forEach((part) => part.remove());
    }
    const line = Object.assign(addLine(state.text, say.dataset.name), { ariaBusy: "true" });
    one("#say .primary").hidden = true;
    for await (const { text = "", instead, error, ...where } of events(response)) {
      Object.assign(state, where, { text: instead ?? state.text + text, error });
      line.querySelector("p").textContent = state.text;
      one("[data-stop]").hidden = false;
      if (say.getBoundingClientRect().top < innerHeight + 100) say.scrollIntoView({ block: "nearest" });
    }
  } catch (error) {
    if (error.name !== "AbortError") state.error = document.body.dataset.offline;
    else if (state.url) await stop(state);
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

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-stop]")) writing?.abort();
  if (target.closest("[hx-target='#mind']")) one("#mind").scrollIntoView({ block: "nearest" });
});

// On a phone, Enter is the only way to begin a new line.
document.addEventListener("keydown", (event) => {
  const isPlain = event.key === "Enter" && !(event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing);
  if (isPlain && event.target.matches("#say textarea") && matchMedia("(hover: hover)").matches) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

(one("#command") ?? (one(".line") && one("#say")))?.scrollIntoView({ block: "nearest" });
