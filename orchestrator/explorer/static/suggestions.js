// Offers values under the fields marked data-suggest as a person types. Each is an ARIA combobox; they share one list.

const DEBOUNCE_MS = 80;

const list = document.getElementById("suggestions");
let field = null;
let suggestions = [];
let active = -1;
let timer;
let request = null;

function close() {
  clearTimeout(timer);
  request?.abort();
  list.hidden = true;
  field?.setAttribute("aria-expanded", false);
  activate(-1);
}

function activate(index) {
  active = index;
  for (const [place, option] of [...list.children].entries()) option.setAttribute("aria-selected", place === index);
  const option = list.children[index];
  option?.scrollIntoView({ block: "nearest" });
  if (option) field.setAttribute("aria-activedescendant", option.id);
  else field?.removeAttribute("aria-activedescendant");
}

async function open(target) {
  request?.abort();
  request = new AbortController();
  const query = new URLSearchParams({ field: target.dataset.suggest, text: target.value });
  try {
    const response = await fetch(`/suggestions?${query}`, { signal: request.signal });
    suggestions = await response.json();
  } catch {
    return; // Overtaken, or the explorer is down, which sending the form will say.
  }
  close();
  if (!suggestions.length) return;
  field = target;
  list.replaceChildren(...suggestions.map(toOption));
  list.hidden = false;
  field.setAttribute("aria-expanded", true);
  placeUnderField();
}

function toOption({ text, note }, index) {
  const option = Object.assign(document.createElement("li"), { id: `suggestion-${index}`, role: "option" });
  option.append(text, Object.assign(document.createElement("span"), { className: "note", textContent: note }));
  option.addEventListener("click", () => choose(index));
  return option;
}

function placeUnderField() {
  const { left, bottom, width } = field.getBoundingClientRect();
  Object.assign(list.style, { left: 0, top: `${bottom + scrollY + 2}px`, minWidth: `${width}px` });
  list.style.left = `${Math.min(left, document.documentElement.clientWidth - list.offsetWidth - 8) + scrollX}px`;
}

function choose(index) {
  const { text, is_whole: isWhole } = suggestions[index];
  field.value = text;
  close();
  if (isWhole) field.dispatchEvent(new Event("change", { bubbles: true }));
  else open(field);
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return;
  if (step) {
    event.preventDefault();
    const count = suggestions.length;
    if (list.hidden) open(event.target);
    else activate(active < 0 && step < 0 ? count - 1 : (active + step + count) % count);
  } else if (event.key === "Enter" && active >= 0) {
    event.preventDefault();
    choose(active);
  } else if (event.key === "Enter" || event.key === "Escape") {
    close();
  }
}

for (const input of document.querySelectorAll("[data-suggest]")) {
  const roles = { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": false };
  for (const [name, value] of Object.entries(roles)) input.setAttribute(name, value);
}

/** Listens on the document, since the filter may gain fields. */
function onField(type, listener) {
  document.addEventListener(type, (event) => {
    if (event.target.matches?.("[data-suggest]")) listener(event);
  });
}

onField("keydown", onKey);
onField("focusout", close);
onField("click", ({ target }) => target.value || open(target));
onField("input", ({ target }) => {
  activate(-1);
  clearTimeout(timer);
  timer = setTimeout(open, DEBOUNCE_MS, target);
});

// The field keeps the focus.
list.addEventListener("mousedown", (event) => event.preventDefault());
