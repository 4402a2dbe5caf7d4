// Keeps a page up to date: fetches it again, and replaces each part whose data-live has changed.

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** Readers of shared links take turns, and may be asked to come back. */
export async function fetchInTurn(url, options) {
  for (;;) {
    const response = await fetch(url, options);
    if (response.status !== 429) return response;
    await pause(1000 * (Number(response.headers.get("Retry-After")) + Math.random()));
  }
}

export async function fetchPage(url, options) {
  const response = await fetchInTurn(url, options);
  if (response.redirected || response.status === 404) location.reload(); // signed out, or deleted
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export function replaceChangedParts(page) {
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.dataset.live === part.dataset.live) continue;
    const focused = part.contains(document.activeElement) && document.activeElement.id;
    part.replaceWith(fresh);
    htmx.process(fresh);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

/** Goes on while some part of the page carries data-busy. It asks often at first, then less. */
export async function keepLive(afterUpdate = () => {}) {
  const offline = document.getElementById("offline");
  for (let turn = 0; document.querySelector("[data-busy]"); turn++) {
    await pause(Math.min(100 + 50 * turn, 1000));
    if (document.hidden) continue;
    try {
      replaceChangedParts(await fetchPage(location.href));
      offline.hidden = true;
      await afterUpdate();
    } catch {
      offline.hidden = false;
    }
  }
}
