"""N-queens. A solution gives the row of the queen in each column, so no two share a row."""


class Queens:
    target = 0

    def __init__(self, n: int) -> None:
        self.encoding = {"permutation": n}

    def cost(self, rows: list[int]) -> int:
        """Counts the pairs of queens that share a diagonal."""
        return sum(abs(a - b) == i - j for i, a in enumerate(rows) for j, b in enumerate(rows[:i]))

    def feasible(self, prefix: list[int]) -> bool:
        """Whether the newest queen is safe. Backtracking has already asked about the others."""
        *earlier, newest = prefix
        return all(abs(newest - row) != len(earlier) - column for column, row in enumerate(earlier))

    def draw(self, rows: list[int]) -> str:
        return "\n".join(
            " ".join("Q" if queen == row else "." for queen in rows) for row in range(len(rows))
        )
