"""Calls each function of the Python package."""

import pandas

import tercel

jobs = tercel.run(platform="site.textproto", trace=pandas.read_csv("jobs.csv"), set={"seed": 2})
assert list(jobs["start_s"]) == [0, 3600, 120, 180]
assert jobs.attrs["summary"]["total_charge"] == 142.5
assert len(tercel.differences(tercel.sweep("sweep.textproto"), "mean_queued_s")) > 0
assert "price_ratio" in tercel.price("price.textproto")
assert "account" in tercel.procure("purchase.textproto", table="accounts")
assert tercel.predict("stream", size=1e8, device="h100-sxm")["feasible"].all()
try:
    tercel.run(platform="nowhere", trace="jobs.csv")
    raise AssertionError("an unknown platform was taken")
except tercel.TercelError as error:
    assert error.status == 2
