"""Each keyword is the command's option of that name: `recorded_on="kestrel"` is `--recorded-on kestrel`.

`set` is a mapping of fields to values. A trace or telemetry may be a path, a Parquet file or a DataFrame. Results are
kept only if `out` names a folder. The command's `summary.json` is in the result's `attrs["summary"]`.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

PathLike = str | os.PathLike[str]

TEXT_COLUMNS = ("job_id", "user", "account", "partition", "app", "state", "variant", "group", "currency", "error")


class TercelError(Exception):
    """The command's own message, with its exit status: 2 for bad input, 3 for `strict`, and 1 for anything else."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


def run(scenario: PathLike | None = None, **options: Any) -> DataFrame:
    """Replays jobs, and returns `jobs.csv`."""
    return _results("run", scenario, "jobs", options)


def sweep(study: PathLike, *, table: str = "results", **options: Any) -> DataFrame:
    """Compares variants, and returns a row for each replay, or another `table` such as "accounts"."""
    return _results("sweep", study, table, options)


def compare(old: PathLike, new: PathLike, *, table: str = "results", **options: Any) -> DataFrame:
    """As `sweep`, for two configurations."""
    return _results("compare", [old, new], table, options)


def price(study: PathLike | None = None, *, table: str = "results", **options: Any) -> DataFrame:
    """As `sweep`, for a price study, or for the whole tariff of a `site`."""
    return _results("price", study, table, options)


def procure(study: PathLike | None = None, *, table: str = "results", **options: Any) -> DataFrame:
    """As `sweep`, for a purchase."""
    return _results("procure", study, table, options)


def size(study: PathLike | None = None, *, table: str = "results", **options: Any) -> DataFrame:
    """As `sweep`, for the number of nodes that meets a target."""
    return _results("size", study, table, options)


def audit(study: PathLike | None = None, *, table: str = "waste", **options: Any) -> DataFrame:
    """Returns what the site, each account and each user held and did not use."""
    return _results("audit", study, table, options)


def backtest(scenario: PathLike | None = None, *, table: str = "comparison", **options: Any) -> DataFrame:
    """Returns the recorded and the replayed waits of each group of jobs."""
    return _results("backtest", scenario, table, options)


def jobs_of(folder: PathLike, replicate: int = 1) -> dict[str, DataFrame]:
    """By variant, the jobs of one replicate of a study that was run with `keep_jobs=True`."""
    results = _read_table(Path(folder, "results.csv"))
    if "jobs_file" not in results:
        raise TercelError(f"{folder} has no jobs; run the study again with keep_jobs=True", 2)
    rows = results[results["replicate"] == replicate].dropna(subset="jobs_file")
    return {row.variant: _read_table(Path(folder, row.jobs_file)) for row in rows.itertuples()}


def collect(folder: PathLike, **options: Any) -> dict[str, Any]:
    """Saves a Slurm site. This and the next four return what the command prints with `--json`."""
    return _call(["collect", os.fspath(folder), *_flags(options)])


def learn(out: PathLike, **options: Any) -> dict[str, Any]:
    """Writes a site file that fits a `trace`."""
    with tempfile.TemporaryDirectory(prefix="tercel-") as scratch:
        return _call(["learn", *_flags(_with_files(options, Path(scratch)) | {"out": out})])


def speedup(old: str, new: str, **options: Any) -> dict[str, Any]:
    """Says how many times faster the new device is."""
    return _call(["speedup", old, new, *_flags(options)])


def explain(folder: PathLike, job: str | int, **options: Any) -> dict[str, Any]:
    """Says why a job waited, ran and paid what it did."""
    return _call(["explain", os.fspath(folder), str(job), *_flags(options)])


def export(folder: PathLike, out: PathLike, **options: Any) -> dict[str, Any]:
    """Writes a replay in another `format`, or a bundle."""
    return _call(["export", os.fspath(folder), *_flags(options | {"out": out})])


def predict(app: str, cases: DataFrame | PathLike | None = None, **options: Any) -> DataFrame:
    """Times an application: once, or for each row of `cases`, whose columns are options such as `size`."""
    # Policies import this package too, and should not wait for pandas.
    import pandas

    frame: DataFrame = pandas.DataFrame(index=[0]) if cases is None else cases
    if isinstance(cases, (str, os.PathLike)):
        frame = pandas.read_parquet(cases) if _is_parquet(cases) else pandas.read_csv(cases)
    rows = []
    for case in frame.reset_index(drop=not any(frame.index.names)).to_dict("index").values():
        given = {name: value for name, value in case.items() if not pandas.isna(value)}
        rows.append(given | _call(["predict", app, *_flags(options | given)]))
    return pandas.DataFrame(rows, index=frame.index)


def differences(results: DataFrame, metric: str = "mean_queued_s") -> DataFrame:
    """By variant of a sweep: the metric's `mean` and its paired `change` from the baseline, with 95% intervals."""
    import pandas

    if len(results) != results.attrs["rows"]:
        raise ValueError("the intervals are those of the whole study, so give its results as they came")
    variants = [variant for variant in results.attrs["summary"]["variants"] if metric in variant.get("metrics", {})]
    if not variants:
        raise KeyError(f"the study has no metric {metric!r}")
    rows = [{"variant": each["name"], "baseline": each["baseline"], **each["metrics"][metric]} for each in variants]
    return pandas.DataFrame(rows).set_index("variant")


def _results(command: str, subject: PathLike | list[PathLike] | None, table: str, options: dict[str, Any]) -> DataFrame:
    if "shard" in options:
        raise TercelError("a shard has no results of its own; run it as a command", 2)
    with tempfile.TemporaryDirectory(prefix="tercel-") as scratch:
        out = Path(options.get("out") or scratch)
        subjects = [] if subject is None else map(os.fspath, _listed(subject))
        summary = _call([command, *subjects, *_flags(_with_files(options, out) | {"out": out})])
        frame = _read_table(out / f"{table}.csv")
    frame.attrs.update(summary=summary, rows=len(frame))
    return frame


def _with_files(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    inputs = (name for name in ("trace", "telemetry") if options.get(name) is not None)
    return options | {name: [_as_file(each, folder / "inputs") for each in _listed(options[name])] for name in inputs}


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def _is_parquet(path: PathLike) -> bool:
    return Path(path).suffix in (".parquet", ".pq")


def _as_file(source: DataFrame | PathLike, folder: Path) -> PathLike:
    """A frame's file is named by its content, so that a study that is run again finds the same input."""
    if isinstance(source, (str, os.PathLike)):
        if not _is_parquet(source):
            return source
        import pandas

        source = pandas.read_parquet(source)
    text = source.to_csv(index=any(source.index.names)).encode()
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"frame-{hashlib.sha256(text).hexdigest()[:16]}.csv"
    path.write_bytes(text)
    return path


def _word(value: Any) -> str:
    if isinstance(value, (list, tuple)):
        return ",".join(map(_word, value))
    if isinstance(value, bool):
        return str(value).lower()
    # A column of counts with a gap in it holds floats.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        # `class` and `from` are Python's own words, so they are written `class_` and `from_`.
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            yield from (f"{flag}={field}={_word(its)}" for field, its in value.items())
        elif value is not None and value is not False:
            yield from (f"{flag}={_word(each)}" for each in ([value] if name == "columns" else _listed(value)))


def _bundled_program() -> str | None:
    """The program that came with this package, in the archive or the wheel."""
    for prefix in Path(__file__).resolve().parents[1:5]:
        if (prefix / "libexec/tercel/tercel").exists():
            return str(prefix / "bin/tercel")
    return None


def _program() -> str:
    program = os.environ.get("TERCEL_PROGRAM") or _bundled_program() or "tercel"
    if not shutil.which(program):
        raise TercelError(f"cannot find {program!r}; put it on the PATH, or name it in TERCEL_PROGRAM")
    return program


def _call(arguments: list[str]) -> dict[str, Any]:
    program = _program()
    done = subprocess.run([program, *arguments, "--json"], capture_output=True, check=False)
    message = done.stderr.decode(errors="replace")
    if done.returncode == 3:
        findings = json.loads(done.stdout)["findings"]
        message += " ".join(finding["text"] for finding in findings if finding["severity"] != "note")
    if done.returncode != 0:
        raise TercelError(message.strip() or f"{program} ended with status {done.returncode}", done.returncode)
    sys.stderr.write(message)
    try:
        answer: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        raise TercelError(f"{program} printed more than its results; a policy should print to standard error") from None
    return answer


def _read_table(path: Path) -> DataFrame:
    import pandas

    if not path.exists():
        raise TercelError(
            f"there is no table {path.stem!r}, only {sorted(each.stem for each in path.parent.glob('*.csv'))}", 2
        )
    frame = pandas.read_csv(
        path, dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False, na_values=[""], encoding_errors="replace"
    )
    for column in frame.columns.intersection(TEXT_COLUMNS):
        # The files guard such text from spreadsheets.
        frame[column] = frame[column].replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    return frame
