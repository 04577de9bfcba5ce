// Submits forms marked data-live without reloading the page. The elements marked data-swap are replaced by those of
// the response, the URL follows, and the focus is kept. The document then gets a "swapped" event.

const LAYER_FIELDS = ["layer", "skeletons"];
const TYPING_PAUSE_MS = 1000;

const alertBox = document.getElementById("alert");
let queue = Promise.resolve();
let latestRequest = 0;
let pendingRequests = 0;
let lastTypedAt = -Infinity;
let typingTimer;

/** Fetches a URL, with POST if there is a body. Requests are queued, so that changes arrive in order. */
export function load(url, body = null) {
  latestRequest++;
  const request = latestRequest;
  pendingRequests++;
  document.body.classList.add("busy");
  const done = queue.then(async () => {
    // A GET that a newer request has overtaken is not worth sending.
    if (body || request === latestRequest) await send(url, body, request);
  });
  queue = done.finally(() => {
    pendingRequests--;
    document.body.classList.toggle("busy", pendingRequests > 0);
  });
  return done;
}

/** Sends a form. Layers that nobody has chosen stay out of the address, since each page has its own default. */
export function submit(form, button = null, { keepsPage = false } = {}) {
  const fields = new FormData(form, button);
  const path = form.getAttribute("action") ?? location.pathname;
  if (form.method === "post") return load(path, new URLSearchParams(fields));
  const address = new URLSearchParams(location.search);
  const hasDefaultLayers = [...form.querySelectorAll("[name=layer]")].every((box) => box.checked === box.defaultChecked);
  if (hasDefaultLayers && !address.has("layer")) fields.delete("layer");
  if (keepsPage) fields.set("page", address.get("page") ?? "");
  return load(`${path}?${filledIn(fields)}`);
}

const filledIn = (fields) => new URLSearchParams([...fields].filter(([, value]) => value));

export const parsePage = (html) => new DOMParser().parseFromString(html, "text/html");
export const errorOf = (page) => (page.getElementById("error") ?? page.body).textContent;

export function showAlert(message) {
  alertBox.textContent = message;
}

async function send(url, body, request) {
  let response, html;
  try {
    response = await fetch(new URL(url, location.origin), body ? { method: "POST", body } : {});
    html = await response.text();
  } catch {
    showAlert(`The explorer does not answer${body ? ", so that was not saved" : ""}. Is artpose serve still running?`);
    return;
  }
  const page = parsePage(html);
  if (!response.ok) {
    showAlert(errorOf(page));
    return;
  }
  showAlert("");
  if (request !== latestRequest) return;
  if (response.url !== location.href) history.pushState(null, "", response.url);
  swap(page);
}

export function swap(page) {
  const focused = document.activeElement;
  const { selectionStart, selectionEnd, selectionDirection } = focused;
  for (const element of document.querySelectorAll("[data-swap]")) {
    const replacement = page.getElementById(element.id);
    if (!replacement || replacement.isEqualNode(element)) continue;
    // A screen reader announces a status whose text changes, but not one that is replaced.
    if (element.dataset.swap === "text") element.textContent = replacement.textContent;
    else element.replaceWith(replacement);
  }
  document.title = page.title;
  const successor = focused.isConnected ? null : document.getElementById(focused.id);
  successor?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("swapped"));
  if (typeof selectionStart === "number") successor?.setSelectionRange(selectionStart, selectionEnd, selectionDirection);
}

// By a double click's second click, another button may have taken the first one's place: Redo that of Undo.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button:not([data-zoom], #theme)")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-live]")) return;
  event.preventDefault();
  submit(event.target, event.submitter);
});

// The server would take an empty field for a wrong value.
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-drops-empty]")) return;
  event.preventDefault();
  location.search = filledIn(new FormData(event.target));
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-live]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  load(link.href);
});

document.addEventListener("change", ({ target }) => {
  const { form } = target;
  if (!form?.matches("[data-live]") || form.method !== "get" || !form.checkValidity()) return;
  clearTimeout(typingTimer);
  if (target.matches("select") && performance.now() - lastTypedAt < TYPING_PAUSE_MS) submitAfterTyping(form);
  else submit(form, null, { keepsPage: LAYER_FIELDS.includes(target.name) });
});

// Each letter that is typed on a closed list changes it, and a swap would make the next letter the first of a name.
function submitAfterTyping(form) {
  const wait = lastTypedAt + TYPING_PAUSE_MS - performance.now();
  if (wait > 0) typingTimer = setTimeout(submitAfterTyping, wait, form);
  else submit(form);
}

alertBox.addEventListener("click", () => showAlert(""));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") showAlert("");
  if (event.key?.length === 1) lastTypedAt = performance.now();
});

addEventListener("popstate", () => {
  if (!location.hash) location.reload();
});
