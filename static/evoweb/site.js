// Behaviour that every page shares. It loads before the first paint, so the theme never flashes.
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");

  const applyTheme = () => {
    root.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
    document.dispatchEvent(new Event("themechange"));
  };
  applyTheme();
  system.addEventListener("change", applyTheme);

  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-switch-theme]")) {
      localStorage.setItem("theme", root.dataset.theme === "dark" ? "light" : "dark");
      applyTheme();
    }
    for (const menu of document.querySelectorAll("details.menu[open]")) {
      if (!menu.contains(target)) menu.open = false;
    }
  });

  document.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-copy]")) return;
    target.previousElementSibling.select();
    // navigator.clipboard is missing on a plain-HTTP network, such as a classroom's.
    if (document.execCommand("copy")) target.textContent = "Copied";
  });

  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") document.querySelector("details.menu[open]")?.removeAttribute("open");
  });

  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
    // Only the second reply to a double click is shown, so the first one's secret would be lost.
    if (event.target.matches("[data-sent-once]")) event.submitter.disabled = true;
  });

  // The second half of a double click would be told that what the first has deleted is not found.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button[type=submit], button:not([type])")?.form?.method === "post") event.preventDefault();
  });

  // htmx itself says nothing when a form's request fails.
  document.addEventListener("htmx:afterRequest", ({ detail: { elt, successful, xhr } }) => {
    if (!elt.matches("form")) return;
    elt.querySelector("[data-failure]")?.remove();
    if (successful) return;
    const cause = xhr.status ? `The site answered ${xhr.status}.` : "The site does not answer.";
    const notice = Object.assign(document.createElement("p"), { className: "notice error", role: "alert" });
    notice.dataset.failure = notice.textContent = `${cause} Please try again.`;
    notice.style.margin = 0;
    elt.append(notice);
  });

  // One key for each showing of a page: a double click acts once, but after Back it acts anew.
  addEventListener("pageshow", () => {
    for (const input of document.querySelectorAll("[data-once]")) {
      input.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
    }
  });

  // Browsers would read the "1.000" or "1,000" that is typed for a whole number as 1, by locale.
  document.addEventListener("beforeinput", (event) => {
    if (event.target.matches("[type=number]:not([step])") && /^[.,]$/.test(event.data)) event.preventDefault();
  });

  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
  });
}
