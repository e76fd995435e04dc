// Completes `@names` in any text box marked data-mentions. The server renders the choices.

const UNFINISHED = /(?<![A-Za-z0-9_])@([\p{L}\p{N}_-]{0,40})$/u;
const address = document.body.dataset.mentionsUrl;
const list = Object.assign(document.createElement("ul"), {
  id: "suggestions",
  className: "suggestions",
  role: "listbox",
});
let box = null;
let latestRequest = 0;

const unfinishedIn = (field) => field.value.slice(0, field.selectionStart).slice(-50).match(UNFINISHED);
const chosen = () => list.querySelector("[aria-selected=true]");

function close() {
  latestRequest += 1;
  list.remove();
  box?.removeAttribute("aria-activedescendant");
}

function highlight(option) {
  chosen()?.removeAttribute("aria-selected");
  if (!option) return;
  option.setAttribute("aria-selected", "true");
  option.scrollIntoView({ block: "nearest" });
  box.setAttribute("aria-activedescendant", option.id);
}

async function suggest(field) {
  const typed = unfinishedIn(field);
  if (!typed) return close();
  const request = ++latestRequest;
  const response = await fetch(`${address}?q=${encodeURIComponent(typed[1])}`);
  const options = await response.text();
  if (request !== latestRequest) return;
  if (!response.ok || response.redirected || !options.trim()) return close();
  box = field;
  list.innerHTML = options;
  [...list.children].forEach((option, number) => (option.id = `suggestion-${number}`));
  box.setAttribute("aria-controls", list.id);
  box.after(list);
  highlight(list.querySelector("[data-handle]")); // making something new is never the default
}

async function create({ kind, title }) {
  const { value: csrfmiddlewaretoken } = box.form.elements.csrfmiddlewaretoken;
  const body = new URLSearchParams({ kind, title, csrfmiddlewaretoken });
  const response = await fetch(address, { method: "POST", body });
  return response.status === 201 ? (await response.json()).handle : null;
}

async function accept(option) {
  close();
  const handle = option.dataset.handle ?? (await create(option.dataset));
  const typed = unfinishedIn(box);
  if (!handle || !typed) return;
  box.setRangeText(`${handle} `, box.selectionStart - typed[0].length, box.selectionStart, "end");
  box.focus();
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-mentions]")) suggest(target);
});

document.addEventListener("keydown", (event) => {
  if (!list.isConnected || event.isComposing) return;
  const current = chosen();
  const actions = {
    ArrowDown: () => highlight(current?.nextElementSibling ?? list.firstElementChild),
    ArrowUp: () => highlight(current?.previousElementSibling ?? list.lastElementChild),
    Enter: current && (() => accept(current)),
    Tab: current && (() => accept(current)),
    Escape: close,
  };
  if (!actions[event.key]) return;
  event.preventDefault();
  actions[event.key]();
});

list.addEventListener("mousedown", (event) => {
  event.preventDefault(); // keeps the caret in the box
  const option = event.target.closest("[role=option]");
  if (option) accept(option);
});

document.addEventListener("focusout", close);
