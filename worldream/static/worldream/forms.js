// Has a double click act once, and keeps what was typed or ticked through a partial refresh.

const CONTROLS = "input:not([type=hidden], [type=file], [type=range]), select, textarea";
const isBox = (control) => ["checkbox", "radio"].includes(control.type);
const stateOf = (control) => (isBox(control) ? control.checked : control.value);
const controlsIn = (element) => [...element.querySelectorAll(CONTROLS)];

// The server knows a repeated form. But a quick answer may put a new form under the second click.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("form:not([data-steps]) button:not([type=button])")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// What the server has of a control: what it drew, or what it has been sent since.
const sent = new WeakMap();

function drawnState(control) {
  if (isBox(control)) return control.defaultChecked;
  if (!control.options) return control.defaultValue;
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0])?.value;
}

const isUnsent = (control) => stateOf(control) !== (sent.get(control) ?? drawnState(control));

function keyOf(control) {
  const action = control.form?.getAttribute("action")?.split(/[?#]/)[0];
  return [action, control.name, isBox(control) ? control.value : ""].join("\n");
}

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  const form = detail.elt.closest("form");
  const isSent = form && !detail.elt.matches("a");
  detail.xhr.sentStates = isSent ? controlsIn(form).map((control) => [control, stateOf(control)]) : [];
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.shouldSwap || detail.xhr.getResponseHeader("HX-Reswap") === "none") return;
  for (const [control, state] of detail.xhr.sentStates ?? []) sent.set(control, state);
  const asker = detail.requestConfig.elt;
  const leaving = asker.matches("a") ? asker.closest("form") : null; // such as by its Cancel
  const unsent = controlsIn(detail.target).filter((c) => isUnsent(c) && !leaving?.contains(c));
  // Words that are typed ahead go with the ticks beside them, such as who is to hear them.
  const typedIn = new Set(unsent.filter((c) => c.matches("textarea") && sent.has(c)).map((c) => c.form));
  unsent.push(...controlsIn(detail.target).filter((c) => isBox(c) && typedIn.has(c.form)));
  detail.xhr.unsent = unsent.map((control) => ({ control, key: keyOf(control), wasFocused: control === document.activeElement }));
  // An editor that is open in place of an entry stays open, unless it asked for the refresh.
  detail.xhr.editors = unsent.map((c) => c.closest("form[data-stays]")).filter((form) => form && !form.contains(asker));
});

function carryOver({ control, wasFocused }, fresh) {
  if (isBox(control)) {
    fresh.checked = control.checked;
  } else if (control.options) {
    if ([...fresh.options].some((option) => option.value === control.value)) fresh.value = control.value;
  } else {
    // Where the server took the text and emptied the box, only what was typed after it is left.
    const taken = fresh.value === "" && sent.get(control);
    fresh.value = taken && control.value.startsWith(taken) ? control.value.slice(taken.length).trimStart() : control.value;
  }
  fresh.closest("details")?.setAttribute("open", "");
  if (wasFocused) fresh.focus({ preventScroll: true });
}

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  const { unsent = [], editors = [] } = detail.xhr ?? {};
  Object.assign(detail.xhr ?? {}, { unsent: [], editors: [] }); // it is told once for each new element
  for (const editor of new Set(editors)) {
    document.getElementById(editor.id)?.replaceWith(editor);
    htmx.process(editor);
  }
  const fresh = new Map(controlsIn(document).map((control) => [keyOf(control), control]));
  for (const each of unsent.filter(({ control }) => !control.isConnected)) {
    const row = each.control.closest("[data-stays-in]");
    if (fresh.has(each.key)) carryOver(each, fresh.get(each.key));
    else if (row) document.getElementById(row.dataset.staysIn)?.prepend(row);
  }
});
