// The profile form: its tabs, and two short cuts. Without this, all the tabs show at once.

const tabs = [...document.querySelectorAll("[data-tabbed] [role=tab]")];

function open(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

for (const [position, tab] of tabs.entries()) {
  tab.addEventListener("click", () => open(tab));
  tab.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    const next = tabs.at((position + step) % tabs.length);
    open(next);
    next.focus();
  });
}
open(tabs.find((tab) => "hasErrors" in tab.dataset) ?? tabs[0]);

const zones = document.querySelector("[data-time-zones]");
const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zones && zones.value !== here && [...zones.options].some(({ value }) => value === here)) {
  const offer = Object.assign(document.createElement("button"), {
    type: "button",
    className: "quiet",
    textContent: zones.dataset.timeZones.replace("%s", here),
  });
  offer.addEventListener("click", () => {
    zones.value = here;
    offer.remove();
  });
  zones.after(offer);
}

const days = [...document.querySelectorAll(".week input")];
document.querySelector("[data-copy-monday]")?.addEventListener("click", () => {
  for (const day of days.slice(1, 5)) {
    day.value = days[0].value;
    day.nextElementSibling.innerHTML = days[0].nextElementSibling.innerHTML;
  }
});

// The server reads the hours, so that the bar shows what will be saved.
for (const day of days) {
  day.addEventListener("change", async () => {
    const typed = day.value;
    const answer = await fetch(`${day.closest(".week").dataset.preview}?${new URLSearchParams({ typed })}`);
    if (!answer.ok) return;
    const bar = await answer.text();
    for (const same of days.filter(({ value }) => value === typed)) same.nextElementSibling.outerHTML = bar;
  });
}
