// Keeps a page up to date: fetches it again, and replaces each part whose data-live has changed.

import "./drafts.js";

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** Readers of shared links take turns, and may be asked to come back. */
export async function fetchInTurn(url, options) {
  for (;;) {
    const response = await fetch(url, options);
    if (response.status !== 429) return response;
    await pause(1000 * (Number(response.headers.get("Retry-After")) + Math.random()));
  }
}

async function fetchChecked(url, options) {
  const response = await fetch(url, options);
  if (response.redirected || response.status === 404) location.reload(); // signed out, or deleted
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return response;
}

const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

export const fetchPage = async (url, options) => parsed(await fetchChecked(url, options));

export function replaceChangedParts(page) {
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.dataset.live === part.dataset.live) continue;
    const focused = part.contains(document.activeElement) && document.activeElement.id;
    // What the reader may be typing into stays as it is, with its text and its caret.
    for (const kept of part.querySelectorAll("[data-kept]")) page.getElementById(kept.id)?.replaceWith(kept);
    part.replaceWith(fresh);
    htmx.process(fresh);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

/**
 * Goes on while some part of the page carries data-busy. It asks often at first, then every
 * second, and less often while the server is slow, so that a crowd cannot swamp it.
 */
export async function keepLive(afterUpdate = () => {}) {
  const offline = document.getElementById("offline");
  let [version, waited] = ["", 0];
  for (let turn = 0; document.querySelector("[data-busy]"); turn++) {
    await pause(turn < 18 ? 100 + 50 * turn : Math.min(Math.max(1000, 20 * waited), 8000));
    if (document.hidden) continue;
    try {
      const began = performance.now();
      const response = await fetchChecked(location.href, { headers: { "X-Version": version }, cache: "no-store" });
      waited = performance.now() - began;
      offline.hidden = true;
      if (response.status === 204) continue; // nothing has changed
      replaceChangedParts(await parsed(response));
      version = response.headers.get("X-Version") ?? "";
      await afterUpdate();
    } catch {
      offline.hidden = false;
    }
  }
}
