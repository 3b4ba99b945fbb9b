"""A purchase's page ranks the offers as the program does, and as it would with the reader's figures."""

import pytest
from reports import WIDE, table_with

SITE = """
node_types { name: "v100" count: 4 cpu: "xeon-6148" memory: "384G" price_usd: 45000
             accelerators { device: "v100-sxm2" count: 4 } }
partitions { name: "gpu" max_time: "2d" }
"""
# Each cost of an offer: an estimated price, a quote with other costs, a second architecture, rent, and a later step.
STUDY = """
scenario {
  platform { base: "what-if-site.textproto" }
  workload { jobs: 500 profile { jobs_per_day: 70
    classes { name: "job" shapes { gpus: 1 } runtime { median: 20000 spread: 0.5 } } } }
}
replicates: 3
purchase {
  objective: LEAST_COST_PER_WORK
  growth: 0
  growth_margin: 0
  confirmed_flips: 0
  offers { name: "estimate" nodes { like: "v100" count: 1 accelerators { device: "h100-sxm" count: 2 } } }
  offers { name: "quote" other_capital: 9000 other_yearly: 500
           nodes { like: "v100" count: 1 accelerators { device: "a100-sxm-80gb" count: 4 } price_usd: 60000 } }
  offers { name: "port" nodes { like: "v100" count: 1 accelerators { device: "mi250x" count: 2 } price_usd: 30000 } }
  offers { name: "cloud" nodes { like: "v100" count: 1 } rent_per_node_hour: 4 }
  offers { name: "later" steps { year: 2 nodes { like: "v100" count: 2 } } }
}
"""
FILES = {"what-if-site.textproto": SITE, "what-if.textproto": STUDY}
DECISION = """(() => {
  const { standings, ranking, chances, regrets } = document.querySelector(".what-if").decision;
  const { demands } = report.blocks.find(({ type }) => type === "what_if").data;
  const names = demands[document.querySelector("[name=demand]")?.selectedIndex ?? 0].prospects.map(({ name }) => name);
  const offers = standings.map(({ value, lifetimeCost, addedWork, breach }, i) => ({
    name: names[i], feasible: !breach, capital_cost: value.capital, lifetime_cost: lifetimeCost, added_work: addedWork,
    mean_queued_s: value.queued, chance_best: chances?.[i], expected_regret: regrets?.[i] }));
  return { ranking: ranking.map((i) => names[i]),
           offers: Object.fromEntries(offers.map((offer) => [offer.name, offer])) };
})()"""


def enter(browser, label, value):
    """As the reader does, and then waits for the page's answer."""
    browser.evaluate(f"""new Promise((done) => {{
      new MutationObserver(() => done()).observe(document.querySelector("output"), {{ childList: true }});
      const {{ control }} = [...document.querySelectorAll(".what-if label")]
        .find((one) => one.textContent.startsWith({label!r}));
      control.value = {value!r};
      control.dispatchEvent(new Event("input", {{ bubbles: true }}));
    }})""")


def said(browser):
    return browser.evaluate("document.querySelector('.what-if output').innerText")


def assert_agrees(browser, summary):
    page = browser.evaluate(DECISION)
    assert [name for name in page["ranking"] if name != "(buy nothing)"] == summary["ranking"]
    for offer in summary["offers"]:
        shown = page["offers"][offer["name"]]
        assert shown["feasible"] == offer["feasible"]
        expected = {key: offer[key] for key in shown if key not in ("name", "feasible") and offer[key] is not None}
        assert {key: shown[key] for key in expected} == pytest.approx(expected, rel=1e-9, abs=1e-6), offer["name"]


@pytest.fixture(scope="module")
def study(reports):
    return reports.make("procure what-if.textproto", FILES)


@pytest.mark.parametrize("kind", ["procure", "plan"])
def test_with_nothing_changed_it_is_the_studys_own_ranking(browser, reports, kind):
    browser.open(reports[kind], WIDE)
    assert_agrees(browser, reports.summary(kind))
    tried = {row["Offer"]: row for row in table_with(browser, "Rank")}
    for row in table_with(browser, "Regret"):
        own = tried[row["Offer"].removesuffix(" (ruled out)")]
        for column in ("Capital", "Lifetime cost", "Extra work", "Time queued", "Chance best"):
            assert own[column] == row[column]


@pytest.mark.parametrize(
    "settings",
    [
        "--set purchase.objective=MOST_WORK --budget 80000",
        "--set purchase.objective=LEAST_WAIT --set purchase.limits.yearly_budget=70000 --growth 10% --years 3",
    ],
)
def test_it_keeps_each_objective_and_limit(browser, reports, settings):
    page, summary = reports.make(f"procure what-if.textproto {settings}", FILES)
    browser.open(page, WIDE)
    assert not all(offer["feasible"] for offer in summary["offers"])
    assert_agrees(browser, summary)


# With no growth, a study of another service life has the same replays.
@pytest.mark.parametrize(
    "changes",
    [
        {"Node price of quote": 240000},
        {"Node price of estimate": 20000, "Price of a kWh": 0.45},
        {"Service life": 2, "Rent of cloud": 0.5},
    ],
    ids=str,
)
def test_it_gives_what_the_program_gives_for_the_settings_that_it_shows(browser, reports, study, changes):
    browser.open(study[0], WIDE)
    for label, value in changes.items():
        enter(browser, label, value)
    settings = browser.evaluate("document.querySelector('.what-if pre').textContent")
    _, summary = reports.make(f"procure what-if.textproto {settings}")
    assert summary["ranking"] != study[1]["ranking"]
    assert_agrees(browser, summary)
    assert " (was " in said(browser)


def test_it_follows_each_scenario_of_demand(browser, reports):
    summary = reports.summary("procure")
    labels = ["Users wait for results", "Demand follows capacity"]
    assert len(summary["demand"]) == 3
    browser.open(reports["procure"], WIDE)
    for scenario, label in zip(summary["demand"][1:], labels, strict=True):
        enter(browser, "How demand responds", label)
        page = browser.evaluate(DECISION)
        assert page["ranking"][0] == (scenario["best"] or "(buy nothing)")
        for offer in scenario["offers"]:
            shown = page["offers"][offer["name"] or "(buy nothing)"]
            for key in ("added_work", "mean_queued_s"):
                assert shown[key] == pytest.approx(offer[key], rel=1e-9, abs=1e-6)


def test_it_ranks_nothing_that_the_replays_cannot_tell(browser, reports):
    browser.open(reports["plan"], WIDE)
    for label, value, reason in [
        ("Service life", 5, "the added years were not replayed"),
        ("Service life", 12, "the replays reach only"),
        # A plan has a step in year 3.
        ("Service life", 2, "Service life"),
        ("Node price of All now", "", "Node price of All now"),
    ]:
        enter(browser, label, value)
        assert reason in said(browser)
        assert "Rank" not in said(browser)
    browser.evaluate("document.querySelector('.what-if form > button').click()")
    assert_agrees(browser, reports.summary("plan"))


def test_years_that_were_not_replayed_give_only_a_rough_ranking(browser, reports):
    page, _ = reports.make("procure what-if.textproto --growth 5% --set purchase.growth_margin=0.1", FILES)
    browser.open(page, WIDE)
    enter(browser, "Service life", 6)
    assert said(browser).startswith("A rough estimate")
    assert "Time queued" not in said(browser)
    enter(browser, "Service life", 4)
    assert "rough" not in said(browser)
