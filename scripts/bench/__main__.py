"""Prints a Markdown table for the parts named as arguments, or for all."""

import sys

from . import blackjack, functions, growth, lizard, runner

PARTS = [
    lizard.solve,
    lizard.count,
    lizard.search,
    blackjack.hands,
    blackjack.casino,
    blackjack.evolution,
    runner.overhead,
    runner.threads,
    runner.commands,
    functions.python,
    growth.growth,
]

names = [part.__name__ for part in PARTS]
if not set(sys.argv[1:]) <= set(names):
    sys.exit(f"the parts are: {', '.join(names)}")
print("| work | trialgrid | peer | ratio |\n|---|--:|--:|--:|")
for part in PARTS:
    if part.__name__ in (sys.argv[1:] or names):
        for line in part():
            print(f"| {' | '.join(line)} |", flush=True)
