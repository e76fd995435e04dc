// Keeps an unsent entry through a visit to another page, and has it follow the scene's cast.

const KEY = `draft:${location.pathname}`;
const composer = () => document.querySelector("[data-draft]");

function save() {
  const form = composer();
  const fields = [...new FormData(form)].filter(([name]) => name !== "csrfmiddlewaretoken");
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ scene: form.dataset.draft, fields }));
  } catch {
    sessionStorage.removeItem(KEY); // too long to keep, and an older draft would mislead
  }
}

function restore() {
  const form = composer();
  const draft = JSON.parse(sessionStorage.getItem(KEY));
  if (!form || !draft || form.elements.body.value) return;
  const saved = new URLSearchParams(draft.fields);
  if (!saved.get("body")) return;
  // Those who were to hear it in one scene are not the ones present in the next.
  const sameScene = !draft.scene || draft.scene === form.dataset.draft;
  for (const field of form.elements) {
    if (!field.name || field.type === "hidden" || (field.name === "witnesses" && !sameScene)) continue;
    if (["checkbox", "radio"].includes(field.type)) {
      field.checked = saved.getAll(field.name).includes(field.value);
    } else {
      field.value = saved.get(field.name) ?? "";
    }
  }
  form.querySelector("details").open ||= Boolean(saved.get("story_time") || saved.get("event_type"));
}

document.addEventListener("input", ({ target }) => {
  if (target.name === "cast") {
    const boxes = [...composer().querySelectorAll("[name=witnesses]")];
    const twin = boxes.find((box) => box.value === target.value);
    if (twin) twin.checked = target.checked;
  }
  if (target.name === "cast" || target.form === composer()) save();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const wasSent = detail.requestConfig.elt === composer() && detail.xhr.status === 200;
  if (wasSent) sessionStorage.removeItem(KEY);
});
document.addEventListener("htmx:afterSettle", ({ detail }) => {
  // The download notice refreshes by itself, and must not disturb someone who is typing.
  if (detail.requestConfig?.elt.id !== "model-status") restore();
});
restore();
