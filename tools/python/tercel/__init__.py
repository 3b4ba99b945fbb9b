"""Tercel's commands as functions.

They run the `tercel` that TERCEL_PROGRAM names; or else the one that came with this package, or the one on the PATH.
"""

from .commands import (
    TercelError,
    audit,
    backtest,
    collect,
    compare,
    differences,
    explain,
    export,
    jobs_of,
    learn,
    predict,
    price,
    procure,
    run,
    size,
    speedup,
    sweep,
)

__all__ = [
    "TercelError",
    "audit",
    "backtest",
    "collect",
    "compare",
    "differences",
    "explain",
    "export",
    "jobs_of",
    "learn",
    "predict",
    "price",
    "procure",
    "run",
    "size",
    "speedup",
    "sweep",
]
