// Has the server read a ranking's shortlist, a few pictures a request, and shows each better order.
// While a person is marking, the tiles stay where they are, and a button offers the new order.

import { errorOf, parsePage, showAlert } from "./live_forms.js";
import { hasUnsavedMarks, paint } from "./marks.js";

// A tile must not move from under a pointer or a key that is about to mark it.
const STILL_MS = 2500;

let lastMovedAt = -Infinity;
let latestPage = null;

const results = () => document.getElementById("results");

async function refine() {
  const shown = results();
  let unread = Number(shown.dataset.unread);
  while (unread) {
    let response, page;
    try {
      response = await fetch(location.href, { method: "POST" });
      page = parsePage(await response.text());
    } catch {
      return showAlert("The explorer does not answer. Is artpose serve still running?");
    }
    if (shown !== results()) return;
    if (!response.ok) return showAlert(errorOf(page));
    unread = Number(page.getElementById("results").dataset.unread);
    document.getElementById("reading").replaceWith(page.getElementById("reading"));
    latestPage = page;
    const button = document.getElementById("better");
    if (button && (hasUnsavedMarks() || performance.now() - lastMovedAt < STILL_MS)) button.hidden = false;
    else showLatestOrder();
  }
}

/** Reorders the tiles, keeping those that are there already, and those that have been marked. */
function showLatestOrder() {
  const list = document.getElementById("tiles");
  const hadFocus = document.activeElement.closest("#tiles, #better");
  const marked = list.querySelectorAll("[data-mark=right], [data-mark=wrong]");
  const latest = [...latestPage.getElementById("tiles").children];
  list.replaceChildren(...new Set([...marked, ...latest.map((tile) => document.getElementById(tile.id) ?? tile)]));
  document.getElementById("better")?.setAttribute("hidden", "");
  if (hadFocus) list.querySelector(":is(.face, a)")?.focus({ preventScroll: true });
  paint();
}

document.addEventListener("click", ({ target }) => {
  if (target.id === "better") showLatestOrder();
});

for (const type of ["pointermove", "keydown"]) {
  document.addEventListener(type, ({ target }) => {
    if (target.closest?.("#tiles")) lastMovedAt = performance.now();
  });
}

const warmUp = () => fetch("/grid/warm-up", { method: "POST" }).catch(() => null);
document.getElementById("words").addEventListener("input", warmUp, { once: true });

let refined = results();
document.addEventListener("swapped", () => {
  if (refined === results()) return;
  refined = results();
  refine();
});
refine();
