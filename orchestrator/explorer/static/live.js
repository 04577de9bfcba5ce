// Forms marked data-live change the parts of the page marked data-swap, and the address, without losing the focus.

const alert = document.getElementById("alert");
let queue = Promise.resolve();
let newest = 0;
let waiting = 0;

/** While this returns true, such as in the middle of a drag, the page is left as it is. */
export const holds = { page: () => false };

function say(message) {
  alert.textContent = message;
}

/** Asks in turn, so that changes arrive in order. Resolves to whether the server agreed. */
export function load(url, body = null) {
  const turn = ++newest;
  waiting++;
  document.body.classList.add("busy");
  const done = queue.then(() => (body || turn === newest ? ask(url, body, turn) : true));
  queue = done.finally(() => document.body.classList.toggle("busy", --waiting > 0));
  return done;
}

async function ask(url, body, turn) {
  let response, text;
  try {
    response = await fetch(new URL(url, location.origin), body ? { method: "POST", body } : {});
    text = await response.text();
  } catch {
    say(`The explorer does not answer${body ? ", so that was not saved" : ""}. Is artpose serve still running?`);
    return false;
  }
  const page = new DOMParser().parseFromString(text, "text/html");
  say(response.ok ? "" : (page.getElementById("trouble") ?? page.body).textContent);
  if (response.ok && turn === newest && !holds.page()) {
    swap(page);
    if (response.url !== location.href) history.pushState(null, "", response.url);
  }
  return response.ok;
}

function swap(page) {
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-swap]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.isEqualNode(part)) continue;
    // A screen reader announces a status whose text changes, but not one that is replaced.
    if (part.dataset.swap === "text") part.textContent = fresh.textContent;
    else part.replaceWith(fresh);
  }
  document.title = page.title;
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("swapped"));
}

export function submit(form, button = null) {
  const fields = [...new FormData(form, button)];
  const path = form.getAttribute("action") ?? location.pathname;
  if (form.method === "post") return load(path, new URLSearchParams(fields));
  return load(`${path}?${new URLSearchParams(fields.filter(([, value]) => value))}`);
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-live]")) return;
  event.preventDefault();
  submit(event.target, event.submitter);
});

document.addEventListener("change", ({ target: { form } }) => {
  if (form?.matches("[data-live]") && form.method === "get" && form.checkValidity()) submit(form);
});

alert.addEventListener("click", () => say(""));
document.addEventListener("keydown", ({ key }) => key === "Escape" && say(""));
addEventListener("popstate", () => location.hash || location.reload());
