// Zooms and pans the page's large picture: by wheel, drag, pinch, double click, keys, and the buttons beside it.

import { Viewport } from "./viewport.js";

const STEP = 1.6;
const WHEEL_PX_PER_DOUBLING = 300;
// Browsers send a pinch on a trackpad as the wheel with Ctrl, in much smaller steps.
const PINCH_PX_PER_DOUBLING = 70;
const ARROW_PX = 80;
const ARROW_DIRECTIONS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ACTION_OF_KEY = { "+": "in", "=": "in", "-": "out", 0: "fit" };
// A click with an unsteady hand is no drag.
const DRAG_THRESHOLD_PX = 5;
// A wheel that is scrolling the page goes on doing so when the picture passes under it.
const SCROLL_PAUSE_MS = 300;
// In the editor, dragging these does something else.
const EDITED = ".handle, [data-moves], .drawing";

let viewport = null;
let lastScrolledAt = -Infinity;
const pointers = new Map();

const pointOf = (event) => ({ x: event.clientX, y: event.clientY });

function act(action) {
  viewport.zoomBy({ in: STEP, out: 1 / STEP, fit: 0 }[action]);
}

function onWheel(event) {
  const isForPage = performance.now() - lastScrolledAt < SCROLL_PAUSE_MS || (viewport.zoom === 1 && event.deltaY >= 0);
  if (isForPage && !event.ctrlKey) return;
  event.preventDefault();
  const doublings = -event.deltaY / (event.ctrlKey ? PINCH_PX_PER_DOUBLING : WHEEL_PX_PER_DOUBLING);
  viewport.zoomBy(2 ** Math.max(-1, Math.min(doublings, 1)), pointOf(event));
}

function onPointerDown(event) {
  if (event.isPrimary) pointers.clear();
  if (event.button === 0) pointers.set(event.pointerId, { ...pointOf(event), edits: event.target.closest(EDITED) });
}

function onPointerMove(event) {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  const now = pointOf(event);
  const other = [...pointers.values()].find((pointer) => pointer !== last);
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  if (!other && (last.edits || viewport.zoom === 1)) return;
  if (!last.isDragging && distance(now, last) < DRAG_THRESHOLD_PX) return;
  // The click that ends the drag then goes to the picture, and not to a figure's link.
  viewport.svg.setPointerCapture(event.pointerId);
  if (other) {
    viewport.zoomBy(distance(now, other) / (distance(last, other) || 1), { x: (last.x + other.x) / 2, y: (last.y + other.y) / 2 });
  }
  viewport.panBy((now.x - last.x) / pointers.size, (now.y - last.y) / pointers.size);
  Object.assign(last, now, { isDragging: true });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in ACTION_OF_KEY) {
    act(ACTION_OF_KEY[event.key]);
  } else if (event.key in ARROW_DIRECTIONS && viewport.zoom > 1 && !event.target.matches(".handle")) {
    viewport.panBy(...ARROW_DIRECTIONS[event.key].map((sign) => sign * ARROW_PX));
  } else {
    return;
  }
  event.preventDefault();
}

/** Brings into view a figure or a joint that the keyboard has reached. */
function reveal({ target }) {
  if (!(target instanceof SVGElement) || target === viewport.svg || !target.matches(":focus-visible")) return;
  const { x, y, width, height } = target.getBBox();
  const centre = { x: x + width / 2, y: y + height / 2 };
  const view = viewport.svg.viewBox.baseVal;
  const isInView = Math.abs(centre.x - viewport.centre.x) < view.width / 2 && Math.abs(centre.y - viewport.centre.y) < view.height / 2;
  if (!isInView) viewport.show(viewport.zoom, centre);
}

function attach() {
  const stage = document.querySelector(".zoom")?.parentElement;
  const svg = stage?.querySelector(":scope > svg");
  if (!svg || svg === viewport?.svg) return;
  viewport = new Viewport(svg, viewport);
  svg.setAttribute("tabindex", 0);
  svg.setAttribute("aria-describedby", "zoom-keys");
  svg.addEventListener("wheel", onWheel, { passive: false });
  svg.addEventListener("pointerdown", onPointerDown);
  svg.addEventListener("pointermove", onPointerMove);
  svg.addEventListener("dragstart", (event) => event.preventDefault());
  svg.addEventListener("dblclick", (event) => {
    if (!event.target.closest(".handle")) viewport.zoomBy(STEP ** 2, pointOf(event));
  });
  stage.addEventListener("keydown", onKey);
  stage.addEventListener("focusin", reveal);
  for (const button of stage.querySelectorAll("[data-zoom]")) button.addEventListener("click", () => act(button.dataset.zoom));
}

for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
addEventListener("scroll", () => (lastScrolledAt = performance.now()));
addEventListener("resize", () => viewport?.show());
document.addEventListener("swapped", attach);
attach();
