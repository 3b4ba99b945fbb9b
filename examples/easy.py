"""EASY backfilling, for a pool or for like nodes that jobs take whole: tercel run --policy "python3 easy.py"."""

from tercel.policy import Decisions, Instant, Policy, serve


class Easy(Policy):
    def __init__(self) -> None:
        self.waiting: dict[int, tuple[float, float]] = {}  # Cores and estimate, in order of arrival.
        self.running: dict[int, tuple[float, float]] = {}  # Expected end and cores.

    def decide(self, instant: Instant, decisions: Decisions) -> None:
        for job in instant.queued:
            self.waiting[job.id] = job.options[0].size.cores, job.options[0].estimate
        for run in instant.running:
            cores = self.waiting.pop(run.id)[0] if run.id in self.waiting else self.running[run.id][1]
            self.running[run.id] = run.expected_end, cores
        for job_id in instant.ended:
            del self.running[job_id]
        for job_id in instant.withdrawn:
            del self.waiting[job_id]

        now, free = instant.now, instant.free.cores
        started: list[tuple[float, float]] = []
        shadow = spare = None
        for job_id, (cores, estimate) in self.waiting.items():
            if cores > free:
                if shadow is None:
                    shadow, spare = reserve(cores, free, now, [*self.running.values(), *started])
                continue
            if shadow is not None and spare is not None and now + estimate > shadow:
                if cores > spare:
                    continue
                spare -= cores
            decisions.start(job_id)
            started.append((now + estimate, cores))
            free -= cores


def reserve(needed: float, free: float, now: float, running: list[tuple[float, float]]) -> tuple[float, float]:
    """When the head of the queue will fit, and how many cores will then be left over."""
    shadow = now
    for end, cores in sorted(running):
        if free >= needed and end > shadow:
            break
        shadow, free = max(shadow, end), free + cores
    return shadow, free - needed


if __name__ == "__main__":
    serve(Easy())
