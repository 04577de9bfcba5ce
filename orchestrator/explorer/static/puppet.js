// Joints that are moved by pointer or keyboard. A handle announces "placed" when it comes to rest,
// and "dismissed" when it is to be left out.

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const REST_MS = 450;

let dragged = null;
let unsettled = null;
let timer;

export const isMoving = () => Boolean(dragged || unsettled);
export const handleOf = (name) => document.getElementById(`joint-${name}`);
export const placeOf = (handle) => [+handle.getAttribute("cx"), +handle.getAttribute("cy")];
export const isAbsent = (handle) => handle.classList.contains("absent");

/** A point, kept inside both what the stage shows and the picture. */
export function confined(stage, [x, y]) {
  for (const limits of [stage.getAttribute("viewBox"), stage.dataset.limits].filter(Boolean)) {
    const [left, top, width, height] = limits.split(" ").map(Number);
    x = Math.min(Math.max(x, left), left + width);
    y = Math.min(Math.max(y, top), top + height);
  }
  return [x, y];
}

export function pointed(stage, { clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(stage.getScreenCTM().inverse());
  return confined(stage, [x, y]);
}

export function put(handle, [x, y], absent = false) {
  handle.setAttribute("cx", x);
  handle.setAttribute("cy", y);
  handle.classList.toggle("absent", absent);
}

export function redraw() {
  for (const midpoint of document.querySelectorAll(".midpoint")) {
    const ends = midpoint.dataset.between.split(" ").map(handleOf);
    const [[x1, y1], [x2, y2]] = ends.map(placeOf);
    put(midpoint, [(x1 + x2) / 2, (y1 + y2) / 2], ends.some(isAbsent));
  }
  for (const bone of document.querySelectorAll(".bone")) {
    const ends = [bone.dataset.from, bone.dataset.to].map(handleOf);
    const places = ends.flatMap(placeOf);
    ["x1", "y1", "x2", "y2"].forEach((name, index) => bone.setAttribute(name, places[index]));
    bone.classList.toggle("absent", ends.some(isAbsent));
  }
}

function move(handle, place) {
  put(handle, confined(handle.ownerSVGElement, place));
  redraw();
  unsettled = handle;
}

export function settle() {
  clearTimeout(timer);
  const handle = unsettled;
  unsettled = null;
  handle?.dispatchEvent(new Event("placed", { bubbles: true }));
}

const dismiss = (handle) => handle.dispatchEvent(new Event("dismissed", { bubbles: true }));

function onHandle(type, act) {
  document.addEventListener(type, (event) => event.target.matches?.(".handle") && act(event.target, event));
}

onHandle("pointerdown", (handle, event) => {
  if (event.button) return;
  settle();
  dragged = { handle, x: event.clientX, y: event.clientY };
  handle.setPointerCapture(event.pointerId);
});

onHandle("pointermove", (handle, event) => {
  if (dragged?.handle !== handle) return;
  // A click with an unsteady hand is no correction.
  if (unsettled || Math.hypot(event.clientX - dragged.x, event.clientY - dragged.y) > 2) {
    move(handle, pointed(handle.ownerSVGElement, event));
  }
});

onHandle("lostpointercapture", () => {
  dragged = null;
  settle();
});

onHandle("dblclick", dismiss);
onHandle("focusout", () => dragged || settle());

onHandle("keydown", (handle, event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key in STEPS) {
    const { width, height } = handle.ownerSVGElement.viewBox.baseVal;
    const step = Math.max(width, height) / (event.shiftKey ? 25 : 200);
    move(handle, placeOf(handle).map((place, axis) => place + step * STEPS[event.key][axis]));
    clearTimeout(timer);
    timer = setTimeout(settle, REST_MS);
  } else if (event.key === "Enter") {
    settle();
  } else if (event.key === "Delete" || event.key === "Backspace") {
    settle();
    dismiss(handle);
  } else {
    return;
  }
  event.preventDefault();
});

document.addEventListener("swapped", redraw);
redraw();
