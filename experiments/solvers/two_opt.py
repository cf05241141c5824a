"""2-opt for TSPLIB files with coordinates: it starts from the nearest-neighbour tour, and tries
random exchanges between near cities. It prints a line at each improvement, and then its tour."""

import argparse
import heapq
import json
import math
import random
from pathlib import Path

NEIGHBOURS = 8

parser = argparse.ArgumentParser()
parser.add_argument("instance", type=Path)
parser.add_argument("--seed", type=int, required=True)
parser.add_argument("--evaluations", type=int, required=True)
arguments = parser.parse_args()
rng = random.Random(arguments.seed)

section = arguments.instance.read_text().split("NODE_COORD_SECTION")[1].removesuffix("EOF\n")
places = [tuple(map(float, line.split()[1:])) for line in section.strip().splitlines()]
count = len(places)


def distance(a: int, b: int) -> int:
    return int(math.dist(places[a], places[b]) + 0.5)


def nearest(city: int, among: set[int], most: int) -> list[int]:
    return heapq.nsmallest(most, among, key=lambda other: math.dist(places[city], places[other]))


tour = [rng.randrange(count)]
unvisited = set(range(count)) - set(tour)
while unvisited:
    tour += nearest(tour[-1], unvisited, 1)
    unvisited.remove(tour[-1])
near = [nearest(city, set(tour), NEIGHBOURS + 1)[1:] for city in range(count)]
length = sum(distance(tour[place - 1], tour[place]) for place in range(count))
print(json.dumps({"cost": length, "evaluations": 1}))

# It gives up once it has long found nothing.
evaluations = last_gain = 1
while evaluations < min(arguments.evaluations, last_gain + 5 * NEIGHBOURS * count):
    evaluations += 1
    first = rng.randrange(count)
    low, high = sorted((first, tour.index(rng.choice(near[tour[first]]))))
    a, b, c, d = tour[low], tour[low + 1], tour[high], tour[(high + 1) % count]
    gain = distance(a, b) + distance(c, d) - distance(a, c) - distance(b, d)
    if gain > 0:
        tour[low + 1 : high + 1] = tour[high:low:-1]
        length, last_gain = length - gain, evaluations
        print(json.dumps({"cost": length, "evaluations": evaluations}))

solution = [city + 1 for city in tour]
print(json.dumps({"cost": length, "evaluations": evaluations, "solution": solution}))
