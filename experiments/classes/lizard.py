"""The lizard puzzle of the game Timelapse, with two encodings and two fitness functions."""

from itertools import accumulate

RING = 22
# How far each switch moves the lizard, and how often it must be pressed.
SWITCHES = {"l1": (4, 3), "l2": (5, 5), "l3": (8, 4), "r1": (-5, 4), "r2": (-6, 3), "r3": (-8, 3)}
PRESSES = [name for name, (_, uses) in SWITCHES.items() for _ in range(uses)]


def landings(presses: list[str]) -> list[int]:
    return [place % RING for place in accumulate(SWITCHES[name][0] for name in presses)]


class Order:
    """A solution is an order of the presses. It is right if it lands on every step once."""

    target = 0

    def __init__(self, fitness: str = "missed") -> None:
        self.fitness = fitness
        self.encoding = {"permutation": PRESSES}

    def cost(self, presses: list[str]) -> int:
        steps = landings(presses)
        if self.fitness == "dark":
            # A second landing puts a step's light out again.
            return sum(steps.count(step) % 2 == 0 for step in range(RING))
        return RING - len(set(steps))

    def feasible(self, prefix: list[str]) -> bool:
        return len(set(landings(prefix))) == len(prefix)


class Choices:
    """A solution picks any switch for each press, and a penalty counts the presses too many."""

    target = 0
    encoding = {"integers": [[0, len(SWITCHES) - 1]] * RING}

    def presses(self, choices: list[int]) -> list[str]:
        return [list(SWITCHES)[choice] for choice in choices]

    def cost(self, choices: list[int]) -> int:
        presses = self.presses(choices)
        excess = sum(max(presses.count(name) - uses, 0) for name, (_, uses) in SWITCHES.items())
        return len(presses) - len(set(landings(presses))) + excess

    def feasible(self, prefix: list[int]) -> bool:
        return self.cost(prefix) == 0

    def describe(self, choices: list[int]) -> str:
        return " ".join(self.presses(choices))
