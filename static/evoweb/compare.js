// A comparison. The address holds the reader's choices, and the server makes everything else.

import { drawFigure } from "./figures.js";
import "./plot-keys.js";
import { fetchInTurn, fetchPage, keepLive, replaceChangedParts } from "./live.js";

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const chosen = new URLSearchParams(location.search);
// Ticks outlive the tables, which are replaced as runs end, and the page, which Next replaces.
const TICKS = `ticks ${location.pathname} ${byId("conclusion").dataset.selection}`;
const ticked = new Map(JSON.parse(sessionStorage.getItem(TICKS))); // "arm=7" -> its form's id
const CHOICES = ["curve", "against", "focus", "schema", "across", "up"];

let drawing = null;

function query(follows) {
  const parameters = new URLSearchParams(byId("conclusion").dataset.selection);
  for (const key of ["measure", "on", ...follows]) {
    if (chosen.get(key)) parameters.set(key, chosen.get(key));
  }
  return parameters;
}

const tickOf = (box) => `${box.name}=${box.value}`;
const ticksIn = (form) => [...ticked.keys()].filter((tick) => ticked.get(tick) === form.id);
const viewOf = (card) => query(card.dataset.follows.split(" ")).toString();
const wantedOf = (card) => `${byId("conclusion").dataset.revision} ${viewOf(card)}`;

function remember(box) {
  ticked[box.checked ? "set" : "delete"](tickOf(box), box.form.id);
  sessionStorage.setItem(TICKS, JSON.stringify([...ticked]));
}

/** A pager's link was made before the reader's latest choices. */
function onPage(link) {
  const [table, parameters] = [link.closest("form").id, new URLSearchParams(chosen)];
  parameters.set(table, new URLSearchParams(link.search).get(table));
  return parameters;
}

function show() {
  for (const link of all("#comparison a[download], #share")) link.search = query(CHOICES);
  for (const link of all("#comparison .pager a")) link.search = onPage(link);
  for (const box of all("#comparison [type=checkbox]")) box.checked = ticked.has(tickOf(box));
  for (const button of all("[data-needs-ticks]")) {
    const count = ticksIn(button.form).length;
    button.disabled = !count;
    button.textContent = `Compare the ticked ${button.form.id}${count ? ` (${count})` : ""}`;
  }
  drawing ??= drawStaleCharts().finally(() => (drawing = null));
  return drawing;
}

async function drawStaleCharts() {
  const status = byId("chart-status");
  for (;;) {
    const cards = all("[data-chart]").filter((card) => card.dataset.drawn !== wantedOf(card));
    if (!cards.length) return (status.hidden = true);
    const [wanted, parameters] = [cards.map(wantedOf), query(CHOICES)];
    for (const card of cards) parameters.append("chart", card.dataset.chart);
    const response = await fetchInTurn(`${byId("comparison").dataset.figures}?${parameters}`).catch(() => null);
    if (!response?.ok) {
      return Object.assign(status, { textContent: "The charts could not be loaded. Reload to retry.", hidden: false });
    }
    const { figures } = await response.json();
    for (const [index, card] of cards.entries()) {
      await drawFigure(card.querySelector(".plot"), figures[card.dataset.chart], viewOf(card));
      card.dataset.drawn = wanted[index];
    }
  }
}

document.addEventListener("change", async ({ target }) => {
  if (target.matches("#comparison [type=checkbox]")) {
    remember(target);
    show();
  } else if (target.matches("[data-choose]")) {
    chosen.set(target.name, target.value);
    history.replaceState(null, "", `?${chosen}`);
    replaceChangedParts(await fetchPage(location.href));
    show();
  }
});

// An action comes back to the same view, and a table sends the ticks of all its pages.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.matches("[data-keeps-view]")) formData.set("view", chosen);
  if (target.querySelector("[data-needs-ticks]")) {
    for (const kind of ["arm", "run"]) formData.delete(kind);
    for (const tick of ticksIn(target)) formData.append(...tick.split("="));
  }
});

all("#comparison [type=checkbox]:checked").forEach(remember); // ticked while this script loaded
show();
keepLive(show);
