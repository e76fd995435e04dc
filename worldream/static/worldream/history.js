// The time slider's running label, and a progress bar for a request that takes long.

const PATIENCE = 600; // milliseconds

document.addEventListener("input", ({ target }) => {
  const label = target.form?.matches("[data-slider]") && target.form.querySelector("output");
  if (!label) return;
  const { now, entry, labels } = label.dataset;
  if (labels) label.value = target.ariaValueText = JSON.parse(labels)[target.value];
  else label.value = target.value === target.max ? now : `${entry} ${target.value}`;
});

// Tabs and filters change the address without drawing the slider anew.
document.addEventListener("htmx:pushedIntoHistory", () => {
  for (const field of document.querySelectorAll(".slider [name=next]")) {
    field.value = location.pathname + location.search;
  }
});

// crypto.randomUUID needs HTTPS, which a server at home may not have.
function newId() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replaceAll("x", digit);
}

// Returns the address to send the request to, and a function that ends the watch.
function watch(form, address) {
  const id = newId();
  const note = Object.assign(document.createElement("p"), { className: "working", role: "status" });
  const bar = document.createElement("progress");
  const step = document.createElement("span");
  note.append(bar, step);
  const timer = setInterval(async () => {
    if (!note.isConnected) form.append(note);
    const report = await fetch(`/progress/${id}/`).then((answer) => answer.json(), () => ({}));
    if (report.total) Object.assign(bar, { max: report.total, value: report.done });
    else bar.removeAttribute("value");
    step.textContent = report.step ?? "";
  }, PATIENCE);
  const url = new URL(address, location.href);
  url.searchParams.set("progress", id);
  const stop = () => {
    clearInterval(timer);
    note.remove();
  };
  return [url.pathname + url.search, stop];
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !form.matches("[data-progress]")) return;
  const [address, stop] = watch(form, form.getAttribute("action") ?? location.href);
  form.setAttribute("action", address);
  addEventListener("pagehide", stop, { once: true });
});

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "post" || !detail.elt.matches("[data-progress]")) return;
  const [address, stop] = watch(detail.elt, detail.path);
  detail.path = address;
  detail.elt.addEventListener("htmx:afterRequest", stop, { once: true });
});
