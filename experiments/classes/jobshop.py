"""The job shop problem. A solution names each job once for each of its operations.

Operations are scheduled in that order, each as early as its job and its machine allow.
"""

from pathlib import Path


def read_jobs(path: str) -> list[list[tuple[int, int]]]:
    """Reads the OR-Library's format: the machine and the duration of each job's operations."""
    lines = [line.split() for line in Path(path).read_text().splitlines()]
    _, *rows = [list(map(int, words)) for words in lines if words and words[0][0] != "#"]
    return [[(row[at], row[at + 1]) for at in range(0, len(row), 2)] for row in rows]


class JobShop:
    def __init__(self, instance: str) -> None:
        self.jobs = read_jobs(instance)
        self.machines = 1 + max(machine for job in self.jobs for machine, _ in job)
        self.encoding = {"permutation": [job for job, steps in enumerate(self.jobs) for _ in steps]}

    def cost(self, order: list[int]) -> int:
        """The makespan, which is the time at which the last operation ends."""
        jobs = self.jobs
        done, job_free, machine_free = [0] * len(jobs), [0] * len(jobs), [0] * self.machines
        for job in order:
            machine, duration = jobs[job][done[job]]
            done[job] += 1
            end = max(job_free[job], machine_free[machine]) + duration
            job_free[job] = machine_free[machine] = end
        return max(job_free)
