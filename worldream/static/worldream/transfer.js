// Sends a file as soon as it is dropped, and merges two names in one click.

const drop = document.querySelector(".drop");

drop?.addEventListener("change", ({ target }) => {
  if (!target.files.length) return;
  drop.querySelector("[role=status]").textContent = drop.dataset.reading;
  drop.submit();
});
for (const name of ["dragenter", "dragleave", "drop"]) {
  drop?.addEventListener(name, () => drop.classList.toggle("over", name === "dragenter"));
}

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.fills) return;
  Object.assign(document.getElementById(target.dataset.fills), { value: target.value }).focus();
  target.remove();
});
