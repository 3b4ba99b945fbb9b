"use strict";

// Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#1c2430", "#999999"];

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function withClass(name, made) {
  made.className = name;
  return made;
}

function drawTable({ headings, rows, folded }) {
  const isNumber = headings.map((_, i) => i > 0 && rows.every((row) => /^([-+]?\d|$)/.test(row[i]) && row[i].length < 25));
  const line = (tag, cells) =>
    element("tr", ...cells.map((cell, i) => withClass(isNumber[i] ? "number" : "", element(tag, cell))));
  const table = element("table", element("thead", line("th", headings)), element("tbody", ...rows.map((row) => line("td", row))));
  const frame = withClass("table", element("div", table));
  return folded ? element("details", element("summary", folded), frame) : frame;
}

function agreementChart({ xLabel, yLabel, series }) {
  const values = series.flatMap(({ x, y }) => [...x, ...y]);
  const min = 10 ** Math.floor(Math.log10(Math.min(...values)));
  const max = 10 ** Math.ceil(Math.log10(Math.max(...values)));
  const isShown = (value) => ["1", ...(max / min <= 100 ? ["2", "5"] : [])].includes(value.toExponential(0)[0]);
  const axis = (text) => ({
    type: "logarithmic", min, max, title: { display: true, text },
    afterBuildTicks: (scale) => { scale.ticks = scale.ticks.filter(({ value }) => isShown(value)); },
    ticks: { callback: (value) => (value >= 1e6 ? value.toExponential(0) : value.toLocaleString("en", { maximumSignificantDigits: 1 })) },
  });
  const shapes = ["circle", "triangle", "rect", "rectRot", "rectRounded"];
  const points = series.map(({ name, x, y }, i) => ({
    label: name, data: y.map((value, j) => ({ x: x[j], y: value })), pointStyle: shapes[i % shapes.length], pointRadius: 4,
    backgroundColor: COLOURS[i % COLOURS.length] + "b0", borderWidth: 0,
  }));
  const equal = { label: "equal", data: [{ x: min, y: min }, { x: max, y: max }], showLine: true, pointRadius: 0,
                  pointStyle: "line", borderColor: "#999999", borderWidth: 1 };
  return {
    type: "scatter",
    data: { datasets: [...points, equal] },
    options: { scales: { x: axis(xLabel), y: axis(yLabel) }, plugins: { legend: { labels: { usePointStyle: true } } } },
  };
}

function seriesChart({ kind, xLabel, yLabel, categories, series }) {
  const isLines = kind === "lines";
  const axis = (text, more) => ({ title: { display: text !== "", text }, ...more });
  const along = axis(xLabel, isLines ? { type: "linear", min: 0, bounds: "data", ticks: { includeBounds: false } }
                                     : { grid: { display: false }, ticks: { autoSkip: false } });
  const across = axis(yLabel, { beginAtZero: true });
  const datasets = series.map(({ name, x, y }, i) => ({
    label: name,
    data: isLines ? y.map((value, j) => ({ x: x[j], y: value })) : y,
    borderColor: COLOURS[i % COLOURS.length],
    backgroundColor: COLOURS[i % COLOURS.length],
    borderWidth: isLines ? 1.5 : 0,
    pointRadius: 0,
  }));
  return {
    type: isLines ? "line" : "bar",
    data: { labels: isLines ? undefined : categories, datasets },
    options: {
      indexAxis: kind === "bars" ? "y" : "x",
      interaction: { mode: "index", intersect: false, axis: kind === "bars" ? "y" : "x" },
      scales: kind === "bars" ? { x: across, y: along } : { x: along, y: across },
      plugins: { legend: { display: series.length > 1, labels: { boxWidth: 14, boxHeight: 3 } } },
    },
  };
}

function drawChart(block) {
  const figure = document.getElementById("chart").content.firstElementChild.cloneNode(true);
  const canvas = figure.querySelector("canvas");
  canvas.setAttribute("aria-label", `${block.yLabel} against ${block.xLabel}`);
  if (block.kind === "bars") figure.style.height = `${5 + 1.4 * block.categories.length}rem`;
  if (block.kind === "agreement") figure.style.height = "26rem";
  const chart = block.kind === "agreement" ? agreementChart(block) : seriesChart(block);
  Object.assign(chart.options, { animation: false, maintainAspectRatio: false, locale: "en" });
  // A chart takes its size from the page, so it is drawn once it is there.
  queueMicrotask(() => new Chart(canvas, chart));
  return figure;
}

const DRAW = {
  answer: ({ text }) => withClass("answer", element("p", text)),
  heading: ({ text }) => element("h2", text),
  text: ({ text }) => element("p", text),
  list: ({ items }) => element("ul", ...items.map((item) => element("li", item))),
  figures: ({ rows }) =>
    element("dl", ...rows.map(([label, figure]) => element("div", element("dt", label), element("dd", figure)))),
  table: drawTable,
  chart: drawChart,
};

const report = JSON.parse(document.getElementById("data").textContent);
document.title = report.title;
document.querySelector("main").append(element("h1", report.title), ...report.blocks.map((block) => DRAW[block.type](block)));
