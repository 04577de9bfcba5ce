// Saves each change to a figure as it is made.

import { holds, load, submit } from "./live.js";
import { handleOf, isMoving, placeOf, pointed, put, redraw, settle } from "./puppet.js";

const CORNERS = ["x1", "y1", "x2", "y2"];
const stage = () => document.querySelector(".puppet");
const corners = () => CORNERS.map((name) => document.getElementById("adding").elements[name]);
let anchor = null;
let saved = Promise.resolve();

holds.page = isMoving;

function save(action, fields) {
  saved = load(`${stage().dataset.figure}/${action}`, new URLSearchParams(fields));
}

function place(handle) {
  const [x, y] = placeOf(handle);
  save("place", { joint: handle.dataset.joint, x, y });
}

function outline() {
  const [x1, y1, x2, y2] = corners().map((field) => +field.value);
  const sides = { x: x1, y: y1, width: Math.max(x2 - x1, 0), height: Math.max(y2 - y1, 0) };
  for (const [name, value] of Object.entries(sides)) document.getElementById("outline").setAttribute(name, value);
}

document.addEventListener("placed", ({ target }) => place(target));
document.addEventListener("dismissed", ({ target }) => {
  document.getElementById(`turn-${target.dataset.joint}`).focus({ preventScroll: true });
  save("hide", { joint: target.dataset.joint });
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset?.add) return;
  const handle = handleOf(target.dataset.add);
  put(handle, placeOf(handle));
  redraw();
  handle.focus();
  place(handle);
});

document.addEventListener("keydown", async (event) => {
  if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || event.target.matches("input")) return;
  event.preventDefault();
  settle();
  await saved;
  const last = document.querySelector("button.undo");
  if (last) saved = submit(last.form);
});

document.addEventListener("pointerdown", (event) => {
  if (!event.target.closest(".drawing") || event.button) return;
  anchor = pointed(stage(), event);
  stage().setPointerCapture(event.pointerId);
});

document.addEventListener("pointermove", (event) => {
  if (!anchor) return;
  const [[x1, y1], [x2, y2]] = [anchor, pointed(stage(), event)];
  const box = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
  corners().forEach((field, index) => (field.value = Math.floor(box[index])));
  outline();
});

document.addEventListener("lostpointercapture", () => {
  if (anchor) document.querySelector("#adding button").focus({ preventScroll: true });
  anchor = null;
});

document.addEventListener("input", ({ target }) => target.form?.id === "adding" && outline());
addEventListener("beforeunload", (event) => {
  settle();
  if (document.body.classList.contains("busy")) event.preventDefault();
});
