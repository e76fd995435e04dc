// Small comforts. Every page works without them.

document.documentElement.classList.add("scripted");

function closeOtherMenus({ target }) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
}
document.addEventListener("click", closeOtherMenus);
document.addEventListener("focusin", closeOtherMenus);

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source); // without HTTPS there is no clipboard, only this
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = button.dataset.done;
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form) {
    event.target.form.querySelector("button.primary")?.click();
  }
});

// A second click on "Details" folds them away instead of fetching them again.
document.addEventListener("htmx:confirm", (event) => {
  const toggle = event.detail.elt;
  if (!toggle.dataset.discloses) return;
  const panel = document.getElementById(toggle.dataset.discloses);
  const wasOpen = panel.hasChildNodes();
  toggle.setAttribute("aria-expanded", !wasOpen);
  if (wasOpen) {
    event.preventDefault();
    panel.replaceChildren();
  }
});

document.addEventListener("htmx:sendError", () => {
  const toast = Object.assign(document.createElement("p"), {
    className: "toast error",
    textContent: document.body.dataset.offline,
  });
  document.getElementById("toasts").replaceChildren(toast);
});
