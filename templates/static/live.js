// Keeps the page's #live part current without moving the keyboard's focus or closing a form.
const EVERY_MS = 3000;

const inUse = (part) => part.contains(document.activeElement) || part.querySelector("details[open]");

async function refresh() {
  const live = document.getElementById("live");
  if (!live) return;
  if (!document.hidden && !inUse(live)) {
    try {
      const response = await fetch(location.href);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById("live");
      if (fresh && !inUse(live) && !fresh.isEqualNode(live)) live.replaceWith(fresh);
    } catch {
      // The server is away; the figures stay as they were until it is back.
    }
  }
  setTimeout(refresh, EVERY_MS);
}

setTimeout(refresh, EVERY_MS);
