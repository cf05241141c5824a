"""Hands a second, and how close evolution comes."""

from pathlib import Path
from statistics import median

from .harness import Lines, Sweep, measure, peer, rates


def hands() -> Lines:
    problem = "problem = { kind = 'blackjack', hands = 200_000_000 }"
    sweep = Sweep(f"trials = 2\n{problem}\nsolver.kind = 'strategy'")
    sweep.run()
    done, seconds = peer("blackjack", sweep.rows("trials.csv")[0]["solution"])
    flags = Path("/proc/cpuinfo").read_text().split()
    for path, flag in (("avx2", "avx2"), ("avx512", "avx512bw")):
        work = f"open-hands hands a second, {path}"
        if flag in flags:
            yield rates(work, sweep.scoring_rate(path), "a scalar loop", done / seconds)
        else:
            yield work, "not on this processor", "", ""


def casino() -> Lines:
    problem = "problem = { kind = 'blackjack', rules = 'casino', hands = 100_000_000 }"
    sweep = Sweep(f"trials = 2\n{problem}\nsolver = {{ kind = 'strategy', strategy = 'basic' }}")
    # freebj keeps its default cut card, with which it is faster than when it shuffles every hand.
    rules = "--ahc --s17 --das --db-any2 --no-surr --no-playAA --max-splits 4 -d 6"
    theirs = measure("target/peers/bin/freebj", *rules.split(), "-j", "1", "-n", "20M")
    work = "casino hands a second, 6 decks, basic strategy"
    yield rates(work, sweep.scoring_rate(), "freebj 1.1.3", 2e7 / theirs.seconds)


def regrets(rules: str, fitness: str, budget: str, seeds: int) -> list[float]:
    sweep = Sweep(f"""trials = {seeds}
        problem = {{ kind = 'blackjack', rules = '{rules}', decks = 'infinite', hands = 1 }}
        solver = {{ kind = 'ga', fitness = '{fitness}', budget = {{ {budget} }} }}""")
    sweep.run(threads=2)
    return [float(row["regret"]) for row in sweep.rows("trials.csv")]


def evolution() -> Lines:
    found = sum(
        regret < 1e-12 for regret in regrets("open-hands", "exact", "evaluations = 6e4", 100)
    )
    yield "open-hands GA, exact fitness, 60,000 evaluations", f"optimum in {found}/100", "", ""
    middle = median(regrets("open-hands", "simulated", "hands = 1e9", 20))
    yield "open-hands GA, 10^9 hands, 20 seeds", f"median regret {middle:.1e}", "", ""
    found = sum(regret < 1e-6 for regret in regrets("casino", "exact", "evaluations = 1e5", 100))
    yield "casino GA, exact fitness, 100,000 evaluations", f"within 1e-6 in {found}/100", "", ""
    middle = median(regrets("casino", "simulated", "hands = 1e9", 10))
    yield "casino GA, 10^9 hands, 10 seeds", f"median regret {middle:.1e}", "", ""


def shoes() -> Lines:
    command = "target/release/trialgrid blackjack evaluate --rules casino --hands 1"
    seconds = min(measure(*command.split()).seconds for _ in range(7))
    yield "exact optimum and ev for 6 decks, by totals and by cards", f"{seconds:.3f} s", "", ""
