"use strict";

// Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#1c2430", "#999999"];

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// What is between backticks is a name to type.
function prose(tag, text) {
  return element(tag, ...text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", part) : part)));
}

function compact(value) {
  return value.toLocaleString("en", { notation: Math.abs(value) >= 1e5 ? "compact" : "standard", maximumSignificantDigits: 4 });
}

function withClass(name, made) {
  made.className = name;
  return made;
}

function drawTable({ headings, rows, folded }) {
  const isNumber = headings.map((_, i) => i > 0 && rows.every((row) => /^([-+]?\$?\d|none|same|$)/.test(row[i]) && row[i].length < 40));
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

// Draws each value's interval as a whisker, and the names of points beside them.
const MARKS = {
  id: "marks",
  afterDatasetsDraw(chart) {
    const { ctx, scales } = chart;
    const named = [];
    const isAcross = chart.options.indexAxis === "y";
    chart.data.datasets.forEach(({ low = [], high = [], names = [], type, borderColor }, i) => {
      if (!chart.isDatasetVisible(i)) return;
      chart.getDatasetMeta(i).data.forEach(({ x, y }, j) => {
        ctx.save();
        ctx.strokeStyle = ctx.fillStyle = (type ?? chart.config.type) === "bar" ? "#1c2430" : borderColor;
        if (low[j] != null && high[j] != null) {
          const { top, bottom, left, right } = chart.chartArea;
          const at = (value) => (isAcross ? [Math.min(Math.max(scales.x.getPixelForValue(value), left), right), y]
                                          : [x, Math.min(Math.max(scales.y.getPixelForValue(value), top), bottom)]);
          ctx.beginPath();
          ctx.moveTo(...at(low[j]));
          ctx.lineTo(...at(high[j]));
          for (const [u, v] of [at(low[j]), at(high[j])]) {
            ctx.moveTo(isAcross ? u : u - 3, isAcross ? v - 3 : v);
            ctx.lineTo(isAcross ? u : u + 3, isAcross ? v + 3 : v);
          }
          ctx.stroke();
        }
        if (names[j]) {
          const isLeft = x > (chart.chartArea.left + chart.chartArea.right) / 2;
          ctx.textAlign = "left";
          const width = ctx.measureText(names[j]).width;
          const left = isLeft ? x - 8 - width : x + 8;
          const isClear = (top) => named.every(([l, t, w]) => Math.abs(t - top) > 12 || l > left + width || left > l + w);
          // A name that has no room is left out; the tables have every offer.
          const top = [y - 6, y + 14].find(isClear);
          if (top !== undefined) {
            named.push([left, top, width]);
            ctx.fillText(names[j], left, top);
          }
        }
        ctx.restore();
      });
    });
  },
};

function valueAxis(text, series, more) {
  const ends = series.flatMap(({ high }) => high).filter((value) => value != null);
  const lows = series.flatMap(({ low }) => low).filter((value) => value != null);
  const isSigned = series.some(({ y }) => y.some((value) => value < 0));
  return { title: { display: text !== "", text }, beginAtZero: true, ticks: { callback: compact },
           suggestedMax: ends.length ? Math.max(...ends) : undefined,
           suggestedMin: isSigned && lows.length ? Math.min(...lows) : undefined, ...more };
}

function pointsChart({ xLabel, yLabel, series, logarithmic }) {
  const shapes = ["circle", "triangle", "rect", "rectRot"];
  const datasets = series.map(({ name, x, y, low, high, labels, joined }, i) => ({
    label: name, data: y.map((value, j) => ({ x: x[j], y: value })), low, high, names: labels, showLine: joined,
    borderColor: COLOURS[i % COLOURS.length], backgroundColor: COLOURS[i % COLOURS.length], borderWidth: 1.5,
    pointStyle: shapes[i % shapes.length], pointRadius: y.length > 50 ? 1 : 3.5,
  }));
  const xs = [...new Set(series.flatMap(({ x }) => x))].sort((a, b) => a - b);
  const gap = (xs.at(-1) / xs[0]) ** 0.06;
  const spaced = xs.reduce((kept, x) => (kept.length && x < kept.at(-1) * gap ? kept : [...kept, x]), []);
  const along = logarithmic
    ? { type: "logarithmic", min: xs[0] / 1.08, max: xs.at(-1) * 1.08, ticks: { callback: (value) => String(value) },
        afterBuildTicks: (scale) => { scale.ticks = spaced.map((value) => ({ value })); } }
    : { grace: "5%", beginAtZero: true, ticks: { callback: compact } };
  return {
    type: "scatter",
    data: { datasets },
    options: {
      scales: { x: { title: { display: true, text: xLabel }, ...along }, y: valueAxis(yLabel, series, { grace: "5%" }) },
      plugins: { legend: { display: series.length > 1, labels: { usePointStyle: true } } },
    },
  };
}

function seriesChart({ kind, xLabel, yLabel, categories, series, stacked }) {
  const isLines = kind === "lines";
  const axis = (text, more) => ({ title: { display: text !== "", text }, ...more });
  const along = axis(xLabel, isLines ? { type: "linear", min: 0, bounds: "data", ticks: { includeBounds: false } }
                                     : { stacked, grid: { display: false }, ticks: { autoSkip: false } });
  const across = valueAxis(yLabel, series, { stacked });
  const datasets = series.map(({ name, x, y, low, high }, i) => ({
    label: name, low, high,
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

// A row for each value. Text that a spreadsheet would run as a formula gets a leading apostrophe.
function csvOf({ xLabel, yLabel, categories = [], series }) {
  const cell = (value) =>
    typeof value === "string" ? `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"` : value ?? "";
  const rows = series.flatMap(({ name, x = [], y, low = [], high = [], labels = [] }) =>
    y.map((value, i) => [name, x[i] ?? categories[i], value, low[i], high[i], labels[i]]));
  const headings = ["series", xLabel || "category", yLabel || "value", "low", "high", "label"];
  const isUsed = headings.map((_, i) => i < 3 || rows.some((row) => row[i] != null));
  return [headings, ...rows].map((row) => row.filter((_, i) => isUsed[i]).map(cell).join(",") + "\n").join("");
}

function saveLink(block) {
  const link = withClass("save", element("a", "Save as CSV"));
  link.download = `${(block.yLabel || "chart").toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "")}.csv`;
  link.href = `data:text/csv;charset=utf-8,${encodeURIComponent(csvOf(block))}`;
  return link;
}

function drawChart(block) {
  const figure = document.getElementById("chart").content.firstElementChild.cloneNode(true);
  const canvas = figure.querySelector("canvas");
  canvas.setAttribute("aria-label", `${block.yLabel} against ${block.xLabel}`);
  if (block.kind === "bars") figure.style.height = `${(block.series.length > 1 ? 7 : 5) + 1.4 * block.categories.length}rem`;
  if (block.kind === "agreement") figure.style.height = "26rem";
  const chart = { ...({ agreement: agreementChart, points: pointsChart }[block.kind] ?? seriesChart)(block), plugins: [MARKS] };
  Object.assign(chart.options, { animation: false, maintainAspectRatio: false, locale: "en" });
  // A chart takes its size from the page, so it is drawn once it is there.
  queueMicrotask(() => new Chart(canvas, chart));
  return withClass("chart", element("div", figure, saveLink(block)));
}

const DRAW = {
  answer: ({ text }) => withClass("answer", element("p", text)),
  heading: ({ text }) => element("h2", text),
  text: ({ text }) => prose("p", text),
  list: ({ items }) => element("ul", ...items.map((item) => prose("li", item))),
  figures: ({ rows }) =>
    element("dl", ...rows.map(([label, figure]) => element("div", element("dt", label), element("dd", figure)))),
  code: ({ lines }) => element("pre", lines.join("\n")),
  page: () => withClass("page", element("div")),
  table: drawTable,
  chart: drawChart,
};

const report = JSON.parse(document.getElementById("data").textContent);
document.title = report.title;
document.querySelector("main").append(element("h1", report.title), ...report.blocks.map((block) => DRAW[block.type](block)));
// Paper cannot be clicked.
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((folded) => { folded.open = true; }));
