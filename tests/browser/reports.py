"""Makes a report of each kind, from small inputs."""

import json
import os
import shlex
import subprocess
from pathlib import Path

WIDE, NARROW = 1280, 390
AWKWARD_NAME = "=<img src=a.png></script>" + "w" * 60

COMMANDS = {
    "run": "run --platform kestrel --trace history.csv",
    "projected": "run --platform kempner --trace synthetic.csv --recorded-on kestrel",
    "instant": "run --platform kestrel --trace instant.csv",
    "backtest": "backtest --platform kestrel --trace history.csv",
    "sweep": "sweep backfill-policies --set replicates=2 --set workload.jobs=1000",
    "price": "price kestrel-gpu-rate --set replicates=2 --set workload.jobs=1500 --set window.warm_up=2h"
    " --set window.cool_down=1h --set price.ratios=5,20 --set price.shares=0,0.25",
    "compare": "compare kestrel fewer.textproto --trace history.csv --set replicates=3",
    "tariff": "price --platform kestrel --trace months.csv --goal cost-recovery --max-rise 5% --set replicates=2",
    "procure": "procure workstation-gpu --set replicates=2 --set workload.jobs=300",
    "plan": "procure campus-plan --set replicates=2 --set workload.jobs=1500",
    "size": "size --platform kestrel --trace history.csv --node-type cpu --share 0.9 --wait 1h --years 2",
    "audit": "audit --platform kestrel --trace history.csv",
    "validate": "validate",
}


def history() -> str:
    """Made-up jobs that queue, in two partitions, of accounts among which is an awkward name."""
    rows = ["submit,start,runtime,nodes,partition,account,state"]
    for job in range(60):
        partition, nodes = ("standard", 900) if job % 2 else ("short", 300)
        account, state = AWKWARD_NAME if job % 3 else "physics", "COMPLETED" if job % 7 else "FAILED"
        rows.append(f"{600 * job},{700 * job},3600,{nodes},{partition},{account},{state}")
    return "\n".join(rows) + "\n"


class Reports:
    """Makes each report when it is first asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        (folder / "history.csv").write_text(history())
        (folder / "instant.csv").write_text("submit,runtime,nodes\n0,0,1\n")
        (folder / "fewer.textproto").write_text('base: "kestrel" node_types { name: "cpu" count: 1500 }')
        self._tercel("generate kestrel --jobs 500 -o synthetic.csv")
        self._tercel("generate kestrel --jobs 500 --set jobs_per_day=10 -o months.csv")

    def __getitem__(self, kind: str) -> Path:
        if not (self._folder / kind).exists():
            self._tercel(f"{COMMANDS[kind]} --out {kind}")
        return self._folder / kind / "report.html"

    def summary(self, kind):
        return json.loads((self[kind].parent / "summary.json").read_text())

    def make(self, arguments, files=None):
        """The page and the summary of any other command."""
        for name, text in (files or {}).items():
            (self._folder / name).write_text(text)
        out = self._folder / f"other-{len(list(self._folder.iterdir()))}"
        self._tercel(f"{arguments} --out {out.name}")
        return out / "report.html", json.loads((out / "summary.json").read_text())

    def _tercel(self, arguments: str) -> None:
        subprocess.run([os.environ["TERCEL_PROGRAM"], *shlex.split(arguments)], cwd=self._folder, check=True)


# The rows of the first table that has this heading, as the reader sees them.
ROWS = """(heading) => [...[...document.querySelectorAll("table")]
  .find((table) => [...table.tHead.rows[0].cells].some((cell) => cell.textContent === heading)).rows]
  .map((row) => [...row.cells].map((cell) => cell.textContent))"""


def table_with(browser, heading):
    headings, *rows = browser.evaluate(f"({ROWS})({heading!r})")
    return [dict(zip(headings, row, strict=True)) for row in rows]
