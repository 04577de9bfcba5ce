// Places figures' labels at a readable size, so that none covers another. Numbers come first, the largest figure's
// before the others; names follow where there is room. What does not fit appears on zooming in.

const PADDING_PX = 3;
// Where a label may stand, in order: sideways in its own widths, and downwards in its own heights.
const PLACES = [[0, 0], [0, -1], [-0.5, 0], [0.5, 0], [0, 1]];

const ruler = document.createElement("canvas").getContext("2d");
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** Returns a free rectangle for a label's text, in pixels of the screen, or undefined. */
function findPlace(label, text, labels, bounds) {
  const width = ruler.measureText(text).width + 2 * PADDING_PX;
  if (width > bounds.right - bounds.left) return undefined;
  const { anchor, height } = label;
  const rectangles = PLACES.map(([across, down]) => {
    const left = clamp(anchor.x + (across - 0.5) * width, bounds.left, bounds.right - width);
    const top = clamp(anchor.y + (down - 1) * height, bounds.top, bounds.bottom - height);
    return { left, top, right: left + width, bottom: top + height };
  });
  return rectangles.find((each) => !labels.some((other) => other !== label && other.place && overlap(each, other.place)));
}

/** Reads the page and returns what to write, so that a list of pictures is laid out only once. */
function plan(svg) {
  const tags = [...svg.querySelectorAll(".tag")];
  const { fontWeight, fontSize, fontFamily } = getComputedStyle(tags[0]);
  ruler.font = `${fontWeight} ${fontSize} ${fontFamily}`;
  const height = parseFloat(fontSize) * 1.25 + PADDING_PX;
  const toScreen = svg.getScreenCTM();
  const frame = svg.getBoundingClientRect();
  const inset = parseFloat(getComputedStyle(svg).paddingLeft);
  const bounds = new DOMRect(frame.x + inset, frame.y + inset, frame.width - 2 * inset, frame.height - 2 * inset);
  const labels = tags.map((tag) => {
    const anchor = new DOMPoint(...tag.dataset.anchor.split(" ").map(Number)).matrixTransform(toScreen);
    return { tag, anchor, height, toScreen, place: undefined, text: tag.dataset.short };
  });
  const isInView = ({ anchor: { x, y } }) =>
    x >= bounds.left && x <= bounds.right && y >= bounds.top - height && y <= bounds.bottom;
  const inView = labels.filter(isInView);
  for (const label of inView) label.place = findPlace(label, label.text, inView, bounds);
  for (const label of inView.filter(({ place }) => place)) {
    const text = label.tag.dataset.full;
    const place = findPlace(label, text, inView, bounds);
    if (place) Object.assign(label, { place, text });
  }
  return labels;
}

function show({ tag, place, text, height, toScreen }) {
  if (!place) return tag.removeAttribute("transform");
  const { x, y } = new DOMPoint(place.left + PADDING_PX, place.bottom - 0.3 * height).matrixTransform(toScreen.inverse());
  tag.setAttribute("transform", `translate(${x} ${y}) scale(${1 / toScreen.a})`);
  tag.textContent = text;
}

export function placeTags(pictures = document.querySelectorAll("svg")) {
  [...pictures].filter((svg) => svg.querySelector(".tag")).flatMap(plan).forEach(show);
}

document.addEventListener("swapped", () => placeTags());
addEventListener("resize", () => placeTags());
placeTags();
