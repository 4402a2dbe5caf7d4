// Forms that read a file: refuse an oversized one before it is sent, and show that work goes on.
{
  const setBusy = (form, busy) => {
    for (const button of form.querySelectorAll("button")) button.disabled = busy;
    form.querySelector("[data-progress]").textContent = busy ? "Reading the file…" : "";
  };

  document.addEventListener("change", ({ target }) => {
    if (target.dataset.maxBytes) {
      const limit = Number(target.dataset.maxBytes);
      const tooLarge = target.files[0]?.size > limit;
      target.setCustomValidity(tooLarge ? `The file is larger than ${limit / 2 ** 20} MB.` : "");
      target.reportValidity();
    }
    // An experiment would run on the stored version, not on what the controls now show.
    const link = document.querySelector("[data-needs-saved-form]");
    if (link && target.form) {
      target.form.classList.add("changed");
      link.removeAttribute("href");
      link.setAttribute("aria-disabled", "true");
      target.form.querySelector("[data-progress]").textContent = "Your changes are not applied yet.";
    }
  });

  document.addEventListener("submit", ({ target }) => {
    if (target.matches("[data-reads-file]")) setBusy(target, true);
  });

  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    // After Back, changed controls would describe the next version, not this one.
    if (document.querySelector("form.changed")) location.replace(location.href);
    for (const form of document.querySelectorAll("[data-reads-file]")) setBusy(form, false);
  });
}
