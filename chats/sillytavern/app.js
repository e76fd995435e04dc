// Gives the other modules SillyTavern's state, the extension's settings and a way to build elements.

export const app = () => SillyTavern.getContext();
export const { t } = app();

// Both programs use port 8000 unless told otherwise, so one of them has to move.
const address = `http://127.0.0.1:${location.port === "8000" ? 8001 : 8000}`;
const DEFAULTS = { address, token: "", tokens: 800, mutedAreAway: true };

// `worlds` has the last choice for each card or group, and `names` its cards' names in Worldream.
export function settings() {
  const all = app().extensionSettings;
  all.worldream ??= { ...DEFAULTS, worlds: {}, names: {} };
  return all.worldream;
}

export function saveSettings(changes = {}) {
  Object.assign(settings(), changes);
  app().saveSettingsDebounced();
}

// Strings among the children become text nodes, so no story text is ever read as HTML.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const button = (label, onclick) => element("button", { className: "menu_button", onclick }, label);

export function warn(text) {
  toastr.warning(text, "Worldream", { escapeHtml: true, preventDuplicates: true });
}
