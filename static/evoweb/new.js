// The New page asks the server for defaults, errors and the estimate whenever something changes.

import { fetchPage } from "./live.js";

const form = document.getElementById("new");
let edits = 0;
let needsNewControls = false;
let timer;

async function refresh(edit, entries) {
  const turn = edits;
  const body = entries ?? new FormData(form);
  body.set("edit", edit);
  const page = await fetchPage(location.pathname, { method: "POST", body });
  if (turn !== edits) return; // a later answer will cover this one
  if (needsNewControls) replaceControls(page);
  else updateInPlace(page);
  needsNewControls = false;
  remember();
  document.getElementById("outlook").replaceChildren(...page.getElementById("outlook").childNodes);
}

// What is typed stays with this entry of the browser's history, for Back and for a reload.
const remember = () => history.replaceState([...new FormData(form)], "");

async function restore(entries) {
  const body = new FormData();
  for (const [name, value] of entries) body.append(name, value);
  body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
  document.getElementById("name").value = body.get("name");
  needsNewControls = form.inert = true;
  document.getElementById("offline").hidden = await refresh("refresh", body).then(() => true, () => false);
  form.inert = false;
}

function replaceControls(page) {
  const focused = document.activeElement.id;
  for (const fold of form.querySelectorAll("#controls details[open]")) {
    page.getElementById(fold.id)?.setAttribute("open", "");
  }
  document.getElementById("controls").replaceWith(page.getElementById("controls"));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// While someone types, no input is replaced, so the caret and a click under way are safe.
function updateInPlace(page) {
  for (const input of form.querySelectorAll("[placeholder]")) {
    const fresh = page.getElementById(input.id);
    if (fresh) Object.assign(input, { placeholder: fresh.placeholder, ariaInvalid: fresh.ariaInvalid });
  }
  for (const error of form.querySelectorAll("#controls .error")) {
    error.textContent = page.getElementById(error.id)?.textContent ?? "";
    error.hidden = !error.textContent;
    if (!error.hidden) error.closest("details")?.setAttribute("open", "");
  }
}

function schedule(changesControls, edit = "refresh") {
  edits++;
  needsNewControls ||= changesControls;
  clearTimeout(timer);
  timer = setTimeout(async () => {
    document.getElementById("offline").hidden = await refresh(edit).then(() => true, () => false);
  }, changesControls ? 0 : 350);
}

form.addEventListener("input", ({ target }) => {
  remember();
  if (target.id !== "name") schedule(target.matches("select, [type=radio], [type=checkbox]"));
});

form.addEventListener("click", ({ target }) => {
  if (target.dataset.edit) schedule(true, target.dataset.edit);
});

form.querySelector("[aria-invalid=true]")?.focus();
addEventListener("pageshow", ({ persisted }) => {
  // A link to this same address keeps the entry too, but asks for an empty form.
  if (!persisted && performance.getEntriesByType("navigation")[0].type === "navigate") history.replaceState(null, "");
  if (history.state) restore(history.state);
});
