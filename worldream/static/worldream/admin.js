// The admin's autocomplete hides each <select>, and its label with it, from a screen reader.

function nameWidgets() {
  for (const widget of document.querySelectorAll("select.admin-autocomplete + .select2")) {
    const name = widget.previousElementSibling.labels[0]?.textContent ?? "";
    for (const part of widget.querySelectorAll("[role=combobox], [role=textbox], input")) {
      part.setAttribute("aria-label", name);
    }
    widget.querySelector("ul")?.setAttribute("role", "presentation"); // it holds more than items
  }
}

// jQuery builds them when it is ready, which can be after the page has loaded.
window.addEventListener("load", () => window.django?.jQuery?.(nameWidgets));
