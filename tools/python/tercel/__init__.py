"""Tercel's commands as functions. They need the `tercel` program: on the PATH, or named by TERCEL_PROGRAM."""

from .commands import TercelError, differences, predict, price, procure, run, sweep

__all__ = ["TercelError", "differences", "predict", "price", "procure", "run", "sweep"]
