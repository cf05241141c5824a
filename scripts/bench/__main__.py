"""Prints a Markdown table for the parts named as arguments, or for all. An argument that is a
folder has the instance files of the parts that need some."""

import sys
from pathlib import Path

from . import (
    anytime,
    blackjack,
    continuous,
    dask,
    discrete,
    forms,
    functions,
    growth,
    jobshop,
    lizard,
    runner,
    timing,
)
from .harness import Lines
from .instances import Instances
from .tuning import contest, lcbench_contest, threads

PARTS = [
    lizard.solve,
    lizard.count,
    lizard.search,
    blackjack.hands,
    blackjack.casino,
    blackjack.shoes,
    blackjack.evolution,
    runner.overhead,
    runner.threads,
    runner.commands,
    dask.dask,
    timing.timing,
    functions.python,
    growth.growth,
    anytime.targets,
    forms.forms,
    forms.sizes,
    continuous.bbob,
    continuous.pycma,
    contest.tuning_cost,
    threads.tuning_threads,
]
# These take long, and run only when they are named.
SLOW_PARTS = [timing.false_verdicts]
PARTS_ON_FILES = [
    discrete.tsp,
    discrete.qap,
    discrete.sat,
    discrete.colouring,
    jobshop.jobshop,
    contest.tuning,
    lcbench_contest.yahpo,
]


def show(lines: Lines) -> None:
    for line in lines:
        print(f"| {' | '.join(line)} |", flush=True)


def main(arguments: list[str]) -> None:
    on_files = [part.__name__ for part in PARTS_ON_FILES]
    names = [part.__name__ for part in PARTS + SLOW_PARTS] + on_files
    chosen = [argument for argument in arguments if argument in names]
    folders = [Path(argument) for argument in arguments if argument not in names]
    if len(folders) > 1 or not all(folder.is_dir() for folder in folders):
        sys.exit(f"give a folder of instances, and any of the parts: {', '.join(names)}")
    if not folders and set(chosen) & set(on_files):
        sys.exit(f"give a folder of instances for {', '.join(on_files)}")
    print("| work | trialgrid | peer | ratio |\n|---|--:|--:|--:|")
    for part in PARTS + SLOW_PARTS if chosen else PARTS:
        if part.__name__ in (chosen or names):
            show(part())
    for instances in map(Instances, folders):
        for part_on_files in PARTS_ON_FILES:
            if part_on_files.__name__ in (chosen or names):
                show(part_on_files(instances))


main(sys.argv[1:])
