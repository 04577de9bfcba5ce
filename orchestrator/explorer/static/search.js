// Searches again whenever the stick figure comes to rest.

import { submit } from "./live.js";
import { isAbsent, placeOf, put, redraw } from "./puppet.js";

const form = document.getElementById("question");
const joints = [...document.querySelectorAll("[data-joint]")];

function search() {
  redraw();
  const spelled = (joint) => (isAbsent(joint) ? "" : placeOf(joint).map((place) => +place.toFixed(1)));
  form.elements.pose.value = joints.map(spelled).join(";");
  form.elements.figure.value = "";
  submit(form);
}

document.addEventListener("placed", search);

document.addEventListener("dismissed", ({ target }) => {
  target.classList.toggle("absent");
  search();
});

for (const preset of document.querySelectorAll("[data-pose]")) {
  preset.addEventListener("click", (event) => {
    event.preventDefault();
    preset.dataset.pose.split(";").forEach((place, index) => {
      put(joints[index], place ? place.split(",") : placeOf(joints[index]), !place);
    });
    search();
  });
}
