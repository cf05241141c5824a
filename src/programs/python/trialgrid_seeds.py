"""Seeds every random generator that a trial can use without giving it a seed itself.

Those are the global generators of Python, NumPy and PyTorch, the generators that would take their
seed from the system, and the same in each task that a trial gives to a pool of processes.

trialgrid's Python worker installs one `Seeder` before it imports the user's function, and calls
`Seeder.seed` with the seed of each trial.
"""

from __future__ import annotations

import functools
import gc
import hashlib
import importlib.machinery
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

# The function that seeds each module's global generator.
GLOBAL_GENERATORS = {"random": "seed", "numpy.random": "seed", "torch": "manual_seed"}
# The code that unpickles a `Task`. A process of a pool may be a new Python, which first has to get
# this module. `SOURCE` is this file's text, which the worker's bootstrap code sets.
IN_POOL = """
import sys
if "trialgrid_seeds" not in sys.modules:
    module = sys.modules["trialgrid_seeds"] = type(sys)("trialgrid_seeds")
    module.SOURCE = source
    exec(compile(source, "<trialgrid>", "exec"), vars(module))
    module.Seeder().install()
task = sys.modules["trialgrid_seeds"].Seeder.current.seeding(function, seed)
"""


def number_from(text: str, bits: int) -> int:
    digest = hashlib.shake_128(text.encode()).digest(bits // 8 + 1)
    return int.from_bytes(digest, "little") % (1 << bits)


def seed_python(generator: Any, number: int, seed: int) -> None:
    generator.seed(number + seed)


def seed_numpy(generator: Any, first: Any, seed: int) -> None:
    """Reseeds a bit generator from `seed` and from `first`, its original `SeedSequence`."""
    sequence = type(first)([first.entropy, seed], spawn_key=first.spawn_key)
    generator.state = type(generator)(sequence).state


def seeds_itself(pool: Any) -> bool:
    """Whether the pool's initializer calls something like `seed`, which must not be overridden."""
    initializer = getattr(pool, "_initializer", None)
    called = getattr(getattr(initializer, "__code__", None), "co_names", ())
    return any("seed" in name for name in (getattr(initializer, "__name__", ""), *called))


class Seeder:
    """Patches the modules in `preparations`, so that their randomness follows the trial's seed.

    It is also an import hook, and so can patch a module that a trial is the first to import.
    """

    current: Seeder

    def __init__(self) -> None:
        self.value = 0
        self.draws = 0
        self.forks = 0
        # The seeds drawn while the function's module is imported, each with its `Random`, or with
        # None if NumPy drew it. The attribute is None outside that import.
        self.drawn_at_import: dict[int, Any] | None = None
        self.seed_functions: list[Callable[[int], object]] = []
        self.preparations: dict[str, Callable[[Any], None]] = {
            "random": self.prepare_random,
            "numpy.random": self.prepare_numpy,
            "torch": lambda module: None,
            "multiprocessing.pool": self.prepare_pool,
            "concurrent.futures.process": self.prepare_executor,
            "joblib.parallel": self.prepare_joblib,
        }

    def install(self) -> None:
        Seeder.current = self
        for name in list(self.preparations):
            if name in sys.modules:
                self.prepare(name, sys.modules[name])
        sys.meta_path.insert(0, self)

    def begin_import(self) -> None:
        self.drawn_at_import = {}

    def end_import(self) -> None:
        """Arranges for each trial to reseed the generators that were made unseeded during import.

        A module's `rng = default_rng()` would otherwise give all trials the same numbers.
        """
        drawn, self.drawn_at_import = self.drawn_at_import or {}, None
        for number, generator in drawn.items():
            if generator is not None:
                self.seed_functions.append(functools.partial(seed_python, generator, number))
        if "numpy.random" in sys.modules and None in drawn.values():
            kind = sys.modules["numpy.random"].BitGenerator
            for bits in [bits for bits in gc.get_objects() if issubclass(type(bits), kind)]:
                entropy = getattr(bits._seed_seq, "entropy", None)
                if isinstance(entropy, int) and entropy in drawn:
                    self.seed_functions.append(functools.partial(seed_numpy, bits, bits._seed_seq))

    def seed(self, value: int) -> None:
        self.value, self.draws, self.forks = value, 0, 0
        for function in self.seed_functions:
            function(value)

    def draw(self, bits: int, generator: Any = None) -> int:
        """Returns the next number of a stream that depends only on the trial's seed.

        `generator` is the `Random` that the number will seed, if there is one.
        """
        self.draws += 1
        number = number_from(f"{self.value} {self.draws}", bits)
        if self.drawn_at_import is not None:
            self.drawn_at_import[number] = generator
        return number

    def prepare(self, name: str, module: ModuleType) -> None:
        if name in GLOBAL_GENERATORS:
            self.seed_functions.append(getattr(module, GLOBAL_GENERATORS[name]))
            self.seed_functions[-1](self.value)
        self.preparations[name](module)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self.preparations:
            return None
        # A `random.py` of the user's must not hide Python's own.
        places = [os.path.dirname(os.__file__)] if name == "random" else path
        spec = importlib.machinery.PathFinder.find_spec(name, places, target)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_prepare(module: ModuleType) -> None:
            execute(module)
            if name not in GLOBAL_GENERATORS or hasattr(module, GLOBAL_GENERATORS[name]):
                self.prepare(name, module)

        spec.loader.exec_module = execute_and_prepare  # type: ignore[method-assign]
        return spec

    def prepare_random(self, random: Any) -> None:
        seed = random.Random.seed

        def seed_from_trial(generator: Any, a: Any = None, version: int = 2) -> None:
            # The names of temporary files must differ between trials that have one seed.
            caller = sys._getframe(1).f_back
            is_for_names = caller is not None and caller.f_globals.get("__name__") == "tempfile"
            if a is None and not is_for_names:
                a = self.draw(128, generator)
            elif self.drawn_at_import:
                # A seed from the user replaces the one that the generator was made with.
                drawn = self.drawn_at_import.items()
                self.drawn_at_import = {n: rng for n, rng in drawn if rng is not generator}
            seed(generator, a, version)

        random.Random.seed = seed_from_trial
        random.seed = random._inst.seed
        # Python seeds a fork from the system, and NumPy would give all forks the same numbers.
        os.register_at_fork(after_in_child=self.seed_fork, after_in_parent=self.count_fork)

    def count_fork(self) -> None:
        self.forks += 1

    def seed_fork(self) -> None:
        self.seed(number_from(f"{self.value} fork {self.forks}", 31))

    def prepare_numpy(self, random: Any) -> None:
        if hasattr(getattr(random, "bit_generator", None), "randbits"):
            random.bit_generator.randbits = self.draw

    def seeding(self, function: Any, seed: int) -> Any:
        """Wraps `function` so that it first seeds the generators, for a process of a pool."""

        def task(*arguments: Any, **keywords: Any) -> Any:
            self.seed(seed)
            return function(*arguments, **keywords)

        return task

    def task(self, pool: Any, function: Any) -> Any:
        return function if seeds_itself(pool) else Task(function, self.draw(31))

    def prepare_pool(self, pool: Any) -> None:
        apply_async, generate = pool.Pool.apply_async, pool.Pool._guarded_task_generation

        def apply_seeded(runner: Any, func: Any, *arguments: Any, **keywords: Any) -> Any:
            return apply_async(runner, self.task(runner, func), *arguments, **keywords)

        def generate_seeded(runner: Any, job: int, func: Any, items: Any) -> Iterator[Any]:
            # Another thread iterates over the tasks, so their seeds are fixed beforehand.
            first = self.draw(31)
            tasks: Iterator[Any] = generate(runner, job, func, items)
            if seeds_itself(runner):
                return tasks
            return ((a, n, Task(call, (first + n) % 2**31), *rest) for a, n, call, *rest in tasks)

        pool.Pool.apply_async, pool.Pool._guarded_task_generation = apply_seeded, generate_seeded

    def prepare_executor(self, process: Any) -> None:
        submit = process.ProcessPoolExecutor.submit

        def submit_seeded(runner: Any, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
            return submit(runner, self.task(runner, function), *arguments, **keywords)

        process.ProcessPoolExecutor.submit = submit_seeded

    def prepare_joblib(self, parallel: Any) -> None:
        call = parallel.Parallel.__call__

        @functools.wraps(call)
        def call_seeded(runner: Any, iterable: Any) -> Any:
            first = self.draw(31)
            tasks = enumerate(iterable)
            return call(runner, ((Task(f, (first + n) % 2**31), *rest) for n, (f, *rest) in tasks))

        parallel.Parallel.__call__ = call_seeded


class Task:
    """A function for a pool, with a seed.

    Once pickled to another process, it seeds the generators before it runs, so that its result does
    not depend on which process gets it. On a thread it is just the function.
    """

    def __init__(self, function: Any, seed: int) -> None:
        self.function, self.seed = function, seed

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        scope = {"source": globals()["SOURCE"], "function": self.function, "seed": self.seed}
        return eval, ("exec(setup, globals()) or task", {"setup": IN_POOL, **scope})
