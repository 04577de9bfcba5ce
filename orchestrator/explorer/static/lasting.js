// Makes the filter and the layers last from page to page, by adding them to links. The address still says all that a
// page shows, so it can be shared, and each tab has its own.

// The pages that draw layers.
const LAYERED_PATHS = /^\/(|figures|search|(artworks|figures|clusters)\/\d+)$/;

/** Notes what this page's address says of the filter and the layers, if the page has them. */
function remember() {
  const address = [...new URLSearchParams(location.search)];
  for (const [key, selector] of [["filter", ".filter [name]"], ["layers", "[name=layer][type=checkbox]"]]) {
    const names = [...document.querySelectorAll(selector)].map((field) => field.name);
    if (names.length) sessionStorage.setItem(key, new URLSearchParams(address.filter(([name]) => names.includes(name))));
  }
}

function carry() {
  const [filter, layers] = ["filter", "layers"].map((key) => sessionStorage.getItem(key));
  for (const link of document.querySelectorAll("a[href^='/']")) {
    link.dataset.plain ??= link.getAttribute("href");
    const { pathname, search, searchParams, hash } = new URL(link.dataset.plain, location.origin);
    const parts = [search.slice(1)];
    if ("keepsFilter" in link.dataset) parts.push(filter);
    if (LAYERED_PATHS.test(pathname) && !searchParams.has("layer")) parts.push(layers);
    const query = parts.filter(Boolean).join("&");
    link.setAttribute("href", pathname + (query && `?${query}`) + hash);
  }
}

function update() {
  remember();
  carry();
}

document.addEventListener("swapped", update);
addEventListener("pageshow", update);
update();
