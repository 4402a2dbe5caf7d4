// Draws the server's figures in the page's theme. Nothing here knows about experiments.

const CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
};

const LONG_TEXT = 30; // characters, beyond which a cell of a table may wrap
const LEGEND_ROOM = 50; // pixels. A chart grows by as much as its legend is taller.
const LETTER_WIDTH = 6; // pixels, in a legend

let template = null;
const drawn = new WeakMap(); // plot element -> its figure

function themeTemplate() {
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const axis = {
    automargin: true,
    gridcolor: colour("grid"),
    zerolinecolor: colour("edge"),
    linecolor: colour("line"),
    title: { standoff: 8, font: { size: 12 } },
    autotickangles: [0, 45, 90],
    exponentformat: "power",
    minexponent: 6,
    separatethousands: true,
    ticklabelstandoff: 3,
  };
  const surface = colour("surface");
  return {
    layout: {
      font: { family: style.fontFamily, size: 11, color: colour("muted") },
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls the page
      paper_bgcolor: surface,
      plot_bgcolor: surface,
      margin: { l: 54, r: 12, t: 12, b: 42 },
      xaxis: { ...axis, zeroline: false, showline: true },
      yaxis: axis,
      legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", maxheight: 2000, font: { color: colour("text") } },
      hoverlabel: { bgcolor: surface, bordercolor: colour("edge"), font: { color: colour("text") }, namelength: -1 },
      modebar: { orientation: "v", bgcolor: surface, color: colour("edge"), activecolor: colour("accent") },
    },
  };
}

/** While `view` stays the same, a new figure keeps the reader's zoom and hidden series. */
export async function drawFigure(plot, figure, view = "") {
  const [first] = figure.data;
  const meta = figure.layout.meta;
  plot.closest("figure").querySelector(".note").textContent = meta.note;
  plot.classList.toggle("as-text", !first || first.type === "table");
  plot.classList.toggle("square", Boolean(meta.square));
  if (!first || first.type === "table") {
    Plotly.purge(plot);
    drawn.delete(plot);
    plot.style.minWidth = "";
    for (const name of ["tabindex", "role", "aria-label"]) plot.removeAttribute(name);
    return plot.replaceChildren(...(first ? [asTable(first, meta)] : typeset(meta)));
  }
  return drawPlot(plot, figure, view);
}

async function drawPlot(plot, figure, view) {
  const meta = figure.layout.meta;
  const isNew = !drawn.has(plot);
  if (isNew) plot.replaceChildren();
  drawn.set(plot, { figure, view });
  plot.style.setProperty("--height", meta.height ? `${meta.height}px` : "");
  plot.style.minWidth = meta.width ? `${meta.width}px` : "";
  template ??= themeTemplate();
  const layout = { ...structuredClone(figure.layout), template, uirevision: `view ${view}` };
  if (meta.ink) recolour(layout.images[0], meta.ink, getComputedStyle(plot).color);
  await Plotly.react(plot, withNamesWrapped(figure.data, plot.clientWidth), layout, CONFIG);
  for (const button of plot.querySelectorAll(".modebar-btn")) button.tabIndex = -1; // see plot-keys.js
  if (isNew) equip(plot);
}

// Plotly cuts off a legend's entry that is wider than the chart.
function withNamesWrapped(traces, width) {
  const letters = Math.max(Math.floor((width - 110) / LETTER_WIDTH), 30);
  const line = new RegExp(`(?=.{${letters + 1}})(.{1,${letters}}) `, "gy");
  return traces.map((trace) => (trace.name?.length > letters ? { ...trace, name: trace.name.replace(line, "$1<br>") } : trace));
}

function makeRoomForLegend(plot) {
  const { showlegend, legend } = plot._fullLayout;
  const more = `${Math.max((showlegend && legend?._height) - LEGEND_ROOM, 0) || 0}px`;
  if (more === (plot.style.getPropertyValue("--legend") || "0px") || !plot.offsetParent) return;
  plot.style.setProperty("--legend", more);
  Plotly.Plots.resize(plot);
}

// A picture that is wider than its frame says so: see .is-cut.
const widths = new ResizeObserver((entries) => {
  for (const frame of entries.map(({ target }) => target.closest(".frame"))) {
    frame?.classList.toggle("is-cut", frame.firstElementChild.offsetWidth > frame.clientWidth + 1);
  }
});

const metaOf = (plot) => drawn.get(plot)?.figure.layout.meta ?? {};

function equip(plot) {
  const announce = (name, detail) => plot.dispatchEvent(new CustomEvent(name, { detail, bubbles: true }));
  const title = plot.closest("figure").querySelector("h2").firstChild.textContent.trim();
  Object.assign(plot, { tabIndex: 0, role: "group", ariaLabel: `Chart: ${title}` });
  if (metaOf(plot).cursor) plot.append(Object.assign(document.createElement("div"), { className: "cursor", hidden: true }));
  plot.on("plotly_afterplot", () => moveCursor(plot, plot.cursorStep));
  plot.on("plotly_afterplot", () => makeRoomForLegend(plot));
  makeRoomForLegend(plot);
  for (const box of [plot, plot.parentElement]) widths.observe(box);
  plot.on("plotly_relayout", () => announce("zoomed"));
  plot.on("plotly_click", ({ points: [{ x, pointNumber }] }) => {
    const { cursor, members, cells } = metaOf(plot);
    if (cursor) announce("stepchosen", x);
    if (members) announce("memberchosen", pointNumber + 1);
    // `cells` says what each row and column of a square matrix stands for.
    if (cells) announce("cellchosen", pointNumber.map((index) => cells[index]));
  });
}

/** The steps that a thinned history is zoomed to, as in "100:250"; otherwise empty. */
export function zoomOf(plot) {
  if (!metaOf(plot).thinned || plot._fullLayout.xaxis.autorange) return "";
  return plot._fullLayout.xaxis.range.map(Math.round).join(":");
}

// Each equation is pieces of MathML, which the server has escaped, and lines break between them.
function typeset({ equations = [], downloads = [] }) {
  const blocks = equations.map((pieces) => {
    const innerHTML = pieces.map((piece) => `<math displaystyle="true">${piece}</math>`).join("");
    return Object.assign(document.createElement("div"), { className: "equation", tabIndex: 0, innerHTML });
  });
  const links = Object.assign(document.createElement("div"), { className: "row" });
  for (const { label, name, text } of downloads) {
    const href = `data:text/plain;charset=utf-8,${encodeURIComponent(text)}`;
    const link = { href, download: name, textContent: label, className: "button small" };
    links.append(Object.assign(document.createElement("a"), link));
  }
  return blocks.length ? [...blocks, links] : [];
}

// A picture is a document of its own, which the page's styles do not reach.
function recolour(image, from, to) {
  image.source = image.source.replaceAll(encodeURIComponent(from), encodeURIComponent(to));
}

function asTable({ header, cells }, { wraps, action }) {
  if (!document.getElementById(action?.input)) action = null; // a reader's page lacks the form
  const table = document.createElement("table");
  table.classList.toggle("wraps", Boolean(wraps));
  const addCell = (row, tag, text, column) => {
    const cell = row.appendChild(document.createElement(tag));
    cell.textContent = unescaped(text);
    if (cells.align[column] === "right") cell.className = "number";
    else if (tag === "td") cell.className = text.length > LONG_TEXT ? "mono long" : "mono";
    else if (text.length > LONG_TEXT) cell.className = "long";
    if (tag === "td") cell.dataset.heading = unescaped(header.values[column]);
    return cell;
  };
  const head = table.createTHead().insertRow();
  if (action) addCell(head, "th", "Action").className = "unlabelled";
  header.values.forEach((text, column) => addCell(head, "th", text, column));
  const body = table.createTBody();
  cells.values[0].forEach((_, index) => {
    const row = body.insertRow();
    if (action) row.insertCell().append(actionButton(action, action.values[index]));
    cells.values.forEach((values, column) => addCell(row, "td", values[index], column));
  });
  table.classList.toggle("stacks", Boolean(wraps || action) && Boolean(body.querySelector(".long")));
  const scroller = Object.assign(document.createElement("div"), { className: "scroll", tabIndex: 0 });
  scroller.append(table);
  return scroller;
}

/** Puts the row's value into one of the page's inputs, and sends that input's form. */
function actionButton({ label, input }, value) {
  const button = Object.assign(document.createElement("button"), { textContent: label, className: "small" });
  button.addEventListener("click", () => {
    Object.assign(document.getElementById(input), { value }).form.requestSubmit();
  });
  return button;
}

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#123;": "{" };
const unescaped = (text) => text.replace(/&(lt|gt|amp|#123);/g, (entity) => ENTITIES[entity]);

// The cursor is an element over the plot, because moving a Plotly shape redraws the whole figure.
export function moveCursor(plot, step) {
  plot.cursorStep = step;
  const cursor = plot.querySelector(".cursor");
  if (!cursor || step === undefined) return;
  const { xaxis, yaxis } = plot._fullLayout;
  const x = xaxis.c2p(step);
  cursor.hidden = !(x >= -1 && x <= xaxis._length + 1);
  cursor.style.cssText = `left: ${xaxis._offset + x}px; top: ${yaxis._offset}px; height: ${yaxis._length}px`;
}

/** The figure as it stands, zoom included, at a size that suits a paper. */
function savePicture(card, format) {
  const plot = card.querySelector(".plot");
  const [width, height] = [Math.max(plot.clientWidth, 720), Math.max(plot.clientHeight, 420)];
  const scale = format === "png" ? 3 : 1;
  return Plotly.downloadImage(plot, { format, width, height, scale, filename: card.dataset.chart });
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.picture) savePicture(target.closest("figure"), target.dataset.picture);
});

document.addEventListener("themechange", () => {
  template = null;
  for (const plot of document.querySelectorAll(".plot")) {
    if (drawn.has(plot)) drawFigure(plot, drawn.get(plot).figure, drawn.get(plot).view);
  }
});
