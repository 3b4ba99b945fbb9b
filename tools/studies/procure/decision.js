"use strict";

// A purchase's arithmetic on its stored replays, as sim/studies/procure has it in prospect, valuation, limits, ranking
// and decision, and under the same names. tests/browser/test_what_if.py holds the two to the same results.
// `figures` are the assumptions by name, and the last of the `prospects` is the site as it is.

function purchaseArithmetic({ rules, limits, weights, targets, items, objective, isWhole, draws }) {
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
  const workIn = (hours) => sum(hours.map((value, type) => value * weights[type]));
  const shareOf = ({ from, until }, year) => Math.max(0, Math.min(until, year + 1) - Math.max(from, year));
  const greatest = (among, merit) => among.reduce((best, i) => (merit(i) > merit(best) ? i : best));

  // Years.

  const logOdds = (share) => Math.log((clamp(share, 0, 1) + rules.leastOdds) / (1 - clamp(share, 0, 1) + rules.leastOdds));
  const movedShare = (share, from, to, weight) =>
    (1 + 2 * rules.leastOdds) / (1 + Math.exp(-(logOdds(share) + weight * (logOdds(to) - logOdds(from))))) - rules.leastOdds;

  function withDifference(year, from, to, weight) {
    const one = (key) => year[key] + weight * (to[key] - from[key]);
    const each = (key) => year[key].map((value, i) => value + weight * (to[key][i] - from[key][i]));
    return { joules: one("joules"), rentedJoules: one("rentedJoules"), queued: one("queued"),
             done: each("done"), asked: each("asked"), held: each("held"), inTime: each("inTime") };
  }
  const between = (from, to, along) => withDifference(from, from, to, along);

  function movedAs(year, from, to, weight) {
    if (weight === 0) return year;
    const ratio = (to.queued + rules.shortWait) / (from.queued + rules.shortWait);
    return { ...withDifference(year, from, to, weight),
             queued: (year.queued + rules.shortWait) * ratio ** weight - rules.shortWait,
             inTime: year.inTime.map((share, i) => movedShare(share, from.inTime[i], to.inTime[i], weight)) };
  }

  function keptPossible(year) {
    const notNegative = (value) => (value > 0 ? value : 0);
    const asked = year.asked.map(notNegative);
    return { joules: notNegative(year.joules), rentedJoules: notNegative(year.rentedJoules), queued: notNegative(year.queued),
             asked, done: year.done.map((hours, type) => clamp(hours, 0, asked[type])),
             held: year.held.map(notNegative), inTime: year.inTime.map((share) => clamp(share, 0, 1)) };
  }

  function yearsUnder({ loads, lastYearsLoad, stages, effects }, curve, figures, size) {
    if (loads.length === 0) return [];
    const width = stages.length;
    const span = lastYearsLoad - loads[0];
    let moved = [...curve];
    for (const { of, from, to, stage, before, after } of effects) {
      const weight = clamp(((of === "size" ? size : figures[of]) - from) / (to - from), 0, 1);
      for (let i = 0; i < loads.length && weight > 0; ++i) {
        const lateness = span > 0 ? Math.min(1, (loads[i] - loads[0]) / span) : 0;
        const early = movedAs(moved[i * width + stage], before[0], after[0], weight * (1 - lateness));
        moved[i * width + stage] = movedAs(early, before[1], after[1], weight * lateness);
      }
    }
    moved = moved.map(keptPossible);
    const at = (load, stage) => {
      const above = loads.findIndex((other) => other >= load);
      if (above <= 0) return moved[(above === 0 ? 0 : loads.length - 1) * width + stage];
      const [lower, upper] = [moved[(above - 1) * width + stage], moved[above * width + stage]];
      const along = (load - loads[above - 1]) / (loads[above] - loads[above - 1]);
      return { ...between(lower, upper, along), inTime: lower.inTime.map((share, i) => movedShare(share, share, upper.inTime[i], along)) };
    };
    const years = [];
    for (let year = 0, load = 1; year < figures.life_years; ++year, load *= 1 + figures.growth) {
      let covered = 0;
      stages.forEach((stage, i) => {
        const share = shareOf(stage, year);
        if (share > 0) years[year] = covered === 0 ? at(load, i) : between(years[year], at(load, i), share / (covered + share));
        covered += share;
      });
    }
    return years;
  }

  // Money and work.

  function purchasesOf({ nodes, steps }, figures, size) {
    const bought = nodes.filter(({ item }) => items[item].isBought).map(({ item, count, from }) => {
      const network = items[item].networkPrice + figures[`unpriced_nics_${item}`] * figures.network_per_nic;
      return { amount: size * count * (figures[`price_${item}`] + network), time: from, isOfNodes: true };
    });
    const others = steps.map(({ capital, from }) => ({ amount: capital, time: from, isOfNodes: false }));
    return [...bought, ...others].filter(({ time }) => time < figures.life_years);
  }

  function runningCosts({ nodes, steps }, figures, replayed, year, size) {
    let rent = 0;
    let other = (replayed.joules - replayed.rentedJoules) / rules.joulesInKwh * figures.pue * figures.price_per_kwh;
    nodes.forEach((some, i) => {
      const { isRented, isCommitted, isNew, racks } = items[some.item];
      const price = figures[`price_${some.item}`];
      const count = some.count * (isNew && !isRented ? size : 1) * shareOf(some, year);
      if (isRented) rent += price * (isCommitted ? count * rules.hoursInYear : replayed.held[i]);
      else other += count * (price * figures.maintenance_share + racks * figures.space_per_rack_year + figures.staff_per_node_year);
    });
    return { rent, other: other + sum(steps.map((step) => step.yearly * shareOf(step, year))) };
  }

  function valueOf(prospect, figures, years, size) {
    const life = figures.life_years;
    const worthAt = (time) => (1 + figures.discount_rate) ** -time;
    const value = { cost: 0, capital: 0, priceOfNodes: 0, rent: 0, spent: Array(life).fill(0), work: 0, discountedWork: 0, asked: 0,
                    queued: 0, meetsDemand: years.length > 0, yearsMet: 0, meetsTargets: true };
    for (const { amount, time, isOfNodes } of purchasesOf(prospect, figures, size)) {
      value.capital += amount;
      value.priceOfNodes += isOfNodes ? amount : 0;
      value.spent[Math.floor(time)] += amount;
      value.cost += amount * (worthAt(time) - time / life * worthAt(life));
    }
    if (prospect.nodes.some(({ item }) => items[item].needsPort)) value.cost += figures.porting_cost;
    years.forEach((year, i) => {
      const { rent, other } = runningCosts(prospect, figures, year, i, size);
      const [done, asked, worth] = [workIn(year.done), workIn(year.asked), worthAt(i + 1)];
      value.cost += worth * (rent + other);
      value.rent += worth * rent;
      value.spent[i] += rent;
      value.work += done;
      value.discountedWork += worth * done;
      value.asked += asked;
      value.meetsDemand &&= done >= (1 - rules.mostUnmet) * asked;
      value.yearsMet += value.meetsDemand ? 1 : 0;
      value.meetsTargets &&= year.inTime.every((share, target) => !(share < targets[target] - 1e-9));
      value.queued += year.queued / years.length;
    });
    return value;
  }

  function standingOf({ losesWork, nodes }, value, unchanged) {
    const against = isWhole ? { cost: 0, work: 0, discountedWork: 0 } : unchanged;
    const meetsDemand = value.meetsDemand && !losesWork;
    const addsNone = against.meetsDemand && meetsDemand && Math.abs(value.asked - against.asked) <= rules.tie * against.asked;
    return { value, meetsDemand, losesWork, lifetimeCost: value.cost - against.cost, addsNodes: nodes.some(({ item }) => items[item].isNew),
             addedWork: addsNone ? 0 : value.work - against.work,
             discountedAddedWork: addsNone ? 0 : value.discountedWork - against.discountedWork };
  }

  function headroomOf({ stages, mean }, figures, { yearsMet }) {
    if (yearsMet < figures.life_years) return yearsMet;
    const { saturated } = stages.at(-1);
    if (saturated.length === 0) return NaN;
    const { asked } = mean[0];
    const load = Math.min(...asked.map((hours, type) => (hours * weights[type] > rules.leastShare * workIn(asked) ? saturated[type] / hours : Infinity)));
    return figures.growth === 0 ? Infinity : Math.max(figures.life_years, 1 + Math.log(load) / Math.log1p(figures.growth));
  }

  // Limits.

  const isOver = (amount, limit) => limit !== undefined && amount > limit * (1 + 1e-12);

  function isOverYearlyBudget(spent) {
    const { yearlyBudget, carriesOver } = limits;
    let left = 0;
    return yearlyBudget.length > 0 && spent.some((amount, year) => {
      const budget = (carriesOver ? left : 0) + (yearlyBudget[yearlyBudget.length === 1 ? 0 : year] ?? 0);
      left = budget - amount;
      return isOver(amount, budget);
    });
  }

  // Why an offer is ruled out; empty if it is not.
  function breachOf(prospect, { value, lifetimeCost, addedWork }) {
    if (prospect.breach) return prospect.breach;
    if (isOver(value.capital, limits.capital)) return "it is over the budget";
    if (isOverYearlyBudget(value.spent)) return "it is over a year's budget";
    if (prospect.loads.length === 0) return "it was too far over the limits to be replayed, so run the study again to rank it";
    if (isOver(lifetimeCost, limits.lifetimeCost)) return "its lifetime cost is over the limit";
    if (limits.lifetimeCost === undefined && isOver(value.capital + value.rent, limits.capital)) return "its rent takes it over the budget";
    return limits.mustAddWork && addedWork <= rules.tie * (value.work - addedWork) ? "it adds no work" : "";
  }

  function standingsOf(prospects, figures, fillsCapacity) {
    const values = prospects.map((prospect) => valueOf(prospect, figures, yearsUnder(prospect, prospect.mean, figures, 1), 1));
    return prospects.map((prospect, i) => {
      const standing = standingOf(prospect, values[i], values.at(-1));
      const isOffer = i + 1 < prospects.length;
      standing.breach = (isOffer && breachOf(prospect, standing)) || (values[i].meetsTargets || fillsCapacity ? "" : "it misses a target for waits");
      standing.headroom = prospect.loads.length > 0 ? headroomOf(prospect, figures, values[i]) : NaN;
      if (fillsCapacity && isOffer) standing.meetsDemand = false;
      return standing;
    });
  }

  // Ranking.

  function contestOf(standings) {
    const site = standings.length - 1;
    const orSite = (some) => (some.length > 0 ? some : [site]);
    const givesUpWork = (i) => standings[site].meetsDemand && standings[i].value.work < rules.leastOfToday * standings[site].value.work;
    const contenders = orSite([...standings.keys()].filter((i) => !standings[i].breach && (i < site || !isWhole) && !givesUpWork(i)));
    const isDemandMet = contenders.filter((i) => standings[i].meetsDemand).length > 1;
    if (objective === "LEAST_COST") return { by: "cost", contenders };
    if (objective === "LEAST_COST_PER_WORK" && (!isDemandMet || contenders.some((i) => standings[i].addedWork > 0))) return { by: "costPerWork", contenders };
    if (objective === "LEAST_WAIT") return { by: "waits", contenders: orSite(contenders.filter((i) => !standings[i].losesWork)) };
    return isDemandMet ? { by: "waits", contenders: contenders.filter((i) => standings[i].meetsDemand) } : { by: "work", contenders };
  }

  const MERITS = {
    work: (one) => one.discountedAddedWork,
    waits: (one) => -one.value.queued,
    cost: (one) => -one.lifetimeCost,
    costPerWork: (one) => (one.discountedAddedWork > 0 ? -one.lifetimeCost / one.discountedAddedWork : -Infinity),
  };
  const tieOf = (by) => (by === "waits" ? rules.tieInWaits : rules.tie);
  const waitShortfall = (one, best) => (one.value.queued - best.value.queued) / (one.value.queued + 3600);

  function shortfall(by, one, best) {
    const [own, most] = [MERITS[by](one), MERITS[by](best)];
    if (own >= most) return 0;
    if (own === -Infinity) return 1;
    const whole = by === "work" ? Math.max(most, best.value.discountedWork / 100) : Math.max(Math.abs(own), Math.abs(most));
    const share = by === "waits" ? waitShortfall(one, best) : (most - own) / whole;
    return share <= tieOf(by) ? 0 : Math.min(share, 1);
  }

  function leadersOf(by, standings, among, figures) {
    const keepBest = (merit, behind = (one, best) => merit(best) - merit(one) - 1e-9 * Math.abs(merit(best)), allowed = 0) => {
      const best = standings[greatest(among, (i) => merit(standings[i]))];
      among = among.filter((i) => !(behind(standings[i], best) > allowed));
    };
    keepBest(MERITS[by], (one, best) => shortfall(by, one, best));
    keepBest((one) => (one.losesWork ? 0 : 1));
    keepBest(MERITS.waits, waitShortfall, rules.tieInWaits);
    if (among.every((i) => standings[i].addsNodes && !Number.isNaN(standings[i].headroom)))
      keepBest((one) => Math.floor(Math.min(one.headroom, 2 * figures.life_years)));
    keepBest(MERITS.cost);
    return among;
  }

  // Those of `among`, best first, and then the offers that are within the limits but cannot win.
  function rankingOf({ by, contenders }, standings, among, figures) {
    const ranking = [];
    for (let rest = among; rest.length > 0; rest = rest.filter((i) => !ranking.includes(i))) ranking.push(...leadersOf(by, standings, rest, figures));
    const others = [...standings.keys()].filter((i) => i + 1 < standings.length && !standings[i].breach && !contenders.includes(i));
    others.sort((i, j) => standings[j].addedWork - standings[i].addedWork || standings[i].lifetimeCost - standings[j].lifetimeCost);
    return [...ranking, ...others];
  }

  // Draws.

  function valueIn(draw, prospect, figures) {
    prospect.curves ??= [];
    prospect.curves[draw] ??= prospect.mean.map((mean, step) =>
      draws.replicateWeights[draw].reduce((year, weight, i) => movedAs(year, mean, prospect.replicates[i][step], weight), mean));
    const fewer = prospect.effects.find(({ of }) => of === "size");
    const { capital, priceOfNodes } = valueOf(prospect, figures, [], 1);
    const size = fewer && capital > limits.capital ? Math.max(fewer.to, 1 - (capital - limits.capital) / priceOfNodes) : 1;
    return valueOf(prospect, figures, yearsUnder(prospect, prospect.curves[draw], figures, size), size);
  }

  // The figures that are named in `known` are not drawn.
  function decide(prospects, stated, known) {
    const standings = standingsOf(prospects, stated, false);
    const contest = contestOf(standings);
    const { by, contenders } = contest;
    const count = draws.replicateWeights.length;
    const chances = prospects.map(() => 0);
    const losses = prospects.map((_, i) => (contenders.includes(i) ? 0 : count));
    for (let draw = 0; draw < count; ++draw) {
      const figures = { ...stated };
      for (const { names, values } of draws.figures) for (const name of names) if (!known.has(name)) figures[name] = values[draw];
      const unchanged = valueIn(draw, prospects.at(-1), figures);
      const drawn = prospects.map((prospect, i) => contenders.includes(i) &&
        { ...standingOf(prospect, valueIn(draw, prospect, figures), unchanged), headroom: standings[i].headroom });
      const leaders = leadersOf(by, drawn, contenders, figures);
      const best = drawn[greatest(contenders, (i) => MERITS[by](drawn[i]))];
      for (const i of contenders) {
        if (leaders.includes(i)) chances[i] += 1 / leaders.length;
        else losses[i] += Math.max(tieOf(by), shortfall(by, drawn[i], best));
      }
    }
    const site = prospects.length - 1;
    const ranking = rankingOf(contest, standings, contenders.filter((i) => i !== site), stated);
    if (contenders.includes(site)) ranking.push(site);
    const areTied = (i, j) => contenders.includes(i) && contenders.includes(j) && leadersOf(by, standings, [i, j], stated).length > 1;
    ranking.sort((i, j) => contenders.includes(j) - contenders.includes(i) || losses[i] - losses[j] ||
      (areTied(i, j) ? (prospects[i].name < prospects[j].name ? -1 : 1) : 0));
    return { standings, ranking, by, chances: chances.map((wins) => wins / count), regrets: losses.map((loss) => loss / count) };
  }

  // Other demand is replayed only as stated, so it has no draws.
  function decideUnder({ prospects, fillsCapacity }, figures) {
    const standings = standingsOf(prospects, figures, fillsCapacity);
    const contest = contestOf(standings);
    return { standings, ranking: rankingOf(contest, standings, contest.contenders, figures), by: contest.by };
  }

  return { decide, decideUnder };
}
