"""TSP, QAP, SAT and colouring with default parameters, each beside its peers."""

import itertools
import math
import resource
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .harness import Lines, rates
from .instances import SEEDS, Instances, on_files, run, stem, text_of

Matrix = list[list[int]]


def timed(work: Callable[[], float]) -> tuple[float, float]:
    """The result, and the CPU seconds."""
    started = time.process_time()
    return work(), time.process_time() - started


def distances(path: Path) -> Matrix | None:
    """The peers are run on EUC_2D files only."""
    head, _, section = text_of(path).partition("NODE_COORD_SECTION")
    if "EUC_2D" not in head:
        return None
    places = np.array(section.replace("EOF", "").split(), float).reshape(-1, 3)[:, 1:]
    return list((np.linalg.norm(places[:, None] - places, axis=2) + 0.5).astype(int).tolist())


def guided_local_search(matrix: Matrix, seconds: float) -> float:
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    manager = pywrapcp.RoutingIndexManager(len(matrix), 1, 0)
    model = pywrapcp.RoutingModel(manager)
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(matrix))
    settings = pywrapcp.DefaultRoutingSearchParameters()
    settings.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
    settings.local_search_metaheuristic = (
        routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    )
    settings.time_limit.FromMilliseconds(math.ceil(1000 * seconds))
    return float(model.SolveWithParameters(settings).ObjectiveValue())


def lin_kernighan(matrix: Matrix) -> tuple[float, float]:
    import elkai

    problem = elkai.DistanceMatrix(matrix)

    def solve() -> float:
        tour = problem.solve_tsp(runs=1)
        return sum(matrix[a][b] for a, b in itertools.pairwise(tour))

    return timed(solve)


def tsp(instances: Instances) -> Lines:
    ratios = []
    for path in instances.choose(".tsp", ["pcb442", "rat783", "pr1002"]):
        best, matrix = instances.value(path), distances(path)
        annealing = run(on_files("tsp", path), "kind = 'annealing'", 10**7)
        seconds = 10 * annealing.seconds
        peer = (
            f"OR-Tools: {guided_local_search(matrix, seconds) / best - 1:.2%} in {seconds:.1f} s"
            if matrix
            else ""
        )
        ours = f"{annealing.gap(best):.2%} in {annealing.seconds:.2f} s"
        yield f"TSP annealing, {stem(path)}, 10^7 moves", ours, peer, ""

        ga = run(on_files("tsp", path), "kind = 'ga'", 10**9)
        ours, peer, ratio = f"{ga.costs.count(best)}/{SEEDS} optimal, {ga.seconds:.2f} s", "", ""
        if matrix:
            length, seconds = lin_kernighan(matrix)
            ratios.append(seconds / ga.seconds)
            peer, ratio = f"elkai: {length / best - 1:.2%} in {seconds:.1f} s", f"{ratios[-1]:.1f}"
        yield f"TSP GA, {stem(path)}, to its own end", ours, peer, ratio
    if ratios:
        yield (
            "TSP GA against elkai, geometric mean",
            "",
            "",
            f"{statistics.geometric_mean(ratios):.1f}",
        )


def scipy_assignment(path: Path, seconds: float) -> float:
    """The best of as many random starts as begin within `seconds`, averaged over the seeds."""
    from scipy.optimize import quadratic_assignment

    size, *entries = text_of(path).split()
    flows, lengths = np.array(entries, float).reshape(2, int(size), int(size))
    results = []
    for seed in range(SEEDS):
        options = {"P0": "randomized", "rng": np.random.default_rng(seed)}
        deadline, best = time.process_time() + seconds, math.inf
        while time.process_time() < deadline:
            best = min(best, quadratic_assignment(flows, lengths, options=options).fun)
        results.append(best)
    return statistics.mean(results)


def qap(instances: Instances) -> Lines:
    for path in instances.choose(".dat", ["nug30", "sko100a", "tai50b", "tai50a", "tai100a"]):
        power = 8 if stem(path) in ("tai50a", "tai100a") else 7
        best, problem = instances.value(path), on_files("qap", path)
        results = {
            kind: run(problem, f"kind = '{kind}'", 10**power)
            for kind in ["annealing", "tabu", "ga"]
        }
        kind, measured = min(results.items(), key=lambda result: sum(result[1].costs))
        hits = f"{measured.costs.count(best)}/{SEEDS} best known"
        ours = f"{kind}: {measured.gap(best):.2%} in {measured.seconds:.2f} s, {hits}"
        peer = f"SciPy: {scipy_assignment(path, measured.seconds) / best - 1:.2%} in that time"
        yield f"QAP, {stem(path)}, 10^{power} deltas", ours, peer, ""


def sat_solver(program: str, path: Path) -> tuple[bool, float]:
    """Whether the formula is satisfiable, and the CPU seconds."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    formula, before = text_of(path).partition("\n%")[0] + "\n", used()
    code = subprocess.run([program], input=formula, text=True, capture_output=True).returncode
    assert code in (10, 20), f"{program} has failed on {path}"
    return code == 10, used() - before


def sat(instances: Instances) -> Lines:
    paths = {*instances.choose(".cnf", "uf250-"), *instances.choose(".cnf", "uuf250-")}
    cadical = {path: sat_solver("cadical", path) for path in sorted(paths)}
    satisfiable = [path for path, (answer, _) in cadical.items() if answer]
    if satisfiable:
        peer = statistics.mean(cadical[path][1] for path in satisfiable)
        for kind in ["annealing", "tabu"]:
            measured = run(on_files("sat", *satisfiable), f"kind = '{kind}'", 10**7)
            solved = measured.statuses.count("solved") / len(measured.statuses)
            ours = f"{solved:.1%} solved, {measured.seconds:.4f} s"
            work = f"SAT {kind}, {len(satisfiable)} satisfiable files, 10^7 flips"
            yield work, ours, f"CaDiCaL: {peer:.2f} s", f"{peer / measured.seconds:.0f}"
    for path in sorted(paths.difference(satisfiable)):
        measured = run(on_files("sat", path), "kind = 'backtracking'", 10**7)
        peers = [cadical[path][1], sat_solver("minisat", path)[1]]
        ours = f"{measured.statuses.count('unsolvable')}/{SEEDS} proved, {measured.seconds:.2f} s"
        named = f"CaDiCaL: {peers[0]:.1f} s, MiniSat: {peers[1]:.1f} s"
        yield f"SAT backtracking, {stem(path)}", ours, named, f"{min(peers) / measured.seconds:.0f}"


def gcol_rate(path: Path, colours: int) -> float:
    """The iterations a second of its TabuCol, with too few colours for it to end early."""
    import gcol
    import networkx

    edges = [line.split()[1:] for line in text_of(path).splitlines() if line.startswith("e")]
    graph = networkx.Graph([edge for edge in edges if edge[0] != edge[1]])
    iterations = 5_000
    started = time.process_time()
    colouring = gcol.min_cost_k_coloring(graph, colours, weights_at="edges", it_limit=iterations)
    seconds = time.process_time() - started
    is_whole_run = any(colouring[a] == colouring[b] for a, b in graph.edges)
    return iterations / seconds if is_whole_run else math.nan


def colouring(instances: Instances) -> Lines:
    tabu_colours = {"DSJC125.5": 17, "DSJC250.5": 29, "le450_25c": 26}
    for path in instances.choose(".col", list(tabu_colours)):
        if math.isnan(instances.value(path)):
            continue
        best = int(instances.value(path))
        cases = [("tabu", tabu_colours.get(stem(path), best), 3), ("ga", best, 5)]
        for kind, colours, millions in cases:
            problem = f"{on_files('colouring', path)}\ncolours = {colours}"
            measured = run(problem, f"kind = '{kind}'", millions * 10**6)
            work = f"colouring {kind}, {stem(path)} with {colours}, {millions} million iterations"
            yield (
                work,
                f"{measured.statuses.count('solved')}/{SEEDS} solved, {measured.seconds:.2f} s",
                "",
                "",
            )
        fewer = max(best - 1, 2)
        measured = run(f"{on_files('colouring', path)}\ncolours = {fewer}", "kind = 'tabu'", 10**5)
        work = f"tabu iterations a second, {stem(path)} with {fewer}"
        yield rates(work, measured.rate, "gcol", gcol_rate(path, fewer))
