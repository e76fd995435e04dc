// Chips and rows. Without this, each sending of a form can add one more.

function chip(name, text) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", name, value: text, checked: true });
  const label = Object.assign(document.createElement("label"), { className: "pick word" });
  label.append(box, text);
  return label;
}

document.addEventListener("keydown", (event) => {
  const list = event.target.closest("[data-chips]");
  if (!list || event.target.type !== "text" || event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const typed = "atCommas" in list.dataset ? event.target.value.split(/[,，、]/) : [event.target.value];
  for (const text of typed.map((item) => item.trim()).filter(Boolean)) {
    const known = [...list.querySelectorAll("[type=checkbox]")].find((box) => box.value === text);
    if (known) known.checked = true;
    else event.target.before(chip(list.dataset.chips, text));
  }
  event.target.value = "";
  list.dispatchEvent(new Event("change", { bubbles: true }));
});

function blank(row) {
  for (const control of row.querySelectorAll("input:not([type=hidden]), select, textarea")) control.value = "";
  return row;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-add-row], [data-remove-row]");
  if (!button) return;
  const rows = button.closest("[data-rows]").querySelectorAll(":scope > [data-row]");
  if ("addRow" in button.dataset) {
    const row = blank(rows[rows.length - 1].cloneNode(true));
    button.before(row);
    row.querySelector("input").focus();
  } else if (rows.length > 1) {
    button.closest("[data-row]").remove();
  } else {
    blank(rows[0]);
  }
});
