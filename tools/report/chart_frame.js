"use strict";

// A chart's place on the page: it follows dark mode and printing, and saves as an image or as a CSV.

const PAPER_WIDTH = 680;
const IMAGE_WIDTH = 900;
const darkMode = matchMedia("(prefers-color-scheme: dark)");
const themeOfScreen = () => (darkMode.matches ? DARK : LIGHT);
useTheme(themeOfScreen());

// Each canvas on the page, with its block.
const blockOf = new Map();

function redrawIn(next) {
  if (next === theme) return;
  useTheme(next);
  for (const [canvas, block] of blockOf) {
    Chart.getChart(canvas).destroy();
    chartOn(canvas, block);
  }
}

darkMode.addEventListener("change", () => redrawIn(themeOfScreen()));
addEventListener("beforeprint", () => {
  redrawIn(LIGHT);
  for (const chart of Array.from(blockOf.keys(), Chart.getChart)) chart.resize(PAPER_WIDTH, 0.85 * chart.height);
});
addEventListener("afterprint", () => {
  for (const canvas of blockOf.keys()) Chart.getChart(canvas).resize();
  redrawIn(themeOfScreen());
});

// A row for each value. Text that a spreadsheet would run as a formula gets a leading apostrophe.
function csvOf({ xLabel, yLabel, categories, series }) {
  const cell = (value) =>
    typeof value === "string" ? `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"` : value ?? "";
  const rows = series
    .flatMap(({ name, x, y, low, high, labels }) => y.map((value, i) => [name, x[i] ?? categories[i], value, low[i], high[i], labels[i]]))
    .filter(([, , value]) => value != null);
  const headings = ["series", xLabel, yLabel, "low", "high", "label"];
  const isUsed = headings.map((_, i) => i < 3 || rows.some((row) => row[i] != null));
  return [headings, ...rows].map((row) => row.filter((_, i) => isUsed[i]).map(cell).join(",") + "\n").join("");
}

// On white and at one width whatever the screen, since it will go into a slide or a paper.
function imageOf(block, height) {
  const before = theme;
  useTheme(LIGHT);
  const canvas = Object.assign(element("canvas"), { width: IMAGE_WIDTH, height });
  const chart = chartOn(canvas, block, { responsive: false, layout: { padding: 12 } });
  Object.assign(chart.ctx, { globalCompositeOperation: "destination-over", fillStyle: LIGHT.paper });
  chart.ctx.fillRect(0, 0, canvas.width, canvas.height);
  const image = canvas.toDataURL("image/png");
  chart.destroy();
  useTheme(before);
  return image;
}

// The report, the chart's number in it, and what it shows.
function fileNameOf({ yLabel }) {
  const slug = (text) => text.toLowerCase().match(/[\p{L}\d]+/gu)?.slice(0, 8).join("-").slice(0, 60);
  return `${slug(report.title)}-${blockOf.size}-${slug(yLabel)}`;
}

DRAW.chart = (block) => {
  const figure = document.getElementById("chart").content.firstElementChild.cloneNode(true);
  figure.classList.add(block.kind);
  figure.classList.toggle("has-legend", block.series.length > 1);
  figure.classList.toggle("long-names", block.categories.some((name) => name.length > 18));
  figure.style.setProperty("--rows", Math.max(3, block.categories.length));
  const canvas = figure.querySelector("canvas");
  canvas.setAttribute("aria-label", `${block.yLabel} against ${block.xLabel}`);
  blockOf.set(canvas, block);
  // A chart takes its size from the page, so it is drawn once it is there.
  queueMicrotask(() => chartOn(canvas, block));

  const name = fileNameOf(block);
  const link = (text, download, href) => Object.assign(element("a", text), { download, href });
  const image = link("Save as image", `${name}.png`, "#");
  image.onclick = () => { image.href = imageOf(block, figure.clientHeight + 24); };
  // The mark tells a spreadsheet that the file is UTF-8.
  const table = link("Save as CSV", `${name}.csv`, `data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${csvOf(block)}`)}`);
  const hasWhiskers = block.series.some(({ low }) => low.some((value) => value != null));
  const caption = element("div", element("span", hasWhiskers ? "Whiskers are 95% intervals." : ""), image, table);
  return withClass("chart", element("div", figure, withClass("caption", caption)));
};
