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

// On a new claim, the evidence pickers offer the memories of whoever is chosen as the observer.
function followObserver($) {
  const holder = $("#claim_form").find("#id_observer, #id_simulation");
  if (!holder.length) return;
  $.ajaxPrefilter((request) => {
    if (new URLSearchParams(request.data).get("field_name") !== "evidence") return;
    const chosen = ["observer", "simulation"].map((name) => $(`#id_${name}`).val() ?? "");
    request.data += `&${new URLSearchParams({ holder: chosen.join(":") })}`;
  });
  holder.on("change", () => $("#id_supporting, #id_contradicting").empty().trigger("change"));
}

window.addEventListener("load", () => window.django?.jQuery?.(followObserver));
