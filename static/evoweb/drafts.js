// Text that was typed into a [data-draft] field, and not yet sent, outlasts leaving the page.

const keyOf = (field) => `draft ${location.pathname} ${field.id}`;

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-draft]")) sessionStorage.setItem(keyOf(target), target.value);
});

// Pages that come back with the text saved drop the draft. One that was refused keeps it.
document.addEventListener("submit", ({ target }) => {
  for (const field of target.querySelectorAll("[data-draft]")) {
    sessionStorage.setItem(`${keyOf(field)} sent`, "yes");
  }
});

for (const field of document.querySelectorAll("[data-draft]")) {
  const [key, sent] = [keyOf(field), `${keyOf(field)} sent`];
  const wasSaved = sessionStorage.getItem(sent) && !document.querySelector("[role=status].notice.error");
  const draft = wasSaved ? null : sessionStorage.getItem(key);
  sessionStorage.removeItem(sent);
  if (draft === null || draft === field.value) sessionStorage.removeItem(key);
  else Object.assign(field, { value: draft }).closest("details").open = true;
}
