"""Each keyword is the command's option of that name: `recorded_on="kestrel"` is `--recorded-on kestrel`.

`set` is a mapping of fields to values. A trace or telemetry may be a path, a Parquet file or a DataFrame. Results are
kept only if `out` names a folder. The command's `summary.json` is in the result's `attrs["summary"]`.
"""

from __future__ import annotations

import hashlib
import json
import os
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


def price(study: PathLike, *, table: str = "results", **options: Any) -> DataFrame:
    """As `sweep`, for a price study."""
    return _results("price", study, table, options)


def procure(study: PathLike, *, table: str = "results", **options: Any) -> DataFrame:
    """As `sweep`, for a purchase."""
    return _results("procure", study, table, options)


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


def _results(command: str, subject: PathLike | None, table: str, options: dict[str, Any]) -> DataFrame:
    if "shard" in options:
        raise TercelError("a shard has no results of its own; run it as a command", 2)
    with tempfile.TemporaryDirectory(prefix="tercel-") as scratch:
        out = Path(options.get("out") or scratch)
        options = options | {"out": out}
        for name in ("trace", "telemetry"):
            if options.get(name) is not None:
                options[name] = [_as_file(each, out / "inputs") for each in _listed(options[name])]
        summary = _call([command, *([] if subject is None else [os.fspath(subject)]), *_flags(options)])
        frame = _read_table(out / f"{table}.csv")
    frame.attrs.update(summary=summary, rows=len(frame))
    return frame


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def _is_parquet(path: PathLike) -> bool:
    return Path(path).suffix in (".parquet", ".pq")


def _as_file(source: DataFrame | PathLike, folder: Path) -> PathLike:
    """A frame's file is named by its content, so that a study that is run again finds the same input."""
    import pandas

    if isinstance(source, (str, os.PathLike)):
        if not _is_parquet(source):
            return source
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
        flag = "--" + name.replace("_", "-")
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            yield from (f"{flag}={field}={_word(its)}" for field, its in value.items())
        elif value is not None and value is not False:
            yield from (f"{flag}={_word(each)}" for each in ([value] if name == "columns" else _listed(value)))


def _call(arguments: list[str]) -> dict[str, Any]:
    program = os.environ.get("TERCEL_PROGRAM", "tercel")
    try:
        done = subprocess.run([program, *arguments, "--json"], capture_output=True, check=False)
    except FileNotFoundError:
        raise TercelError(f"cannot find {program!r}; put it on the PATH, or name it in TERCEL_PROGRAM") from None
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
