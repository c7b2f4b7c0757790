// Keeps the page's #live part current without moving the keyboard's focus.
const EVERY_MS = 3000;

async function refresh() {
  const live = document.getElementById("live");
  if (!document.hidden && !live.contains(document.activeElement)) {
    try {
      const response = await fetch(location.href);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById("live");
      if (fresh && !fresh.isEqualNode(live)) live.replaceWith(fresh);
    } catch {
      // The server is away; the figures stay as they were until it is back.
    }
  }
  setTimeout(refresh, EVERY_MS);
}

setTimeout(refresh, EVERY_MS);
