"""A problem of your own: put N queens on a board so that none attacks another.

Replace the encoding and the cost with yours. The other encodings are {"permutation": [items]},
{"bits": n}, {"integers": [[low, high], ...]} and {"reals": [[low, high], ...]}.
"""


class Problem:
    # A trial is solved at this cost. Remove the line if no cost is good enough to stop at.
    target = 0

    def __init__(self, n: int) -> None:
        # A solution is the numbers 0 to n - 1 in some order: the row of each column's queen.
        self.encoding = {"permutation": n}

    def cost(self, rows: list[int]) -> int:
        """Lower is better. This counts the pairs of queens that share a diagonal."""
        return sum(abs(a - b) == i - j for i, a in enumerate(rows) for j, b in enumerate(rows[:i]))

    def feasible(self, prefix: list[int]) -> bool:
        """Whether a solution can start with these values. It is optional; backtracking uses it."""
        return self.cost(prefix) == 0
