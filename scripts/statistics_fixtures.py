"""Writes tests/fixtures/statistics.json, the reference values for `src/stats`.

Needs scipy, statsmodels, lifelines, scikit-posthocs and rliable. Each case is a pair: the
arguments, each a list of numbers, and the expected results. Numbers that JSON lacks are written as
strings.
"""

import json
import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scikit_posthocs
from lifelines import KaplanMeierFitter, NelsonAalenFitter
from lifelines.statistics import logrank_test
from lifelines.utils import restricted_mean_survival_time
from numpy.typing import NDArray
from rliable import metrics as rliable
from scipy import integrate, optimize, special, stats
from statsmodels.formula.api import ols
from statsmodels.regression.linear_model import OLS, RegressionResults
from statsmodels.stats import proportion
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.nonparametric import rank_compare_2indep

TARGET = Path(__file__).resolve().parent.parent / "tests/fixtures/statistics.json"
ALPHAS = [0.05, 0.01, 0.2, 1e-6]
RNG = np.random.default_rng(1)
CASES: dict[str, list[object]] = defaultdict(list)


def encoded(values: Iterable[Any]) -> list[float | str]:
    numbers = [float(value) for value in values]
    whole = [int(x) if x.is_integer() and abs(x) < 1e15 else x for x in numbers]
    return [x if math.isfinite(x) else str(x) for x in whole]


def add(name: str, arguments: list[Iterable[Any]], results: Iterable[Any]) -> None:
    CASES[name].append([[encoded(argument) for argument in arguments], encoded(results)])


def sample(size: int, kind: int, shift: float = 0.0) -> list[float]:
    """`kind` picks the sample: continuous, heavily tied, mostly zeros, skewed or all equal."""
    values = [
        RNG.normal(shift, 1, size).round(3),
        RNG.integers(-2, 3, size) + round(shift),
        (RNG.random(size) < 0.15) * RNG.integers(1, 4, size),
        RNG.lognormal(shift, 1.5, size).round(2),
        np.full(size, 0.5 + round(shift)),
    ][kind]
    return [float(value) for value in values]


def clamped(bounds: Iterable[float]) -> list[float]:
    return [min(1.0, max(-1.0, bound)) for bound in bounds]


def range_tail(width: float, count: int) -> float:
    """Uses adaptive quadrature, since SciPy's studentized range loses the far tail."""

    def integrand(z: float) -> float:
        below, far = special.ndtr(z), special.ndtr(z - width)
        some = sum(below**j * (below - far) ** (count - 2 - j) for j in range(count - 1))
        return float(count * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) * far * some)

    return float(integrate.quad(integrand, -12, width + 12, epsabs=0, epsrel=1e-12, limit=200)[0])


def distributions() -> None:
    for z in [-8, -1, 0, 1e-9, 0.5, 1.96, 5, 10, 20, 37]:
        add("normal_tail", [[z]], [stats.norm.sf(z)])
    for df in [1, 1.5, 2, 5, 19.3, 200, 1999, 2001, 5000, 1e5, 1e7, math.inf]:
        for t in [0, 1e-6, 0.5, 0.999, 1, 1.75, 4, 12, 35]:
            add("t_tail", [[t, df]], [stats.t.sf(t, df)])
        for alpha in [0.9, 0.05, 1e-4, 1e-10]:
            add("t_critical", [[alpha, df]], [stats.t.isf(alpha / 2, df)])
    for df, times in product([1, 2, 9, 99, 999], [0, 1e-6, 0.5, 1, 1.2, 3, 12]):
        add("chi_squared_tail", [[df * times, df]], [stats.chi2.sf(df * times, df)])
    for count, width in product([2, 3, 10, 100, 1000], [0, 0.5, 3, 5, 8, 20]):
        tail = stats.studentized_range.sf(width, count, np.inf)
        add("range_tail", [[width, count]], [tail if tail > 1e-3 else range_tail(width, count)])


def bonett_price(only_a: int, only_b: int, pairs: int, alpha: float) -> list[float]:
    """The Wald interval after one more discordant pair of each kind."""
    padded = np.array([1] * (only_a + 1) + [-1] * (only_b + 1) + [0] * (pairs - only_a - only_b))
    return clamped(stats.norm.interval(1 - alpha, padded.mean(), stats.sem(padded, ddof=0)))


def proportions() -> None:
    tables = [(0, 1, 1, 1), (0, 15, 0, 15), (15, 15, 15, 15), (0, 400, 400, 400), (5, 10, 5, 10)]
    tables.append((50_000, 100_000, 50_900, 100_000))
    for _ in range(54):
        m, n = (int(size) for size in RNG.choice([1, 2, 7, 30, 200, 1000], 2))
        tables.append((int(RNG.integers(m + 1)), m, int(RNG.integers(n + 1)), n))
    for index, (a, m, b, n) in enumerate(tables):
        alpha = ALPHAS[index % 4]
        add("wilson", [[a, m, alpha]], proportion.proportion_confint(a, m, alpha, "wilson"))
        add("fisher", [[a, m, b, n]], [stats.fisher_exact([[a, m - a], [b, n - b]]).pvalue])
        bounds = proportion.confint_proportions_2indep(a, m, b, n, "newcomb", alpha=alpha)
        add("difference", [[a, m, b, n, alpha]], bounds)
        add("fair_coin", [[a, b]], [mcnemar([[0, a], [b, 0]], exact=True).pvalue])
        add("paired_difference", [[a, b, m + n, alpha]], bonett_price(a, b, m + n, alpha))
    for count, repeats, shape in product([2, 5, 20], [3, 200], [0.2, 1, 50]):
        rates = RNG.binomial(repeats, RNG.beta(shape, shape, count)) / repeats
        rate = rates.mean()
        unseen = (rate**2 + (1 - rate) ** 2) / (4 * count * (count - 1))
        size = np.clip(rate * (1 - rate) / (stats.sem(rates) ** 2 + unseen), count, count * repeats)
        level = 2 * stats.norm.sf(stats.t.isf(0.025, count - 1))
        bounds = proportion.proportion_confint(rate * size, size, level, "wilson")
        add("clustered", [rates, [count * repeats]], bounds)


def doubled_tail(ways: Counter[int], observed: int) -> float:
    below = sum(count for total, count in ways.items() if total <= observed)
    above = sum(count for total, count in ways.items() if total >= observed)
    return min(1.0, 2 * min(below, above) / ways.total())


def signed_rank_p(values: list[float]) -> float:
    """SciPy's p-value, or an exact count where SciPy's exact test does not allow for ties."""
    kept = np.array([value for value in values if value != 0])
    if len(kept) > 50:
        return float(stats.wilcoxon(kept, method="asymptotic").pvalue)
    if len(kept) and len(set(abs(kept))) == len(kept):
        return float(stats.wilcoxon(kept, method="exact").pvalue)
    ranks = (2 * stats.rankdata(abs(kept))).astype(int)
    ways = Counter({0: 1})
    for rank in ranks:
        ways += Counter({total + rank: count for total, count in ways.items()})
    return doubled_tail(ways, ranks[kept > 0].sum())


def mann_whitney_p(a: list[float], b: list[float]) -> float:
    pooled = a + b
    if len(set(pooled)) == 1:
        return 1.0
    if len(pooled) > 40 or len(set(pooled)) == len(pooled):
        method = "asymptotic" if len(pooled) > 40 else "exact"
        return float(stats.mannwhitneyu(a, b, method=method).pvalue)
    ranks = (2 * stats.rankdata(pooled)).astype(int).tolist()
    ways = Counter({(0, 0): 1})
    for rank in ranks:
        ways += Counter({(k + 1, s + rank): n for (k, s), n in ways.items() if k < len(a)})
    sums = Counter({s: n for (k, s), n in ways.items() if k == len(a)})
    return doubled_tail(sums, sum(ranks[: len(a)]))


def permutations() -> None:
    for size, chosen, kind in product([7, 12], [1, 3, 6], [0, 1, 3]):
        scores = sample(size, kind)
        sums = [sum(choice) for choice in combinations(scores, chosen)]
        add("permutation", [scores, [chosen]], [np.var(sums), stats.skew(sums)])


def guarded(p: float, scores: NDArray[np.float64], m: int) -> float:
    """The largest of `p` and of three permutation tails of the first `m` scores' sum."""
    centred, size = scores - scores.mean(), len(scores)
    if not centred.any():
        return 1.0
    z = centred[:m].sum() / math.sqrt(m * (size - m) / (size - 1) * centred.var())
    skew = stats.skew(centred) * (size - 2 * m) / (size - 2) * np.sign(z)
    skew *= math.sqrt((size - 1) / (m * (size - m)))
    ways = math.prod(math.comb(sum(scores == s), sum(scores[:m] == s)) for s in set(scores))
    tails = [p / 2, stats.norm.sf(abs(z)), ways / math.comb(size, m)]
    if skew > 1e-6:
        shape = 4 / skew**2
        root = np.cbrt(1 + abs(z) / math.sqrt(shape))
        tails.append(stats.norm.sf(root, 1 - 1 / (9 * shape), math.sqrt(1 / (9 * shape))))
    return float(min(1, 2 * max(tails)))


def one_sample() -> None:
    for index, (size, kind) in enumerate(product([1, 2, 3, 8, 25, 50, 51, 150], range(5))):
        alpha, a = ALPHAS[index % 4], sample(size, kind, [0, 0.6, 3][index % 3])
        add("quantile", [a], np.quantile(a, [0, 0.025, 0.25, 0.5, 0.9, 1]))
        add("midranks", [a], stats.rankdata(a))
        add("signed_rank", [a], [signed_rank_p(a)])
        above, below = sum(x > 0 for x in a), sum(x < 0 for x in a)
        bounds = bonett_price(above, below, size, alpha)
        add("paired_dominance", [a, [alpha]], [np.sign(a).mean(), *bounds])
        test, spread = stats.ttest_1samp(a, 0), np.std(a, ddof=1)
        p = np.nan_to_num(test.pvalue, nan=1)
        bounds = [a[0], a[0]] if spread == 0 else test.confidence_interval(1 - alpha)
        add("mean", [a, [alpha]], [np.mean(a), spread, p, *bounds])
        if spread > 0:
            t = stats.t.isf(alpha / 2, size - 1)
            shift = stats.skew(a) / math.sqrt(size) * (2 * stats.norm.isf(alpha / 2) ** 2 + 1) / 6
            widths = np.array([min(shift, 0) - t, max(shift, 0) + t])
            add("skewed_interval", [a, [alpha]], np.mean(a) + widths * stats.sem(a))
            d = np.mean(a) / spread
            error = math.sqrt(1 / size + d * d / (2 * (size - 1)))
            add("standardised", [a, [alpha]], [d, *stats.t.interval(1 - alpha, size - 1, d, error)])
        p = (RNG.random(min(size, 25)) ** 8).round([9, 2][index % 2])
        padded = [*p, *[1.0] * (index % 3 * 10)]
        add("holm", [p, [len(padded)]], multipletests(padded, method="holm")[1][: len(p)])


def two_samples() -> None:
    sizes = [(1, 1), (1, 9), (2, 2), (5, 7), (20, 20), (20, 21), (3, 60), (90, 120)]
    for index, ((m, n), kind) in enumerate(product(sizes, range(5))):
        alpha = ALPHAS[index % 4]
        a, b = sample(m, kind, [0, 0.8, 3][index % 3]), sample(n, kind)
        add("mann_whitney", [a, b], [mann_whitney_p(a, b)])
        if m + n > 40:
            p = guarded(mann_whitney_p(a, b), stats.rankdata(a + b), m)
            add("guarded_mann_whitney", [a, b], [p])
        if m == 1 or np.var(a) + np.var(b) == 0:
            continue
        test = stats.ttest_ind(a, b, equal_var=False)
        add("welch", [a, b, [alpha]], [test.pvalue, *test.confidence_interval(1 - alpha)])
        ranks = rank_compare_2indep(np.array(a), np.array(b), use_t=True)
        bounds = clamped(2 * bound - 1 for bound in ranks.conf_int(alpha=alpha))
        if ranks.var > 0:
            add("dominance", [a, b, [alpha]], [2 * ranks.prob1 - 1, *bounds])


def runs(size: int, scale: float, kind: int) -> tuple[Any, Any]:
    """`kind` picks the runs: with a common budget, random censoring, none, or many ties."""
    needed = np.ceil(RNG.exponential(scale, size) / [1, 1, 1, 40][kind])
    limit: Any = [150, np.ceil(RNG.exponential(200, size)), np.inf, 4][kind]
    return np.minimum(needed, limit), needed <= limit


def survival() -> None:
    for index, (size, kind) in enumerate(product([1, 2, 5, 12, 40, 120], range(4))):
        (a, solved_a), (b, solved_b) = (
            runs(size, [100, 8][index % 3 // 2], kind),
            runs(30, 99, kind),
        )
        fit = KaplanMeierFitter().fit(a, solved_a)
        times = sorted(set(a[solved_a]))
        add("kaplan_meier", [a, solved_a], [x for t in times for x in (t, fit.predict(t))])
        for cap in [float(np.median(a)), float(a.max())]:
            area = restricted_mean_survival_time(fit, t=cap)
            # lifelines gives the variance of the capped effort, not that of the estimate.
            terms = [
                (area - restricted_mean_survival_time(fit, t=t)) ** 2 * d / (n * (n - d))
                for t in times
                if t < cap and (d := sum(solved_a & (a == t))) < (n := sum(a >= t))
            ]
            error = math.sqrt(sum(terms) * size / (size - 1)) if size > 1 else math.nan
            add("restricted_mean", [a, solved_a, [cap]], [area, error])
        cap = [math.inf, float(np.median(b))][index % 5 // 3]
        p = logrank_test(a, b, solved_a & (a <= cap), solved_b & (b <= cap)).p_value
        add("log_rank", [a, solved_a, b, solved_b, [cap]], [p])
        efforts = np.concatenate([a, b])
        events = np.concatenate([solved_a, solved_b]) & (efforts <= cap)
        hazard = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(efforts, events)
        scores = hazard.cumulative_hazard_at_times(efforts).to_numpy() - events
        add("guarded_log_rank", [a, solved_a, b, solved_b, [cap]], [guarded(p, scores, size)])
        add("ert", [a, solved_a], [a.sum() / solved_a.sum()])


def friedman() -> None:
    for problems, solvers, kind in product([2, 6, 25], [3, 4, 8], range(4)):
        blocks = np.array([sample(problems, kind, 0.25 * solver) for solver in range(solvers)]).T
        p = np.nan_to_num(stats.friedmanchisquare(*blocks.T).pvalue, nan=1)
        pair = scikit_posthocs.posthoc_nemenyi_friedman(blocks).iloc[0, 1]
        error = math.sqrt(solvers * (solvers + 1) / (12 * problems))
        critical = stats.studentized_range.isf(0.05, solvers, np.inf) * error
        add("friedman", list(blocks), [p, pair, critical, *stats.rankdata(blocks, axis=1).mean(0)])


def brunner_munzel() -> None:
    for (m, n), kind in product([(10, 10), (12, 22), (30, 25), (90, 120)], range(5)):
        a, b = sample(m, kind, 0.4), sample(n, kind)
        add("brunner_munzel", [a, b], [np.nan_to_num(stats.brunnermunzel(a, b).pvalue, nan=1)])
    for size, kind in product([4, 9, 14], range(5)):
        a, b = sample(size, kind, 0.8), sample(size, kind)
        first, second = stats.rankdata(a + b).reshape(2, size)
        # Munzel's (1999) statistic, from the ranks among both samples and within each.
        error = stats.sem((first - stats.rankdata(a) - second + stats.rankdata(b)) / size)
        chance = stats.mannwhitneyu(a, b).statistic / size**2
        by_t = 2 * stats.t.sf(abs(chance - 0.5) / error, size - 1)
        by_flips = stats.permutation_test(
            (first - second,), np.sum, permutation_type="samples", n_resamples=np.inf
        ).pvalue
        if error > 0:
            add("paired_brunner_munzel", [a, b], [max(by_t, by_flips)])


def crossed() -> None:
    """The quasi-F test, from the mean squares of a two-way analysis of variance."""
    for instances, seeds, luck in product([4, 20], [2, 3, 8], [1.5, 4.0]):
        values = RNG.normal(0.5, 1, (instances, seeds)) + np.linspace(-luck, luck, seeds)
        rows = [(i, s, values[i, s]) for i, s in product(range(instances), range(seeds))]
        fit = ols("value ~ C(i) + C(s)", pd.DataFrame(rows, columns=["i", "s", "value"])).fit()
        of_instances, of_seeds, residual = anova_lm(fit)["mean_sq"]
        total = of_instances + of_seeds - residual
        df = max(1, total**2 / (of_instances**2 / (instances - 1) + of_seeds**2 / (seeds - 1)))
        p = 2 * stats.t.sf(abs(values.mean()) / math.sqrt(total / values.size), df)
        add("crossed", list(values), [stats.ttest_1samp(values.mean(axis=0), 0).pvalue, p])


def fieller_bounds(a: NDArray[np.float64], b: NDArray[np.float64]) -> list[float]:
    """The ratios that a t-test of `a - ratio * b` only just accepts."""

    def excess(ratio: float) -> float:
        return float(stats.ttest_1samp(a - ratio * b, 0).pvalue) - 0.05

    seen = a.mean() / b.mean()
    return [optimize.brentq(excess, seen, seen + far, xtol=1e-14) for far in (-50, 50)]


def ratios() -> None:
    for size, level, shared in product([5, 30], [3, 10, 40], [0, 1]):
        common = shared * RNG.normal(0, 1, size)
        a, b = RNG.normal(level, 1, size) + common, RNG.normal(10, 1, size) + common
        add("ratio_interval", [a, b], fieller_bounds(a, b))


def of_rliable() -> None:
    """The arguments are the scores of one solver on each task, and then those of the other."""
    for tasks, (m, n), kind in product([1, 6], [(3, 3), (5, 10)], range(4)):
        a = [sample(m, kind, 0.5) for _ in range(tasks)]
        b = [sample(n, kind) for _ in range(tasks)]
        x, y = np.array(a).T, np.array(b).T
        expected = [rliable.aggregate_iqm(x), rliable.probability_of_improvement(x, y)]
        add("rliable", [*a, *b], expected)


def growth() -> None:
    """The arguments are sizes and values. The results are, for a power law and then for an
    exponential: the parameter with its interval, the fitted value at size 50 with its interval, and
    the p-value of the other model's term."""
    rng = np.random.default_rng(2)
    for count, repeats, noise, is_power in product([4, 9], [1, 6], [0.05, 0.6], [True, False]):
        sizes = np.repeat(np.geomspace(10, 200, count).round(), repeats)
        trend = 1.7 * np.log(sizes) if is_power else 0.04 * sizes
        values = np.exp(trend + rng.normal(0, noise * np.sqrt(sizes / 50))).round(4)
        results: list[float] = []
        for term, other in [(np.log, np.positive), (np.positive, np.log)]:
            design = np.column_stack([np.ones_like(sizes), term(sizes), other(sizes)])
            fit, joint = OLS(np.log(values), design[:, :2]).fit(), OLS(np.log(values), design).fit()
            slope = with_wider_interval(fit, [0, 1])
            results += [*(slope if term is np.log else np.exp(slope))]
            results += [*np.exp(with_wider_interval(fit, [1, term(50)]))]
            error = max(joint.bse[2], joint.HC3_se[2])
            results.append(2 * stats.t.sf(abs(joint.params[2]) / error, joint.df_resid))
        add("growth", [sizes, values], results)


def with_wider_interval(fit: RegressionResults, contrast: list[float]) -> NDArray[np.float64]:
    """A sum of a regression's coefficients, with the classical or the HC3 interval."""
    tests = [fit.t_test(contrast), fit.get_robustcov_results("HC3", use_t=True).t_test(contrast)]
    wider = max(tests, key=lambda test: test.sd.item())
    return np.array([wider.effect.item(), *wider.conf_int(0.05)[0]])


def main() -> None:
    # Degenerate samples are there on purpose.
    warnings.simplefilter("ignore")
    for group in (distributions, proportions, one_sample, two_samples, survival, friedman):
        group()
    for group in (permutations, brunner_munzel, crossed, ratios, of_rliable, growth):
        group()
    sections = [
        f'"{name}":[\n' + ",\n".join(json.dumps(c, separators=(",", ":")) for c in cases) + "]"
        for name, cases in CASES.items()
    ]
    TARGET.parent.mkdir(parents=True, exist_ok=True)
    TARGET.write_text("{" + ",\n".join(sections) + "}\n")
    print(f"{sum(map(len, CASES.values()))} cases of {len(CASES)} statistics")


if __name__ == "__main__":
    main()
