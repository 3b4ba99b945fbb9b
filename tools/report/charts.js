"use strict";

// Draws a chart block with Chart.js. chart_frame.js puts it on the page.

// Okabe and Ito's palette, which readers with any common colour blindness can tell apart. Shapes and dashes tell
// series apart in grey print too.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
const LIGHT = { colours: [...COLOURS, "#1c2430"], muted: "#a9b1bc", ink: "#1c2430", text: "#3d4858", grid: "#e6eaef", paper: "#fff" };
const DARK = { colours: ["#2f8fd0", ...COLOURS.slice(1), "#f0e442"], muted: "#6b7583", ink: "#edf1f6", text: "#ccd4df", grid: "#2b333d", paper: "#15191f" };
const SHAPES = ["circle", "triangle", "rect", "rectRot", "rectRounded"];
const DASHES = [[], [7, 3], [2, 2]];
const LINE_HEIGHT = 14;

Object.assign(Chart.defaults, {
  animation: false, locale: "en", maintainAspectRatio: false,
  // Paper is finer than a screen.
  devicePixelRatio: Math.max(2, devicePixelRatio),
});
Chart.defaults.font.family = "system-ui, sans-serif";

let theme;
function useTheme(next) {
  theme = next;
  Object.assign(Chart.defaults, { color: theme.text, borderColor: theme.grid });
}

function compact(value) {
  return value.toLocaleString("en", { notation: Math.abs(value) >= 1e5 ? "compact" : "standard", maximumSignificantDigits: 4 });
}

// Lines that fit `width`. What would pass `mostLines` is cut from the middle, since names often differ at their ends.
function wrapped({ ctx }, text, width, mostLines) {
  ctx.font = Chart.helpers.toFont(Chart.defaults.font).string;
  const fits = (line) => ctx.measureText(line.trim()).width <= width;
  const linesOf = (whole) => {
    const lines = [""];
    for (const part of whole.split(/(?<=[ =_])/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
      if (lines.at(-1) && !fits(lines.at(-1) + part)) lines.push("");
      lines[lines.length - 1] += part;
    }
    return lines.map((line) => line.trim());
  };
  let lines = linesOf(text);
  for (let kept = Math.min(text.length >> 1, 80); lines.length > mostLines && kept > 0; --kept) {
    lines = linesOf(`${text.slice(0, kept)}…${text.slice(-kept)}`);
  }
  return lines;
}

function axis(label, settings) {
  const beforeFit = (scale) => {
    const room = scale.isHorizontal() ? scale.maxWidth - 10 : scale.chart.height - 110;
    scale.options.title.text = wrapped(scale.chart, label, Math.max(room, 80), 3);
  };
  return { title: { display: true, text: label }, beforeFit, ...settings };
}

function valueAxis(label, series, settings) {
  const ends = (side) => series.flatMap((one) => one[side]).filter((value) => value != null);
  const isSigned = ends("y").some((value) => value < 0);
  return axis(label, {
    beginAtZero: true, suggestedMin: isSigned ? Math.min(0, ...ends("low")) : 0, suggestedMax: Math.max(0, ...ends("high")),
    ticks: { callback: compact, maxRotation: 0, maxTicksLimit: 8, autoSkipPadding: 12 },
    grid: { color: ({ tick }) => (tick?.value === 0 ? theme.muted : Chart.defaults.borderColor) },
    ...settings,
  });
}

// An empty series keeps its colour from the others, so that a name has one colour throughout a report.
function datasetsOf(series, styleOf) {
  return series.map((one, i) => {
    const colour = one.muted ? theme.muted : theme.colours[i % theme.colours.length];
    return {
      label: one.name, data: one.x.length ? one.y.map((y, j) => ({ x: one.x[j], y })) : one.y,
      low: one.low, high: one.high, names: one.labels,
      borderColor: colour, backgroundColor: colour, borderWidth: 1.5, pointStyle: SHAPES[i % SHAPES.length],
      ...styleOf(one, i, colour),
    };
  }).filter(({ data }) => data.some((value) => value != null));
}

function linesChart({ xLabel, yLabel, series }) {
  const max = Math.max(...series[0].x);
  const afterBuildTicks = (scale) => { scale.ticks = scale.ticks.filter(({ value }) => value <= max); };
  const styleOf = (_, i) => ({ pointRadius: 0, borderDash: DASHES[i % DASHES.length], backgroundColor: "transparent" });
  return {
    type: "line",
    datasets: datasetsOf(series, styleOf),
    scales: { x: axis(xLabel, { type: "linear", min: 0, max, afterBuildTicks, ticks: { includeBounds: false, maxRotation: 0 } }),
              y: valueAxis(yLabel, series) },
    legend: { boxWidth: 26, boxHeight: 8 },
    interaction: { mode: "index", intersect: false },
  };
}

function barsChart({ kind, xLabel, yLabel, categories, series, stacked }) {
  const isAcross = kind === "bars";
  function callback(index) {
    const { chart } = this;
    const name = categories[index];
    const lines = Math.max(1, Math.floor((chart.height - 70) / categories.length / LINE_HEIGHT + 0.4));
    if (isAcross) return wrapped(chart, name, 0.32 * chart.width, lines);
    // Under a narrow column, Chart.js slants the name.
    const room = (chart.width - 80) / categories.length - 10;
    return room < 50 ? wrapped(chart, name, 90, 1) : wrapped(chart, name, room, 3);
  }
  const names = axis(xLabel, { stacked, grid: { display: false }, ticks: { autoSkip: false, callback } });
  const values = valueAxis(yLabel, series, { stacked });
  const indexAxis = isAcross ? "y" : "x";
  return {
    type: "bar",
    datasets: datasetsOf(series, () => ({ borderColor: theme.paper, borderWidth: stacked ? { right: 1 } : 0, maxBarThickness: isAcross ? 28 : 64 })),
    scales: isAcross ? { x: values, y: names } : { x: names, y: values },
    legend: { boxWidth: 12 },
    indexAxis,
    interaction: { mode: "index", intersect: false, axis: indexAxis },
  };
}

function pointsChart({ xLabel, yLabel, series, logarithmic }) {
  const xs = [...new Set(series.flatMap(({ x }) => x))].sort((a, b) => a - b);
  const afterBuildTicks = (scale) => {
    const gap = (xs.at(-1) / xs[0]) ** (42 / scale.chart.width);
    scale.ticks = xs.reduce((kept, value) => (value < kept.at(-1)?.value * gap ? kept : [...kept, { value }]), []);
  };
  const along = logarithmic
    ? { type: "logarithmic", min: xs[0] / 1.08, max: xs.at(-1) * 1.08, afterBuildTicks,
        ticks: { callback: (value) => String(Number(value.toPrecision(3))), maxRotation: 0, autoSkip: false } }
    : { grace: "10%", ticks: { callback: compact, maxRotation: 0, maxTicksLimit: 8 } };
  return {
    type: "scatter",
    datasets: datasetsOf(series, ({ y, joined }) => ({ showLine: joined, pointRadius: y.length > 50 ? 1 : 3.5 })),
    scales: { x: axis(xLabel, along), y: valueAxis(yLabel, series) },
    legend: { usePointStyle: true, boxHeight: 7 },
  };
}

function agreementChart({ xLabel, yLabel, series }) {
  const values = series.flatMap(({ x, y }) => [...x, ...y]);
  const min = 10 ** Math.floor(Math.log10(Math.min(...values)));
  const max = 10 ** Math.ceil(Math.log10(Math.max(...values)));
  const isShown = (value) => ["1", ...(max / min <= 100 ? ["2", "5"] : [])].includes(value.toExponential(0)[0]);
  const callback = (value) => (value < 1e-3 ? value.toExponential(0) : compact(Number(value.toPrecision(1))));
  const logAxis = (label) => axis(label, {
    type: "logarithmic", min, max, ticks: { callback, maxRotation: 0 },
    afterBuildTicks: (scale) => { scale.ticks = scale.ticks.filter(({ value }) => isShown(value)); },
  });
  const points = datasetsOf(series, (_, i, colour) => ({ pointRadius: 4, backgroundColor: `${colour}b0`, borderWidth: 0 }));
  const equal = { label: "equal", data: [{ x: min, y: min }, { x: max, y: max }], showLine: true, pointRadius: 0,
                  pointStyle: "line", borderColor: theme.muted, borderWidth: 1 };
  return {
    type: "scatter",
    datasets: [...points, equal],
    scales: { x: logAxis(xLabel), y: logAxis(yLabel) },
    legend: { usePointStyle: true, boxHeight: 7 },
  };
}

function forEachShownValue(chart, visit) {
  chart.data.datasets.forEach((dataset, i) => {
    if (chart.isDatasetVisible(i)) chart.getDatasetMeta(i).data.forEach((point, j) => visit(dataset, j, point));
  });
}

function drawWhiskers(chart) {
  const { ctx, scales, chartArea: { top, bottom, left, right } } = chart;
  const isAcross = chart.options.indexAxis === "y";
  const within = (pixel, least, most) => Math.min(Math.max(pixel, least), most);
  forEachShownValue(chart, ({ low, high, borderColor }, j, { x, y }) => {
    if (low?.[j] == null || high?.[j] == null) return;
    const ends = [low[j], high[j]].map((value) =>
      (isAcross ? [within(scales.x.getPixelForValue(value), left, right), y] : [x, within(scales.y.getPixelForValue(value), top, bottom)]));
    const [dx, dy] = isAcross ? [0, 3] : [3, 0];
    ctx.strokeStyle = chart.config.type === "bar" ? theme.ink : borderColor;
    ctx.beginPath();
    ctx.moveTo(...ends[0]);
    ctx.lineTo(...ends[1]);
    for (const [u, v] of ends) {
      ctx.moveTo(u - dx, v - dy);
      ctx.lineTo(u + dx, v + dy);
    }
    ctx.stroke();
  });
}

// Returns a function that writes a name beside a place. One that has no room is left out; the tables have them all.
function namer({ ctx, chartArea }) {
  const written = [];
  return (name, x, y) => {
    const { width } = ctx.measureText(name);
    const isClear = ([left, top]) => left >= chartArea.left && left + width <= chartArea.right &&
      written.every(([l, t, w]) => Math.abs(t - top) >= LINE_HEIGHT - 1 || l > left + width || left > l + w);
    const place = [y - 7, y + 8].flatMap((top) => [[x - 7 - width, top], [x + 7, top]]).find(isClear);
    if (!place) return;
    written.push([...place, width]);
    ctx.strokeText(name, ...place);
    ctx.fillText(name, ...place);
  };
}

// What Chart.js does not draw: intervals, the block's marks on the x axis, and the names of points.
function annotations({ marks }) {
  const afterDatasetsDraw = (chart) => {
    const { ctx, chartArea, scales } = chart;
    ctx.save();
    ctx.lineWidth = 1;
    drawWhiskers(chart);
    ctx.strokeStyle = theme.ink;
    ctx.setLineDash([3, 4]);
    for (const { x } of marks) ctx.strokeRect(scales.x.getPixelForValue(x), chartArea.top, 0, chartArea.height);
    ctx.setLineDash([]);
    Object.assign(ctx, { font: Chart.helpers.toFont(Chart.defaults.font).string, textAlign: "left", textBaseline: "middle",
                         fillStyle: theme.ink, strokeStyle: theme.paper, lineWidth: 3, lineJoin: "round" });
    const write = namer(chart);
    for (const { x, name } of marks) write(name, scales.x.getPixelForValue(x), chartArea.top + 16);
    forEachShownValue(chart, ({ names }, j, { x, y }) => names?.[j] && write(names[j], x, y));
    ctx.restore();
  };
  return { id: "annotations", afterDatasetsDraw };
}

const CHARTS = { lines: linesChart, columns: barsChart, bars: barsChart, points: pointsChart, agreement: agreementChart };

// The name of what is pointed at, the axis with its unit, and each figure with its interval. A gap is no figure.
function tooltipOf({ kind, xLabel, yLabel, categories, series }) {
  const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });
  const fitted = ({ chart }, lines) => lines.flatMap((line) => wrapped(chart, line, 0.8 * chart.width - 30, 4));
  const isPoints = kind === "points" || kind === "agreement";
  const valueOf = ({ raw }) => (typeof raw === "number" ? raw : raw?.y);
  const title = ([item]) => {
    if (!item) return [];
    if (isPoints) return fitted(item, [item.dataset.names[item.dataIndex] || item.dataset.label]);
    return fitted(item, [categories[item.dataIndex] ?? `${xLabel}: ${figure(item.raw.x)}`]);
  };
  const label = (item) => {
    const [low, high] = [item.dataset.low[item.dataIndex], item.dataset.high[item.dataIndex]];
    const value = figure(valueOf(item)) + (low != null && high > low ? ` (95% interval ${figure(low)} to ${figure(high)})` : "");
    if (isPoints) return fitted(item, [`${xLabel}: ${figure(item.raw.x)}`, `${yLabel}: ${value}`]);
    return fitted(item, [series.length > 1 ? `${item.dataset.label}: ${value}` : value]);
  };
  return {
    filter: (item) => valueOf(item) != null && item.dataset.low !== undefined,
    callbacks: { title, label, beforeBody: ([item]) => (item && !isPoints ? fitted(item, [yLabel]) : []) },
  };
}

function chartOn(canvas, block, settings = {}) {
  const { type, datasets, legend, ...options } = CHARTS[block.kind](block);
  const plugins = { legend: { display: block.series.length > 1, labels: legend }, tooltip: tooltipOf(block) };
  return new Chart(canvas, {
    type,
    data: { labels: type === "bar" ? block.categories : undefined, datasets },
    options: { ...options, plugins, ...settings },
    plugins: [annotations(block)],
  });
}
