// Where a picture cannot be had, the figures stand on a plain ground, and the page says why.
// This is no module, since those run too late for the first failures.

let explained = false;

async function explain({ target: image }) {
  if (!image.matches?.("image, img")) return;
  image.remove();
  if (explained) return;
  explained = true;
  const response = await fetch(image.getAttribute("href") ?? image.getAttribute("src"));
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const reason = page.getElementById("trouble")?.textContent ?? "";
  document.getElementById("alert").textContent = `A picture is missing. ${reason}`;
}

document.addEventListener("error", explain, true);
