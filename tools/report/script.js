"use strict";

// Turns the report's blocks into the page. A page with charts also has charts.js.

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function withClass(name, made) {
  made.className = name;
  return made;
}

// What is between backticks is a name to type.
function prose(tag, text) {
  return element(tag, ...text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", part) : part)));
}

// A long name may break after its = or _.
function breakable(text) {
  return text.split(/(?<=[=_])/).flatMap((part, i) => (i > 0 ? [element("wbr"), part] : [part]));
}

// Numbers stand to the right, and long text keeps some width when a table is squeezed.
function classOfColumn(cells, index) {
  const longest = Math.max(...cells.map((cell) => cell.length));
  const isNumber = (cell) => /^([-+]?\$?\d|day \d|(none|never|same|baseline|)$)/.test(cell) && !cell.includes(": ");
  if (index > 0 && longest < 40 && cells.every(isNumber)) return "number";
  return longest > 30 ? "sentences" : longest > 11 ? "words" : "";
}

function drawTable({ headings, rows, folded }) {
  const classes = headings.map((_, i) => classOfColumn(rows.map((row) => row[i]), i));
  const line = (tag, cells) => element("tr", ...cells.map((cell, i) => withClass(classes[i], element(tag, ...breakable(cell)))));
  const table = element("table", element("thead", line("th", headings)), element("tbody", ...rows.map((row) => line("td", row))));
  const frame = withClass("table", element("div", table));
  return folded ? element("details", element("summary", folded), frame) : frame;
}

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

function saveLink(block) {
  const link = element("a", "Save as CSV");
  link.download = `${block.yLabel.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "")}.csv`;
  link.href = `data:text/csv;charset=utf-8,${encodeURIComponent(csvOf(block))}`;
  return link;
}

function drawChart(block) {
  const hasWhiskers = block.series.some(({ low }) => low.some((value) => value != null));
  const caption = element("div", element("span", hasWhiskers ? "Whiskers are 95% intervals." : ""), saveLink(block));
  return withClass("chart", element("div", figureOf(block), withClass("caption", caption)));
}

const DRAW = {
  answer: ({ headline, detail }) =>
    withClass("answer", element("div", element("strong", headline), ...(detail ? [prose("p", detail)] : []))),
  warnings: ({ items }) => withClass("warnings", DRAW.list({ items })),
  heading: ({ text }) => element("h2", text),
  text: ({ text }) => prose("p", text),
  list: ({ items }) => element("ul", ...items.map((item) => prose("li", item))),
  figures: ({ rows }) =>
    element("dl", ...rows.map(([label, figure]) => element("div", element("dt", label), element("dd", figure)))),
  code: ({ lines }) => element("pre", lines.join("\n")),
  table: drawTable,
  chart: drawChart,
};

const report = JSON.parse(document.getElementById("data").textContent);
document.title = report.title;
document.querySelector("main").append(element("h1", report.title), ...report.blocks.map((block) => DRAW[block.type](block)));

// Paper cannot be clicked.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details:not([open])")) {
    folded.open = true;
    addEventListener("afterprint", () => { folded.open = false; }, { once: true });
  }
});
