// Keeps the page up to date while somebody can see it.

import { load } from "./live.js";

async function refresh() {
  if (!document.hidden) await load(location.href);
  setTimeout(refresh, 3000);
}

setTimeout(refresh, 3000);
