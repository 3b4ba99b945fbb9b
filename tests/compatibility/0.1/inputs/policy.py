"""Starts whatever fits."""

from tercel.policy import Decisions, Instant, Policy, Setup, serve


class Greedy(Policy):
    def begin(self, setup: Setup) -> None:
        self.waiting: set[int] = set()

    def decide(self, instant: Instant, decisions: Decisions) -> None:
        self.waiting |= {job.id for job in instant.queued}
        self.waiting -= {*instant.withdrawn, *(job.id for job in instant.running)}
        for job_id in sorted(self.waiting):
            decisions.start(job_id, if_possible=True)


serve(Greedy())
