"""Checks finite shoes against published values at 10^9 hands, and the `gymnasium` preset against
Gymnasium itself.

Usage: check_blackjack.py TRIALGRID
"""

import csv
import math
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium

# Casino rules with 6 decks, from Eric Farmer's analyser.
PUBLISHED = {
    "--strategy optimal": -0.00405922,
    "--strategy basic --set surrender=late": -0.00333216,
    "--strategy mimic-dealer": -0.05675648,
    "--strategy never-bust": -0.06013112,
    "--strategy always-stand": -0.15974656,
}
EPISODES = 400_000


def blackjack(arguments: str) -> list[str]:
    command = [sys.argv[1], "blackjack", *arguments.split()]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def evaluate(flags: str) -> dict[str, list[float]]:
    """Returns each figure that `evaluate` prints, followed by its standard error if it has one.

    The command writes no file, so this reads its text, however that is wrapped and padded.
    """
    text = " ".join(" ".join(blackjack(f"evaluate {flags}")).split())
    found = re.findall(r"(\w+) (-?\d+\.\d+)(?: \(standard error (\d+\.\d+)\))?", text)
    figures: dict[str, list[float]] = {}
    for name, *numbers in found:
        figures.setdefault(name, [float(number) for number in numbers if number])
    return figures


def agrees(name: str, found: float, error: float, expected: float) -> bool:
    distance = (found - expected) / error
    print(f"{name}: {found:.6f} against {expected:.6f}, {distance:+.1f} standard errors")
    return abs(distance) < 4


def finite_shoe(flags: str) -> bool:
    ev, error = evaluate(f"--rules casino --hands 1000000000 {flags}")["ev"]
    return agrees(flags, ev, error, PUBLISHED[flags])


def gymnasium_itself() -> bool:
    chart = {row["hand"]: row for row in csv.DictReader(blackjack("chart --rules gymnasium --csv"))}
    table = gymnasium.make("Blackjack-v1")
    table.reset(seed=1)
    rewards = []
    for _ in range(EPISODES):
        (total, up, soft), _ = table.reset()
        done = False
        while not done:
            action = chart[f"{'soft' if soft else 'hard'} {total}"]["A" if up == 1 else str(up)]
            (total, up, soft), reward, done, _, _ = table.step(int(action == "H"))
        rewards.append(float(reward))
    exact = evaluate("--rules gymnasium --hands 1000")
    results = []
    for name, values in (("ev", rewards), ("win_rate", [float(r > 0) for r in rewards])):
        mean = sum(values) / EPISODES
        error = math.sqrt(sum((value - mean) ** 2 for value in values)) / EPISODES
        results.append(agrees(f"Gymnasium {name}", mean, error, exact[f"exact_{name}"][0]))
    return all(results)


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        checks = [*pool.map(finite_shoe, PUBLISHED), gymnasium_itself()]
    sys.exit(not all(checks))
