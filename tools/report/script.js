"use strict";

// Turns the report's blocks into the page. The scripts that follow add tables, charts and a study's own blocks to DRAW.

const report = JSON.parse(document.getElementById("data").textContent);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function withClass(name, made) {
  made.className = name;
  return made;
}

function button(text, onclick) {
  return Object.assign(element("button", text), { type: "button", onclick });
}

// What is between backticks is a name to type.
function prose(tag, text) {
  return element(tag, ...text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", part) : part)));
}

function pairs(rows) {
  return element("dl", ...rows.map(([label, text]) => element("div", element("dt", label), prose("dd", text))));
}

const DRAW = {
  answer: ({ headline, detail }) =>
    withClass("answer", element("div", element("strong", headline), ...(detail ? [prose("p", detail)] : []))),
  brief: ({ rows }) => withClass("brief", pairs(rows)),
  warnings: ({ items }) => withClass("warnings", DRAW.list({ items })),
  heading: ({ text }) => element("h2", text),
  text: ({ text }) => prose("p", text),
  list: ({ items }) => element("ul", ...items.map((item) => prose("li", item))),
  figures: ({ rows }) => withClass("figures", pairs(rows)),
  code: ({ lines }) => element("pre", lines.join("\n")),
};

function drawReport() {
  document.title = report.title;
  document.querySelector("main").append(element("h1", report.title), ...report.blocks.map((block) => DRAW[block.type](block)));
}

// Paper cannot be clicked.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details:not([open])")) {
    folded.open = true;
    addEventListener("afterprint", () => { folded.open = false; }, { once: true });
  }
});
