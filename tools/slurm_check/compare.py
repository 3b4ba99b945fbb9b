"""Replays what a real Slurm recorded, and holds each job to it."""

import csv
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from slurm_check.site import BOOT_S

# Slurm's times are whole seconds, its passes come every two, and each job's end takes it up to one to clear.
SLACK_S = 5
SLACK_SHARE = 0.05
ASPECTS = ["fate", "order", "wait", "allocation", "billing"]


@dataclass
class Outcome:
    """Of one job. The rest counts only if it has a `wait`."""

    fate: str
    submit: float = 0
    wait: float | None = None
    # Nodes, CPUs and GPUs.
    allocation: tuple[float, ...] = ()
    billing: float = 0
    holds_shards: bool = False

    @property
    def start(self) -> float:
        return self.submit + (self.wait or 0)


def seconds_in(text: str) -> float:
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z").timestamp()


def rows_in(folder: Path) -> list[dict[str, str]]:
    """Without the jobs that sbatch refused, most of which leave no record."""
    lines = (dump.read_text().splitlines() for dump in sorted(folder.glob("sacct-*.txt")))
    return [row for dump in lines for row in csv.DictReader(dump, delimiter="|") if row["State"] != "FAILED"]


def first_submission(folder: Path) -> float:
    return min(seconds_in(row["Submit"]) for row in rows_in(folder))


def as_if_all_had_run(folder: Path) -> str:
    """The history with each job's whole run time, so that it is for Tercel to refuse, hold or preempt it."""
    jobs = json.loads((folder / "about.json").read_text())["jobs"]
    rows = rows_in(folder)
    for row in rows:
        job = jobs[row["JobID"]]
        # Only an allocation shows that a job was exclusive.
        row["Exclusive"] = str(not row["AllocTRES"] and "--exclusive" in job["options"])
        if row["State"] != "COMPLETED":
            row["Elapsed"] = str(timedelta(seconds=job["runtime"]))
        row |= {"State": "COMPLETED", "Start": row["Submit"], "AllocTRES": row["AllocTRES"] or row["ReqTRES"]}
        del row["End"]
    return "".join("|".join(fields) + "\n" for fields in [list(rows[0]), *(row.values() for row in rows)])


def recorded_in(folder: Path) -> dict[str, Outcome]:
    outcomes = {}
    zero = first_submission(folder)
    for row in rows_in(folder):
        submit = seconds_in(row["Submit"]) - zero
        if not row["AllocTRES"]:
            outcomes[row["JobID"]] = Outcome("never started", submit)
            continue
        held = dict(part.split("=") for part in row["AllocTRES"].split(","))
        outcomes[row["JobID"]] = Outcome(
            "preempted" if row["State"] == "PREEMPTED" else "ran",
            submit,
            seconds_in(row["Start"]) - zero - submit,
            tuple(float(held.get(name, 0)) for name in ("node", "cpu", "gres/gpu")),
            float(held.get("billing", 0)),
            "gres/shard" in row["ReqTRES"],
        )
    return outcomes


def replayed_in(folder: Path, tercel: Path, recorded: dict[str, Outcome]) -> dict[str, Outcome]:
    """The replay is told no start, but is told the phase of the timer that moves priorities."""
    started = re.findall(r"BOOT_TIME *= (\S+)", (folder / "scontrol.txt").read_text())[0]
    offset = (first_submission(folder) - seconds_in(started)) % 60
    with tempfile.TemporaryDirectory() as out:
        trace = Path(out) / "sacct.txt"
        trace.write_text(as_if_all_had_run(folder))
        settings = [f"platform.scheduler.slurm.timer_offset={offset}s", "workload.excuse_jobs_that_ran=false"]
        if "power saving" in json.loads((folder / "about.json").read_text())["features"]:
            settings += [
                f"platform.power_saving.all.{field}" for field in (f"boot_time={BOOT_S}s", "check_interval=30s")
            ]
        command = [str(tercel), "run", f"--site={folder}", f"--trace={trace}", f"--out={out}/replay"]
        subprocess.run(command + [f"--set={setting}" for setting in settings], check=True, stdout=subprocess.DEVNULL)
        rows = list(csv.DictReader((Path(out) / "replay/jobs.csv").read_text().splitlines()))
    outcomes = {}
    for row in rows:
        if not row["wait_s"]:
            outcomes[row["job_id"]] = Outcome("never started")
            continue
        # Tercel counts shards as a part of a GPU, where Slurm counts none.
        gpus = float(row["gpus"] or 0) if not recorded[row["job_id"]].holds_shards else 0
        outcomes[row["job_id"]] = Outcome(
            "preempted" if row["state"] == "PREEMPTED" else "ran",
            recorded[row["job_id"]].submit,
            float(row["wait_s"]),
            (float(row["nodes"]), float(row["cores"]), gpus),
            float(row["billing"]),
        )
    return outcomes


def disagreements(recorded: dict[str, Outcome], replayed: dict[str, Outcome]) -> dict[str, list[str]]:
    """By job, the aspects in which the two differ."""
    replayed = {job: replayed.get(job, Outcome("refused")) for job in recorded}
    started = [job for job in recorded if recorded[job].wait is not None and replayed[job].wait is not None]

    def error_of(job: str) -> float:
        return abs(replayed[job].start - recorded[job].start)

    def is_out_of_order(job: str) -> bool:
        """Of two jobs that clearly start the other way round, it is the one whose start is further off."""
        gaps = (
            (recorded[job].start - recorded[other].start, replayed[job].start - replayed[other].start)
            for other in started
            if error_of(other) <= error_of(job)
        )
        return any(min(pair) < -2 and max(pair) > 2 for pair in gaps)

    found = {}
    for job, real in recorded.items():
        ours = replayed[job]
        differs = {"fate": real.fate != ours.fate}
        if job in started:
            differs |= {
                "order": is_out_of_order(job),
                "wait": error_of(job) > SLACK_S + SLACK_SHARE * (real.start - real.submit),
                "allocation": real.allocation != ours.allocation,
                "billing": real.billing != ours.billing,
            }
        found[job] = [aspect for aspect, is_so in differs.items() if is_so]
    return found
