// Unfolds the filter on a narrow screen, and keeps an empty "Any column" ready for one more condition.

document.getElementById("more-fields")?.addEventListener("click", ({ currentTarget: button }) => {
  const isOpen = button.getAttribute("aria-expanded") === "false";
  button.setAttribute("aria-expanded", isOpen);
  button.textContent = isOpen ? "Fewer fields" : "More fields";
});

document.addEventListener("swapped", () => {
  const fields = [...document.querySelectorAll(".filter [name=where]")];
  if (!fields.length || fields.some((field) => !field.value)) return;
  const last = fields.at(-1).parentElement;
  const next = last.cloneNode(true);
  next.querySelector("input").value = "";
  last.after(next);
});
