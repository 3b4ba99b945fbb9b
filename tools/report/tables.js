"use strict";

// Draws a table block. It sorts by any column, and becomes a list of cards where its columns do not fit.

const ROWS_SHOWN = 15;
const MULTIPLES = { "µs": 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, d: 86400, Wh: 1, kWh: 1e3, MWh: 1e6, M: 1e6 };
const UNIT = `(?: ?(${Object.keys(MULTIPLES).join("|")})\\b)?`;
const AMOUNT = new RegExp(`^(?:about |at least |day |year )?([-+<>]*)\\$?(\\d[\\d,]*(?:\\.\\d+)?(?:e[-+]\\d+)?)${UNIT}(?: (\\d+)${UNIT})?`);

// The figure that a cell opens with, in a unit that does not depend on its size; NaN if it has none.
function amountIn(cell) {
  if (/^(same|baseline)/.test(cell)) return 0;
  if (cell === "never") return Infinity;
  if (/^\d{4}-\d\d-\d\d/.test(cell)) return Date.parse(cell.slice(0, 10));
  const [, signs = "", first = "NaN", unit, second, secondUnit] = cell.match(AMOUNT) ?? [];
  const size = Number(first.replaceAll(",", "")) * (MULTIPLES[unit] ?? 1) + (secondUnit ? second * MULTIPLES[secondUnit] : 0);
  return signs.includes("-") ? -size : size;
}

// What each cell is sorted by. Among changes in per cent, one that is given as an amount is a rise of over ten times.
function sortKeys(cells, isNumeric) {
  if (!isNumeric) return cells;
  const isPercent = (cell) => /^[-+][\d.,]+%/.test(cell);
  const hasPercents = cells.some(isPercent);
  return cells.map((cell) => amountIn(cell) + (hasPercents && cell.startsWith("+") && !isPercent(cell) ? 1e9 : 0));
}

// Cells with no figure come last, in either direction.
function sortedRows(keys, direction) {
  const isBlank = (key) => key === "" || Number.isNaN(key);
  const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : (a > b) - (a < b));
  return keys.map((_, i) => i).sort((i, j) => isBlank(keys[i]) - isBlank(keys[j]) || direction * compare(keys[i], keys[j]));
}

// A long name may break after its =, _ or full stop.
function breakable(text) {
  return text.split(/(?<=[=_]|[a-z]\.)/).flatMap((part, i) => (i > 0 ? [element("wbr"), part] : [part]));
}

// Numbers stand to the right, and long text keeps some width when a table is squeezed.
function classOfColumn(cells, index) {
  const longest = Math.max(...cells.map((cell) => cell.length));
  const isNumber = (cell) => /^([-+<>]*\$?\d|day \d|(none|never|same|baseline|no data|)$)/.test(cell) && !cell.includes(": ");
  if (index > 0 && longest < 40 && cells.every(isNumber)) return longest > 12 ? "number long" : "number";
  return longest > 30 ? "sentences" : longest > 11 ? "words" : "";
}

// Each click on a heading gives the next order: largest or A first, the reverse, and then the report's own.
function makeSortable(table, rows) {
  const lines = [...table.tBodies[0].rows];
  const heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, column) => {
    if (!head.textContent) return;
    const cells = rows.map((row) => row[column]);
    const isNumeric = 2 * cells.filter((cell) => !Number.isNaN(amountIn(cell))).length > cells.filter((cell) => /\d/.test(cell)).length;
    const orders = isNumeric ? ["descending", "ascending"] : ["ascending", "descending"];
    const sort = () => {
      const order = orders[orders.indexOf(head.ariaSort) + 1];
      for (const other of heads) other.removeAttribute("aria-sort");
      if (order) head.setAttribute("aria-sort", order);
      const indices = order ? sortedRows(sortKeys(cells, isNumeric), order === "ascending" ? 1 : -1) : lines.keys();
      table.tBodies[0].append(...Array.from(indices, (i) => lines[i]));
    };
    head.replaceChildren(button(head.textContent, sort));
  });
}

const stacker = new ResizeObserver((entries) => requestAnimationFrame(() => {
  for (const { target } of entries) {
    if (target.dataset.width === String(target.clientWidth)) continue;
    target.dataset.width = target.clientWidth;
    target.classList.remove("stacked");
    target.classList.toggle("stacked", target.scrollWidth > target.clientWidth);
  }
}));

DRAW.table = ({ headings, rows, folded, isLong, pages = [] }) => {
  const classes = headings.map((_, i) => classOfColumn(rows.map((row) => row[i]), i));
  const line = (cells, index) => element("tr", ...cells.map((text, i) => {
    const parts = i === 0 && pages[index] ? [Object.assign(element("a", ...breakable(text)), { href: pages[index] })] : breakable(text);
    const cell = withClass(classes[i], element("td", ...(text ? parts : [])));
    cell.dataset.label = headings[i];
    return cell;
  }));
  const head = element("tr", ...headings.map((text, i) => withClass(classes[i], element("th", text))));
  const table = element("table", element("thead", head), element("tbody", ...rows.map(line)));
  if (rows.length > 1) makeSortable(table, rows);
  const frame = withClass("table", element("div", table));
  if (isLong && rows.length > ROWS_SHOWN) {
    frame.classList.add("cut");
    frame.append(withClass("more", button(`Show all ${rows.length.toLocaleString("en")} rows`, ({ target }) => {
      frame.classList.remove("cut");
      frame.dataset.width = "";
      target.remove();
    })));
  }
  stacker.observe(frame);
  return folded ? element("details", element("summary", folded), frame) : frame;
};
