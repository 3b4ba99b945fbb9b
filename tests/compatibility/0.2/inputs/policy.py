"""Suspends a job for any newcomer. It touches all that release 0.2 added to the interface."""

from tercel.policy import Decisions, Instant, Policy, serve


class NewestFirst(Policy):
    def decide(self, instant: Instant, decisions: Decisions) -> None:
        for job in instant.queued:
            assert job.application == "gromacs" and job.options[0].device and job.options[0].speed > 0
            if job.attained_service > 0:
                continue
            if job.id == 2:
                decisions.suspend(1)
            decisions.start(job.id)
        if 2 in instant.ended:
            decisions.start(1)
            decisions.wake_at(5000)
        if instant.now == 5000:
            decisions.move(1)


serve(NewestFirst())
