// Searches again whenever the stick figure has been moved, or a figure of an uploaded picture chosen.

import { errorOf, parsePage, showAlert, submit } from "./live_forms.js";
import { getPosition, isAbsent, redraw, setPosition } from "./stick_figure.js";

const form = document.getElementById("question");
const handles = [...document.querySelectorAll("[data-joint]")];

/** Writes a joint as `format_pose` does on the server. */
function formatJoint(handle) {
  if (isAbsent(handle)) return "";
  const rounded = getPosition(handle).map((coordinate) => Number(coordinate.toFixed(1)));
  return rounded.join(",");
}

function search() {
  redraw();
  searchFor(handles.map(formatJoint).join(";"));
}

function searchFor(pose) {
  form.elements.pose.value = pose;
  markChoice();
  form.elements.figure.value = "";
  submit(form);
}

function setPose(text) {
  for (const [index, point] of text.split(";").entries()) {
    const handle = handles[index];
    if (point) setPosition(handle, point.split(","));
    else handle.classList.add("absent");
  }
}

document.addEventListener("jointmoved", search);

document.addEventListener("jointremoved", ({ target: handle }) => {
  handle.classList.toggle("absent");
  search();
});

function choose({ dataset: { pose } }) {
  setPose(pose);
  redraw();
  searchFor(pose);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-pose]");
  if (!link) return;
  event.preventDefault();
  choose(link);
});

// An uploaded picture

const choicesIn = (element) => [...element.querySelectorAll("[data-pose]")];
const isChosen = (link) => link.dataset.pose === form.elements.pose.value;

function markChoice() {
  for (const link of choicesIn(document.getElementById("upload"))) link.setAttribute("aria-current", isChosen(link));
}

function showUpload(upload) {
  document.getElementById("upload").replaceWith(upload);
  markChoice();
  document.dispatchEvent(new Event("swapped"));
}

document.getElementById("send-picture").addEventListener("submit", async (event) => {
  event.preventDefault();
  document.body.classList.add("busy");
  const response = await fetch(event.target.action, { method: "POST", body: new FormData(event.target) }).catch(() => null);
  document.body.classList.remove("busy");
  if (!response) return showAlert("The picture could not be sent. Is artpose serve still running?");
  const page = parsePage(await response.text());
  if (!response.ok) return showAlert(errorOf(page));
  const upload = page.getElementById("upload");
  const html = upload.outerHTML;
  showUpload(upload);
  upload.scrollIntoView({ block: "nearest" });
  // A print often reverses its model.
  form.elements.mirror.checked = true;
  choose(choicesIn(upload)[0]);
  sessionStorage.setItem("upload", html);
});

// On the way back from a result, the picture is still there.
const earlierUpload = parsePage(sessionStorage.getItem("upload") ?? "").getElementById("upload");
if (earlierUpload && choicesIn(earlierUpload).some(isChosen)) showUpload(earlierUpload);
