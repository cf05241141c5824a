"""The knapsack problem. A solution has a 1 for each item that is packed."""

import random


class Knapsack:
    maximize = True

    def __init__(self, items: int, seed: int) -> None:
        rng = random.Random(seed)
        weights = [rng.randint(1, 100) for _ in range(items)]
        pairs = [(weight + rng.randint(0, 50), weight) for weight in weights]
        # The most value for its weight comes first, which `bound` relies on.
        self.items = sorted(pairs, key=lambda pair: -pair[0] / pair[1])
        self.capacity = sum(weights) // 2
        self.encoding = {"bits": items}

    def totals(self, packed: list[int]) -> tuple[int, int]:
        chosen = [self.items[place] for place, bit in enumerate(packed) if bit]
        return sum(value for value, _ in chosen), sum(weight for _, weight in chosen)

    def cost(self, packed: list[int]) -> int:
        """The value. An overfull knapsack is worse than any other, and the more so the fuller."""
        value, weight = self.totals(packed)
        return value if weight <= self.capacity else self.capacity - weight

    def feasible(self, prefix: list[int]) -> bool:
        return self.totals(prefix)[1] <= self.capacity

    def bound(self, prefix: list[int]) -> float:
        """The value if the room that is left could be filled with parts of items."""
        value, weight = map(float, self.totals(prefix))
        for next_value, next_weight in self.items[len(prefix) :]:
            share = min(1, (self.capacity - weight) / next_weight)
            value, weight = value + share * next_value, weight + share * next_weight
        return value

    def metrics(self, packed: list[int]) -> dict[str, int]:
        return {"unused_capacity": self.capacity - self.totals(packed)[1]}
