// The part of a large picture that is in view. It sets the SVG's viewBox, and fetches that part sharp.

import { placeTags } from "./tags.js";

const LEAST_MAX_ZOOM = 4;
const MAX_SCREEN_PIXELS_PER_PIXEL = 6;
const SHARPEN_AFTER_MS = 150;
// The server's limit.
const LARGEST_SIZE = 2400;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export class Viewport {
  #timer;

  /** Starts where an `earlier` one left off, if that showed the same. */
  constructor(svg, earlier = null) {
    this.svg = svg;
    const { x, y, width, height } = svg.viewBox.baseVal;
    this.whole = { x, y, width, height };
    this.subject = svg.getAttribute("viewBox") + svg.querySelector("image")?.getAttribute("href");
    // Or the element's height would follow the viewBox.
    svg.style.aspectRatio = `${width} / ${height}`;
    const { zoom, centre } = earlier?.subject === this.subject ? earlier : { zoom: 1, centre: { x, y } };
    this.show(zoom, centre);
  }

  /** Screen pixels for each of the picture's, when all of it is in view. */
  get #fittingScale() {
    const { width, height } = this.svg.getBoundingClientRect();
    return Math.min(width / this.whole.width, height / this.whole.height);
  }

  #allowed(zoom) {
    return clamp(zoom, 1, Math.max(LEAST_MAX_ZOOM, MAX_SCREEN_PIXELS_PER_PIXEL / this.#fittingScale));
  }

  /** Zooms about a point of the screen, by default the middle of the view. */
  zoomBy(factor, point = null) {
    const zoom = this.#allowed(this.zoom * factor);
    const fixed = point ? new DOMPoint(point.x, point.y).matrixTransform(this.svg.getScreenCTM().inverse()) : this.centre;
    const moved = (axis) => fixed[axis] + ((this.centre[axis] - fixed[axis]) * this.zoom) / zoom;
    this.show(zoom, { x: moved("x"), y: moved("y") });
  }

  /** Moves the picture by pixels of the screen. */
  panBy(dx, dy) {
    const scale = this.#fittingScale * this.zoom;
    this.show(this.zoom, { x: this.centre.x - dx / scale, y: this.centre.y - dy / scale });
  }

  show(zoom = this.zoom, centre = this.centre) {
    const { svg, whole } = this;
    const screen = svg.getBoundingClientRect();
    const scale = this.#fittingScale * zoom;
    const width = Math.min(screen.width / scale, whole.width);
    const height = Math.min(screen.height / scale, whole.height);
    const x = clamp(centre.x - width / 2, whole.x, whole.x + whole.width - width);
    const y = clamp(centre.y - height / 2, whole.y, whole.y + whole.height - height);
    this.zoom = zoom;
    this.centre = { x: x + width / 2, y: y + height / 2 };
    svg.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
    svg.classList.toggle("zoomed", zoom > 1);
    svg.style.setProperty("--zoom", zoom);
    placeTags([svg]);
    clearTimeout(this.#timer);
    const photograph = svg.querySelector(".photograph:not(.detail)");
    if (photograph) this.#timer = setTimeout(sharpen, SHARPEN_AFTER_MS, photograph, { x, y, width, height }, scale);
  }
}

/** Lays the part of an image that is in view over it, if the screen can show more of that than the image has. */
function sharpen(image, view, scale) {
  if (!image.isConnected) return;
  const own = image.getBBox();
  const address = new URL(image.getAttribute("href"), location.origin);
  const resolution = Number(address.searchParams.get("size")) / Math.max(own.width, own.height);
  const wanted = Math.min(scale * devicePixelRatio, 1);
  const earlier = [...image.parentNode.querySelectorAll(".detail")];
  const x = Math.max(Math.floor(view.x), own.x);
  const y = Math.max(Math.floor(view.y), own.y);
  const width = Math.min(Math.ceil(view.x + view.width), own.x + own.width) - x;
  const height = Math.min(Math.ceil(view.y + view.height), own.y + own.height) - y;
  if (wanted <= resolution || width < 1 || height < 1) {
    for (const detail of earlier) detail.remove();
    return;
  }
  address.searchParams.set("region", [x, y, width, height].join(","));
  address.searchParams.set("size", clamp(Math.ceil(Math.max(width, height) * wanted), 16, LARGEST_SIZE));
  const detail = image.cloneNode();
  detail.classList.add("detail");
  for (const [name, value] of Object.entries({ x, y, width, height, href: address })) detail.setAttribute(name, value);
  detail.addEventListener("load", () => earlier.forEach((each) => each.remove()));
  (earlier.at(-1) ?? image).after(detail);
}
