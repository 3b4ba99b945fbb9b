"use strict";

// The form in which the reader of a purchase's report changes its figures, and the ranking that follows from them.

// These write figures as the rest of the page has them.
const WRITTEN = {
  number: (value) => value.toLocaleString("en", value < 99.95 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 }),
  dollars(amount) {
    if (amount < 0) return `-${this.dollars(-amount)}`;
    if (amount >= 1e6) return `$${(amount / 1e6).toFixed(amount < 1e7 ? 2 : 1)}M`;
    return `$${amount >= 0.1 && amount < 100 ? amount.toFixed(2) : this.number(amount)}`;
  },
  seconds(length) {
    const inTwo = (count, ratio, large, small) => `${Math.floor(count / ratio)} ${large}${count % ratio ? ` ${count % ratio} ${small}` : ""}`;
    if (length < 1e-10) return "0 s";
    if (length < 59.95) return length < 1 ? `${this.number(1e3 * length)} ms` : `${this.number(length)} s`;
    if (length < 3599.5) return inTwo(Math.round(length), 60, "min", "s");
    return length < 86370 ? inTwo(Math.round(length / 60), 60, "h", "min") : inTwo(Math.round(length / 3600), 24, "d", "h");
  },
  change(share) {
    const size = 100 * Math.abs(share);
    if (size < 5e-4) return "0%";
    return `${share < 0 ? "-" : "+"}${size < 0.05 ? Math.max(size, 0.001).toPrecision(1) : size.toFixed(size < 9.95 ? 1 : 0)}%`;
  },
  chance: (share) => (share > 1e-9 && share < 0.005 ? "<1%" : share >= 0.995 && share < 1 - 1e-9 ? ">99%" : `${Math.round(100 * share)}%`),
};

// JSON has no NaN.
function withNaN(value) {
  if (value === null) return NaN;
  if (typeof value !== "object") return value;
  return Array.isArray(value) ? value.map(withNaN) : Object.fromEntries(Object.entries(value).map(([key, one]) => [key, withNaN(one)]));
}

function rankingTable(prospects, { standings, ranking, chances }, first, { isWhole, showsWaits }) {
  const today = standings.at(-1);
  // Where an offer keeps the site, that stands for buying nothing.
  const shown = new Set([...ranking, ...prospects.keys()].filter((i) => i + 1 < prospects.length || !isWhole));
  const rows = [...shown].map((i, place) => {
    const { name, loads } = prospects[i];
    const { value, lifetimeCost, addedWork, breach } = standings[i];
    const was = first.indexOf(name);
    const rank = ranking.includes(i) && !breach ? `${place + 1}${was === place ? "" : was < 0 ? " (new)" : ` (was ${was + 1})`}` : "";
    const replayed = (text) => (loads.length > 0 ? text : "");
    return [name, rank, WRITTEN.dollars(value.capital), replayed(WRITTEN.dollars(lifetimeCost)),
            replayed(WRITTEN.change((addedWork - today.addedWork) / today.value.work)), replayed(showsWaits ? WRITTEN.seconds(value.queued) : ""),
            chances && !breach ? WRITTEN.chance(chances[i]) : "", breach];
  });
  const headings = ["Offer", "Rank", "Capital", "Lifetime cost", "Extra work", "Time queued", "Chance best", "Ruled out, since"];
  const isUsed = (_, column) => rows.some((row) => row[column]);
  return DRAW.table({ headings: headings.filter(isUsed), rows: rows.map((row) => row.filter(isUsed)) });
}

function verdictOn(prospects, { standings, ranking, chances, by }, leaderAtFirst) {
  const nameOf = (i) => (i + 1 < prospects.length ? `"${prospects[i].name}"` : "Buying nothing");
  const [leader, ...others] = ranking;
  if (standings.slice(0, -1).every(({ breach }) => breach)) return "Every offer is ruled out.";
  const rival = chances && others.find((i) => 2 * chances[i] > chances[leader] && others.every((j) => chances[j] <= chances[i]));
  const measure = { work: "the work that it adds", waits: "waits, headroom and cost", cost: "lifetime cost", costPerWork: "the cost of its work" }[by];
  return `${nameOf(leader)} ${prospects[leader].name === leaderAtFirst ? "leads" : "now leads"}, by ${measure}${chances ? " on average over what is uncertain" : ""}` +
    `${rival === undefined ? "" : `, but cannot be told apart from ${nameOf(rival).replace(/^B/, "b")}`}.`;
}

DRAW.what_if = ({ data }) => {
  const study = withNaN(data);
  const { decide, decideUnder } = purchaseArithmetic(study);
  const labelled = (text, control) => element("label", text, control);
  const inputs = study.controls.map(({ figure, least, most, step }) => Object.assign(element("input"), {
    type: "number", name: figure, required: true, step, min: least, max: most ?? "",
    defaultValue: Number(study.stated[figure].toPrecision(8)),
  }));
  const demand = Object.assign(element("select", ...study.demands.map(({ label }) => element("option", label))), { name: "demand" });
  const output = element("output");
  const form = element("form", ...inputs.map((input, i) => labelled(study.controls[i].label, input)),
                       ...(study.demands.length > 1 ? [labelled("How demand responds", demand)] : []),
                       button("Back to the study's figures", () => { form.reset(); show(); }));
  const block = withClass("what-if", element("div", element("h2", "Try other figures"), prose("p", study.introduction), form, output));

  function outcome() {
    const wrong = inputs.findIndex((input) => !input.validity.valid);
    if (wrong >= 0) return [element("p", `${study.controls[wrong].label}: ${inputs[wrong].validationMessage}`)];
    const changed = study.controls.map((control, i) => ({ ...control, value: inputs[i].valueAsNumber }))
      .filter((_, i) => inputs[i].classList.contains("changed"));
    const figures = Object.assign({ ...study.stated }, ...changed.map(({ figure, value, implies }) => ({ [figure]: value, ...implies })));
    const scenario = study.demands[demand.selectedIndex];
    const { prospects } = scenario;
    const settings = changed.map(({ field, value }) => `--set '${field.replaceAll("'", "'\\''")}=${value}'`);
    const toConfirm = settings.length > 0 ? [element("p", "To replay these figures in full, add this to the study's command:"), element("pre", settings.join(" "))] : [];
    const [load, replayed] = [(1 + figures.growth) ** (figures.life_years - 1), prospects.at(-1).loads.at(-1)];
    if (load > 1.001 * replayed) {
      return [element("p", `The last year's demand would be ${WRITTEN.number(load)} times today's, and the replays reach only ` +
                           `${WRITTEN.number(replayed)} times. So this page cannot rank the offers.`), ...toConfirm];
    }
    const isOfSameJobs = demand.selectedIndex === 0;
    const decision = isOfSameJobs ? decide(prospects, figures, new Set(changed.map(({ figure }) => figure))) : decideUnder(scenario, figures);
    // Those years have more demand than the study's own, and waits rise too steeply with demand to be interpolated.
    const isRough = figures.life_years > study.stated.life_years && figures.growth > 0;
    if (isRough && (study.targets.length > 0 || decision.by === "waits")) {
      return [element("p", "This choice turns on waits, and the added years were not replayed. So this page cannot rank the offers."), ...toConfirm];
    }
    block.decision = decision;
    const cautions = isOfSameJobs
      ? decision.ranking.filter((i) => !prospects[i].hasAllEffects).map((i) =>
        `"${prospects[i].name}" was over a limit in the study, so its chance leaves out how uncertain its speed is. Replay it before you rely on it.`)
      : ["Only the leading offers were replayed under this demand, and fewer times, so no chances are given."];
    const first = study.ranking.filter((name) => prospects.some((prospect) => prospect.name === name));
    if (isRough) cautions.push("The added years are interpolated from one replay at a higher demand. Their work is only an estimate, so replay them before you rely on it.");
    return [element("p", (isRough ? "A rough estimate: " : "") + verdictOn(prospects, decision, study.ranking[0])),
            rankingTable(prospects, decision, first, { isWhole: study.isWhole, showsWaits: !isRough }),
            ...cautions.map((text) => element("p", text)), ...toConfirm];
  }

  function show() {
    for (const input of inputs) input.classList.toggle("changed", input.valueAsNumber !== Number(input.defaultValue));
    demand.classList.toggle("changed", demand.selectedIndex > 0);
    block.decision = undefined;
    output.replaceChildren(...outcome());
  }

  // Each ranking takes a moment, so it waits for a pause in the typing.
  let pause;
  form.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(show, 250);
  };
  form.onsubmit = () => false;
  show();
  return block;
};
