"""Calls each function that release 0.2 added to the Python package."""

import tercel
from tercel import figures

small = {"platform": "site.textproto", "trace": "stored/jobs.tercel", "set": {"replicates": 2}}
assert tercel.collect("site")["new_rows"] == 0
assert "findings" in tercel.learn("learned-in-python.textproto", trace="stored/jobs.tercel", platform="site.textproto")
assert tercel.speedup("a100", "h200", app="ocean", timings="timings.csv")
assert tercel.backtest(site="site")["recorded_mean_wait_s"][0] == 720
assert tercel.audit(trace="stored/jobs.tercel")["unused_core_hours"][0] == 360
assert tercel.size(node_type="cpu", share=0.9, wait="10min", years=1, **small).attrs["summary"]["nodes"] == 3
assert set(tercel.compare("site", "dearer.conf", set={"replicates": 2})["variant"]) == {"old", "new"}
assert set(tercel.price(goal="energy", **small)["variant"]) == {"today", "proposed"}
assert tercel.explain("run", 3)["attempts"]
tercel.export("run", "run.swf", format="swf")

results = tercel.sweep("sweep.textproto", out="sweep", keep_jobs=True, **small)
jobs = tercel.jobs_of("sweep", replicate=1)
assert len(jobs["third node"]) == 150
assert len(figures.completion_cdf(jobs).lines) == 2
assert len(figures.timeline(jobs, resource="cores").lines) == 2
assert len(figures.bars(results, metric="mean_queued_s").patches) == 2
assert figures.lines(results.assign(load=1, name=results["variant"]), x="load", by="name").lines
