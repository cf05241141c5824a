"""Solves a job shop with OR-Tools CP-SAT (pip install ortools), in the encoding of jobshop.py."""

from collections import defaultdict
from typing import Any

from jobshop import read_jobs
from ortools.sat.python import cp_model


def solve(instance: str, seed: int, seconds: float) -> dict[str, Any]:
    jobs, model = read_jobs(instance), cp_model.CpModel()
    horizon = sum(duration for job in jobs for _, duration in job)
    makespan = model.new_int_var(0, horizon, "makespan")
    operations, intervals = [], defaultdict(list)
    for number, job in enumerate(jobs):
        free: Any = 0
        for machine, duration in job:
            start = model.new_int_var(0, horizon, "")
            model.add(start >= free)
            intervals[machine].append(model.new_fixed_size_interval_var(start, duration, ""))
            operations.append((start, number))
            free = start + duration
        model.add(makespan >= free)
    for of_machine in intervals.values():
        model.add_no_overlap(of_machine)
    model.minimize(makespan)
    solver = cp_model.CpSolver()
    # It stops a little early, so that its answer arrives within the trial's limit.
    solver.parameters.max_time_in_seconds = 0.9 * seconds
    solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return {"status": "timeout"}
    operations.sort(key=lambda operation: solver.value(operation[0]))
    return {"solution": [number for _, number in operations]}
