// Where figures' boxes overlap, lets the pointer reach only the figure whose bones are nearest.

function distanceToBone({ x, y }, [x1, y1, x2 = x1, y2 = y1]) {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const along = Math.min(Math.max(((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy || 1), 0), 1);
  return Math.hypot(x - x1 - along * dx, y - y1 - along * dy);
}

/** Returns how far a point is from a figure's bones, or its middle if it has none. Outside its box, Infinity. */
function distance(point, link) {
  const { x, y, width, height } = link.getBBox();
  if (point.x < x || point.y < y || point.x > x + width || point.y > y + height) return Infinity;
  // `skeleton_paths` writes "Mx yLx y" for a bone, and "Mx yh0" for a joint.
  const bones = link.dataset.bones.split("M").slice(1).map((path) => path.replace("h0", "").split(/[ L]/).map(Number));
  if (!bones.length) bones.push([x + width / 2, y + height / 2]);
  return Math.min(...bones.map((bone) => distanceToBone(point, bone)));
}

function aim(event) {
  const svg = event.target.closest?.("svg.picture");
  if (!svg) return;
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  const links = [...svg.querySelectorAll("[data-bones]")];
  const distances = links.map((link) => distance(point, link));
  const least = Math.min(...distances);
  for (const [index, link] of links.entries()) link.classList.toggle("passed-over", distances[index] > least);
}

// A finger does not move before it taps.
for (const type of ["pointermove", "pointerdown"]) document.addEventListener(type, aim);
