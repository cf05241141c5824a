"""A randomised greedy solver for knapsack files: the capacity, then `weight value` on each line."""

import argparse
import json
import random
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("instance", type=Path)
parser.add_argument("--seed", type=int, required=True)
parser.add_argument("--noise", type=float, default=0.1)
arguments = parser.parse_args()

capacity, *numbers = map(int, arguments.instance.read_text().split())
items = list(zip(numbers[::2], numbers[1::2], strict=True))
rng = random.Random(arguments.seed)

best = (0, 0)
for _ in range(50):
    value, room = 0, capacity
    for weight, worth in sorted(items, key=lambda i: i[0] / i[1] + arguments.noise * rng.random()):
        if weight <= room:
            value, room = value + worth, room - weight
    best = max(best, (value, room))

print(json.dumps({"cost": best[0], "unused_capacity": best[1]}))
