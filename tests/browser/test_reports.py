import base64
import csv
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
from chromium import Chromium
from reports import COMMANDS, NARROW, WIDE, Reports, table_with

CHART_FAULTS = (Path(__file__).parent / "chart_faults.js").read_text()
QUESTIONS = ["What to do", "What it costs", "What users will notice", "How sure this is", "What would change it"]


def faults_of(browser: Chromium, page: Path, width: int) -> list[str]:
    browser.open(page, width)
    faults = [f"error: {error}" for error in browser.errors]
    faults += [f"asks for {url}" for url in browser.requests if url != page.as_uri()]
    faults += browser.evaluate(CHART_FAULTS)
    if not browser.evaluate("document.querySelector('h1 + .answer')?.textContent"):
        faults.append("does not open with an answer")
    if browser.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth"):
        faults.append("overflows sideways")
    browser.evaluate("for (const folded of document.querySelectorAll('details')) folded.open = true")
    browser.settle()
    if browser.evaluate(
        "[...document.querySelectorAll('.table, pre')].some((one) => one.scrollWidth > one.clientWidth)"
    ):
        faults.append("hides a column or a line")
    return faults


@pytest.mark.parametrize("width", [WIDE, NARROW])
@pytest.mark.parametrize("kind", COMMANDS)
def test_a_report_draws_its_charts_offline(browser: Chromium, reports: Reports, kind: str, width: int) -> None:
    assert faults_of(browser, reports[kind], width) == []
    drawn = browser.evaluate("document.querySelectorAll('canvas').length")
    assert drawn == reports[kind].read_text().count('"type":"chart"') > 0


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_an_accounts_page_opens_offline(browser: Chromium, reports: Reports, width: int) -> None:
    assert faults_of(browser, min((reports["price"].parent / "accounts").iterdir()), width) == []


def test_a_name_stays_text_on_the_page_and_in_a_saved_chart(browser: Chromium, reports: Reports) -> None:
    browser.open(reports["run"], WIDE)
    assert "<img src=a.png></script>w" in browser.evaluate("document.body.innerText")
    assert "\"'=<img" in unquote(browser.evaluate("document.querySelector('a[download*=charge][download$=csv]').href"))


def test_the_end_of_a_search_is_not_shown_as_a_price(browser: Chromium, reports: Reports) -> None:
    browser.open(reports["price"], WIDE)
    assert "Balanced queues\tnone\t\tThe waits do not cross" in browser.evaluate("document.body.innerText")


def test_a_table_that_is_folded_on_screen_is_printed(browser: Chromium, reports: Reports) -> None:
    browser.open(reports["run"], WIDE)
    browser.evaluate("addEventListener('beforeprint', () => { window.printed = document.body.innerText; })")
    browser.call("Page.printToPDF", pageRanges="1")
    assert "Assumption\tValue\tWhy" in browser.evaluate("window.printed")
    assert "Assumption\tValue\tWhy" not in browser.evaluate("document.body.innerText")


@pytest.mark.parametrize("kind", ["procure", "plan", "price", "tariff", "compare", "size"])
def test_the_first_screen_and_the_first_printed_page_answer_a_committee(browser, reports, kind, tmp_path):
    browser.open(reports[kind], WIDE)
    assert browser.evaluate("[...document.querySelectorAll('.brief dt')].map((one) => one.textContent)") == QUESTIONS
    assert browser.evaluate("document.querySelector('.brief').getBoundingClientRect().bottom") < 800
    opening = browser.evaluate(
        "document.querySelector('.answer').innerText + document.querySelector('.brief').innerText"
    )
    assert not re.search(r"[a-z]_[a-z]|node-hour|replicate|regret", opening)
    (tmp_path / "report.pdf").write_bytes(base64.b64decode(browser.call("Page.printToPDF", pageRanges="1")["data"]))
    printed = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    assert [question for question in QUESTIONS if question in printed] == QUESTIONS


@pytest.mark.parametrize("kind", COMMANDS)
def test_no_figure_is_a_false_zero(browser, reports, kind):
    browser.open(reports[kind], WIDE)
    assert (
        re.findall(
            r"(?<![\d.])[-+]?0\.0(?:%| points)|[-+]0%|\bnan\b|\binf\b|NaN",
            browser.evaluate("document.querySelector('main').textContent"),
        )
        == []
    )


def test_a_table_sorts_by_what_its_figures_mean(browser, reports):
    browser.open(reports["run"], WIDE)
    rows = [
        ["b", "2 h 5 min", "$1.20M", "+3 h"],
        ["c", "59 min", "$900,000", "-4.0%, within noise"],
        ["a10", "", "-$5.00", "+120% (+90% to +150%)"],
        ["a9", "1 d", "$12,000", "same"],
    ]
    block = {"headings": ["Name", "Wait", "Cost", "Change"], "rows": rows}
    browser.evaluate(f"document.querySelector('main').replaceChildren(DRAW.table({block}))")

    def click(column):
        browser.evaluate(f"document.querySelectorAll('th button')[{column}].click()")
        return [row["Name"] for row in table_with(browser, "Name")]

    assert click(0) == ["a9", "a10", "b", "c"]
    assert click(1) == ["a9", "b", "c", "a10"]
    assert click(1) == ["c", "b", "a9", "a10"]
    assert click(1) == ["b", "c", "a10", "a9"]
    assert click(2) == ["b", "c", "a9", "a10"]
    assert click(3) == ["b", "a10", "a9", "c"]


@pytest.mark.parametrize("kind", ["price", "tariff", "compare"])
def test_an_account_has_one_figure_in_the_table_and_on_the_page_that_it_links_to(browser, reports, kind):
    browser.open(reports[kind], WIDE)
    links = browser.evaluate("[...document.querySelectorAll('td a')].map((link) => link.href)")
    rows = table_with(browser, "Account")
    assert len(links) == len(rows) == len(list((reports[kind].parent / "accounts").iterdir()))
    for link, row in list(zip(links, rows, strict=True))[::7]:
        browser.open(Path(unquote(link.removeprefix("file://"))), WIDE)
        assert row["Account"] in browser.evaluate("document.title")
        change = row.get("Change in charge", "same")
        assert table_with(browser, "Change")[0]["Change"] == change
        assert change == "same" or change in browser.evaluate("document.querySelector('.answer strong').textContent")


def test_a_price_report_opens_with_who_pays_more_and_whose_budget_runs_out(browser, reports):
    browser.open(reports["price"], WIDE)
    rows = table_with(browser, "Account")
    more = sum(row["Change in charge"].startswith("+") for row in rows)
    spent = sum(row["Budget runs out after"] != "never" for row in rows)
    said = browser.evaluate("document.querySelector('.answer p').textContent")
    assert f"Every one of the {more} accounts would pay more" in said or f", {more} would pay more" in said
    assert f" {spent} accounts would run out of budget" in said


def test_a_tariffs_changes_are_those_of_its_bills(browser, reports):
    summary = reports.summary("tariff")
    browser.open(reports["tariff"], WIDE)
    for row in table_with(browser, "Account"):
        before, after = (one["bills"][row["Account"]] for one in (summary["today"], summary["goals"]["cost_recovery"]))
        shown = 0 if row["Change in charge"].startswith("same") else float(row["Change in charge"].split("%")[0])
        assert shown == pytest.approx(100 * (after / before - 1), rel=0.34, abs=1e-3)


def test_a_tooltip_gives_the_name_the_unit_and_the_interval_and_leaves_gaps_out(browser, reports):
    browser.open(reports["plan"], WIDE)
    title, unit, lines = browser.evaluate("""(() => {
      const chart = Chart.getChart(document.querySelector("canvas"));
      const firstOfEach = chart.data.datasets.map((_, datasetIndex) => ({ datasetIndex, index: 0 }));
      chart.tooltip.setActiveElements(firstOfEach, { x: 0, y: 0 });
      const { title, beforeBody, body } = chart.tooltip;
      return [title, beforeBody, body.flatMap(({ lines }) => lines)];
    })()""")
    summary = reports.summary("plan")
    cost = next(offer["lifetime_cost"] for offer in summary["offers"] if offer["name"] == summary["best"])
    assert (title, unit, len(lines)) == ([summary["best"]], ["Lifetime cost ($)"], 1)
    assert lines[0].startswith(f"Leader: {float(f'{cost:.4g}'):,.0f} (95% interval ")


def test_each_chart_saves_as_an_image_and_a_table_under_its_own_name(browser, reports):
    browser.open(reports["plan"], NARROW)
    saved = browser.evaluate("""[...document.querySelectorAll("a[download]")].map((link) => {
      link.onclick?.();
      return [link.download, link.href];
    })""")
    assert len(dict(saved)) == len(saved) == 2 * browser.evaluate("document.querySelectorAll('canvas').length")
    images = [base64.b64decode(url.split(",")[1]) for name, url in saved if name.endswith(".png")]
    assert len(set(images)) == len(images)
    assert all(image.startswith(b"\x89PNG") and int.from_bytes(image[16:20], "big") == 1800 for image in images)
    rows = list(csv.reader(unquote(saved[1][1].split(",", 1)[1]).removeprefix("\ufeff").splitlines()))
    assert rows[0][:3] == ["series", "Offer", "Lifetime cost ($)"]
    assert rows[1][:2] == ["Leader", reports.summary("plan")["best"]]


def test_a_page_follows_dark_mode_and_is_printed_light(browser, reports):
    def lightness(colour):
        return browser.evaluate(f"Chart.helpers.color({colour}).rgb.g")

    text_of_charts = "Chart.getChart(document.querySelector('canvas')).options.color"
    browser.open(reports["run"], WIDE)
    assert lightness("getComputedStyle(document.body).backgroundColor") > 200 > 100 > lightness(text_of_charts)
    try:
        browser.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
        browser.settle()
        assert lightness("getComputedStyle(document.body).backgroundColor") < 50 < 200 < lightness(text_of_charts)
        assert browser.evaluate(CHART_FAULTS) == []
        browser.evaluate(f"addEventListener('beforeprint', () => {{ window.printed = {text_of_charts}; }})")
        browser.call("Page.printToPDF", pageRanges="1")
        assert lightness("window.printed") < 100 < 200 < lightness(text_of_charts)
    finally:
        browser.call("Emulation.setEmulatedMedia", features=[])


def test_assumptions_have_plain_labels_and_units(browser, reports):
    browser.open(reports["plan"], WIDE)
    values = {row["Assumption"]: row["Value"] for row in table_with(browser, "Why")}
    assert values["Growth of demand"] == "35% a year"
    assert values["Floor space"] == "$5,000 a rack a year"
    assert values["Power when idle (v100-sxm2)"] == "36 W"


@pytest.mark.parametrize(
    ("sound", "broken", "fault"),
    [
        ("JSON.parse(", "JSON.prase(", "error: TypeError: JSON.prase is not a function"),
        ("new Chart(", "Array(", "chart 0 was not made"),
        ("</body>", '<img src="other.png"></body>', "asks for {folder}/other.png"),
        ('"y":[', '"y":[],"unused":[', "chart 0 has no data drawn"),
        ('"Nodes held (%)"', '""', "chart 0 has no label on its y axis"),
        ("</body>", '<p style="width: 500px">wide</p></body>', "overflows sideways"),
        ("stacker.observe(frame);", "", "hides a column or a line"),
    ],
)
def test_a_broken_page_is_caught(
    browser: Chromium, reports: Reports, tmp_path: Path, sound: str, broken: str, fault: str
) -> None:
    page = tmp_path / "broken.html"
    page.write_text(reports["run"].read_text().replace(sound, broken))
    assert fault.format(folder=tmp_path.as_uri()) in "\n".join(faults_of(browser, page, NARROW))
