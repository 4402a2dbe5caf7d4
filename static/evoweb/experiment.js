// The Experiment page. The address holds what the reader has chosen: tab, step, schema, member and pair.
// Without a step, the page follows the latest one.

import { drawFigure, moveCursor, zoomOf } from "./figures.js";
import "./plot-keys.js";
import { fetchInTurn, fetchPage, keepLive, pause, replaceChangedParts } from "./live.js";

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const chosen = new URLSearchParams(location.search);

let run = readRun();
let playing = false;
let drawing = null;
let replayRefusal = "";
let choosing = Promise.resolve();

function readRun() {
  return JSON.parse(byId("run-state").textContent);
}

function currentTab() {
  const tabs = all("[data-tab]").map((link) => link.dataset.tab);
  return tabs.includes(chosen.get("tab")) ? chosen.get("tab") : tabs[0];
}

function currentStep() {
  const wanted = Number.parseInt(chosen.get(run.stepName));
  if (Number.isNaN(wanted)) return run.last;
  const step = Math.min(Math.max(wanted, run.first), run.last);
  return run.canReplay && !replayRefusal ? step : run.stops[nearestStop(step)];
}

function nearestStop(step) {
  const distances = run.stops.map((stop) => Math.abs(stop - step));
  return distances.indexOf(Math.min(...distances));
}

function choose(key, value) {
  if (value === "" || (key === run.stepName && value >= run.last)) chosen.delete(key);
  else chosen.set(key, value);
  history.replaceState(null, "", `?${chosen}`);
  if (key === "member" && run.formulas) choosing = choosing.then(useFormula);
  return show();
}

/** The number on the front that the page shows, or "" for the run's own model. */
function shownFormula() {
  const number = Number.parseInt(chosen.get("member"));
  return run.formulas && number ? Math.min(Math.max(number, 1), run.formulas) : "";
}

/** The page predicts with the formula that it shows, and an owner's choice is the run's model. */
async function useFormula() {
  const formula = shownFormula();
  try {
    if (run.formulaUrl) {
      const { message } = await post(run.formulaUrl, { formula });
      if (message) return tell(message);
      replaceChangedParts(await fetchPage(location.href, { cache: "no-store" }));
      run = readRun();
    }
    if (byId("model-in-use")) replaceChangedParts(await fetchPage(`${byId("model-panel").getAttribute("hx-get")}?formula=${formula}`));
    return show();
  } catch (error) {
    return tell(`The formula could not be chosen. ${error.message}`);
  }
}

/** The parameters that a chart's data depends on. */
function query(follows) {
  const parameters = new URLSearchParams();
  if (follows.includes("step") && chosen.has(run.stepName)) parameters.set("step", currentStep());
  for (const key of ["schema", "member", "pair"]) {
    if (follows.includes(key) && chosen.has(key)) parameters.set(key, chosen.get(key));
  }
  return parameters;
}

const plotOf = (card) => card.querySelector(".plot");
const wantedOf = (card) => `${run.revision} ${query(card.dataset.follows)} ${zoomOf(plotOf(card))}`;

function show() {
  if (!run.stops) return undefined;
  showControls();
  drawing ??= drawStaleCharts().finally(() => (drawing = null));
  return drawing;
}

function showControls() {
  const [tab, step] = [currentTab(), currentStep()];
  for (const link of all("[data-tab]")) link.ariaCurrent = link.dataset.tab === tab ? "page" : null;
  for (const panel of all("[data-panel]")) panel.hidden = panel.dataset.panel !== tab;
  for (const input of all("[data-choose]")) {
    if (chosen.has(input.name) && input !== document.activeElement) input.value = chosen.get(input.name);
  }
  showStepper(step);
  for (const card of visibleCards()) {
    moveCursor(plotOf(card), step);
    for (const link of card.querySelectorAll("footer a[download]")) {
      const parameters = query(card.dataset.follows);
      if (link.dataset.format) parameters.set("format", link.dataset.format);
      link.search = parameters;
    }
  }
}

function showStepper(step) {
  Object.assign(byId("slider"), { max: run.stops.length - 1, value: nearestStop(step) });
  byId("slider").ariaValueText = `${run.stepName} ${step}`;
  Object.assign(byId("step"), { min: run.first, max: run.last });
  if (document.activeElement !== byId("step")) byId("step").value = step;
  byId("stepper").hidden = run.first === run.last;
  byId("stepper").classList.toggle("idle", visibleCards().every(ignoresStep));
  byId("last-step").textContent = run.last.toLocaleString("en");
  byId("play").textContent = playing ? "Stop" : "Play";
}

const visibleCards = () => all(`[data-panel="${currentTab()}"] [data-chart]`);

const ignoresStep = (card) =>
  card.dataset.drawn && !card.dataset.follows.includes("step") && !card.querySelector(".cursor");

function isOnScreen(card) {
  const { top, bottom } = card.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

const isStale = (card) => card.dataset.drawn !== wantedOf(card);

// However fast the slider moves, each turn asks for where it is by then.
async function drawStaleCharts() {
  for (let turn = 0; ; turn++) {
    const cards = visibleCards().filter(isStale);
    if (!cards.length) {
      showControls();
      return tell(replayRefusal);
    }
    try {
      const missing = await drawInSightFirst(cards);
      if (missing !== null) await replay(missing, Math.min(100 * (turn + 1), 1000));
    } catch (error) {
      return tell(`The charts could not be loaded. ${error.message} Choose the tab again to retry.`);
    }
  }
}

/**
 * The server works on the charts out of sight while those in sight are drawn, and they are given
 * up as soon as the reader moves on. Gives the step if it has to be replayed first.
 */
async function drawInSightFirst(cards) {
  const inSight = cards.some(isOnScreen) ? cards.filter(isOnScreen) : cards;
  const others = cards.filter((card) => !inSight.includes(card));
  const asked = chosen.toString();
  const hasMovedOn = () => chosen.toString() !== asked;

  const { answers, missing } = await fetchFigures(inSight);
  const later = others.length && missing === null && !hasMovedOn() ? fetchFigures(others) : null;
  later?.catch(() => {}); // nobody may wait for it
  for (const answer of answers) await drawCard(answer);
  if (!later || hasMovedOn()) return missing;
  for (const answer of (await later).answers) {
    await pause(0); // lets the browser paint, and hear the slider
    if (hasMovedOn()) return null;
    await drawCard(answer);
  }
  return (await later).missing;
}

async function fetchFigures(cards) {
  const parameters = query(["step", "schema", "member", "pair"]);
  const asked = cards.map((card) => {
    const [name, zoom] = [card.dataset.chart, zoomOf(plotOf(card))];
    parameters.append("chart", name);
    if (zoom) parameters.set(`window.${name}`, zoom);
    return { card, name, wanted: wantedOf(card), view: query(card.dataset.follows.replace("step", "")).toString() };
  });
  const headers = { "X-Version": run.revision }; // lets the watchers of one link share an answer
  const { figures, step } = await fetchJson(`${run.figuresUrl}?${parameters}`, { headers });
  const answers = asked.map((each) => ({ ...each, step, figure: figures[each.name] }));
  return { answers, missing: Object.values(figures).includes(null) ? step : null };
}

async function drawCard({ card, figure, wanted, view, step }) {
  card.classList.toggle("waiting", !figure);
  if (!figure || !card.isConnected || card.closest("[hidden]")) return;
  await drawFigure(plotOf(card), figure, view);
  moveCursor(plotOf(card), currentStep());
  showChoices(card, figure.layout.meta);
  card.dataset.drawn = wanted;
  card.querySelector("[data-step-label]")?.replaceChildren(`${run.stepName} ${step.toLocaleString("en")}`);
}

/** The inputs that do what a click on a chart does. */
function showChoices(card, { most_members: most, pair }) {
  if (most) card.querySelector("[name=member]").max = most;
  card.querySelectorAll("[data-pair]").forEach((select, side) => {
    select.replaceChildren(...pair.among.map((number) => new Option(`No. ${number}`, number)));
    select.value = pair.chosen[side];
  });
}

async function replay(step, patience) {
  const { message, possible } = await post(run.replayUrl, { step });
  tell(message);
  if (possible) return pause(patience);
  replayRefusal = message;
  return showControls();
}

function post(url, fields) {
  const headers = JSON.parse(document.body.getAttribute("hx-headers"));
  return fetchJson(url, { method: "POST", body: new URLSearchParams(fields), headers });
}

async function fetchJson(url, options) {
  const response = await fetchInTurn(url, options);
  if (response.status === 404) throw new Error("The run may have been deleted, or its link revoked.");
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return response.json();
}

function tell(message) {
  Object.assign(byId("chart-status"), { textContent: message, hidden: !message });
}

async function togglePlay() {
  const turn = (playing = playing ? false : Symbol());
  showControls();
  let step = currentStep() >= run.last ? run.first : currentStep();
  while (turn && playing === turn) {
    if (step >= run.last) playing = false;
    await Promise.all([choose(run.stepName, step), pause(160)]);
    step = run.stops.find((stop) => stop > currentStep()) ?? run.last;
  }
}

function goTo(step) {
  playing = false;
  choose(run.stepName, Math.max(Math.round(step), run.first));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-tab]");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    choose("tab", link.dataset.tab);
    dispatchEvent(new Event("resize")); // plots that were hidden have missed any change of width
  }
  if (event.target.id === "play") togglePlay();
  if (event.target.id === "default-formula") {
    document.querySelector("[name=member]").value = "";
    choose("member", "");
  }
});

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt.id === "model-panel") detail.parameters.formula = shownFormula();
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "slider") goTo(run.stops[target.value]);
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "step" && target.value) goTo(target.valueAsNumber);
  if (target.matches("[data-choose]")) choose(target.name, target.value);
  if (target.matches("[data-pair]")) choose("pair", all("[data-pair]").map((select) => select.value).join("-"));
  if (target.id === "run") {
    chosen.set("run", target.value);
    location.search = chosen;
  }
});

document.addEventListener("zoomed", show);

document.addEventListener("stepchosen", ({ detail }) => goTo(detail));

document.addEventListener("memberchosen", ({ detail }) => choose("member", detail));

document.addEventListener("cellchosen", async ({ detail }) => {
  await choose("pair", detail.join("-"));
  document.querySelector('[data-follows~="pair"]').scrollIntoView({ block: "nearest", behavior: "smooth" });
});

// An action comes back to the same view.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.matches("[data-keeps-view]")) formData.set("view", chosen);
});

// A link to a chart cannot be followed by the browser, since its tab is hidden at first.
const scrollToLinked = () => byId(location.hash.slice(1))?.scrollIntoView();

show()?.then(scrollToLinked);
keepLive(() => {
  run = readRun();
  show();
});
