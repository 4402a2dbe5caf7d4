// In a report this follows figures.js within one module. The charts in view are drawn first.

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const reportFigures = { ...embedded("figures"), ...embedded("batch-figures") };
const undrawn = new Set(document.querySelectorAll("[data-chart]"));

function drawOnce(card) {
  if (undrawn.delete(card)) return drawFigure(card.querySelector(".plot"), reportFigures[card.dataset.chart]);
}

const nearby = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && drawOnce(entry.target)),
  { rootMargin: "800px" },
);
undrawn.forEach((card) => nearby.observe(card));
addEventListener("beforeprint", () => undrawn.forEach(drawOnce));

// The others follow one by one, so that printing, searching and saving the page find them all.
function drawNext() {
  const [card] = undrawn;
  if (!card) return;
  setTimeout(drawNext, 50);
  drawOnce(card);
}
setTimeout(drawNext, 500);
