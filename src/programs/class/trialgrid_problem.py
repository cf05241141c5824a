"""Wraps one instance of a user's problem class, and checks what its methods return.

trialgrid's solvers always minimise. So every cost here is *signed*: it is negated if the problem is
maximised. The checks before a sweep and the worker that serves its trials both use this file.
"""

from __future__ import annotations

import inspect
import io
import math
import random
import sys
from collections.abc import Callable, Mapping
from typing import Any

import trialgrid_loader as loader
from trialgrid_encodings import (
    FORMS,
    EncodingError,
    Solution,
    as_list,
    brief,
    encoding_of,
    values_in,
)

# The methods that trialgrid calls, with the arguments that each gets after `self`.
METHODS = {
    "cost": ["solution"],
    "check": ["solution"],
    "feasible": ["prefix"],
    "bound": ["prefix"],
    "start": [],
    "neighbour": ["solution"],
    "mutate": ["solution"],
    "crossover": ["first", "second"],
    "repair": ["solution"],
    "delta": ["solution", "i", "j"],
    "metrics": ["solution"],
    "describe": ["solution"],
    "draw": ["solution"],
}
# These methods also get a random generator, if they have a further argument for it.
RANDOM_METHODS = ("start", "neighbour", "mutate", "crossover", "repair")
OTHER_SPELLINGS = {"neighbour": "neighbor", "maximize": "maximise"}
CHECK_RETURNS = "return the cost or True, and to refuse the solution, False or the reason as a text"
# The most characters of a drawing, which is stored with its trial.
LONGEST_DRAWING = 500_000


class ClassError(Exception):
    """A mistake in the user's class. Its text says where and what, then `; `, then the fix."""


class Refusal(Exception):
    """The class does not accept a solution. The text follows the words "its solution"."""


def place_of(code: Any) -> str:
    """Returns the file and the line at which a method or a class is defined."""
    try:
        code = inspect.unwrap(code)
        file, line = inspect.getsourcefile(code), inspect.getsourcelines(code)[1]
    except (OSError, TypeError):
        return str(getattr(code, "__qualname__", "the class"))
    return f"{loader.shown(file or '')}, line {line}"


def accepts(method: Callable[..., Any], count: int) -> bool:
    """Whether `method` can be called with so many arguments, as far as it has a signature."""
    try:
        inspect.signature(method).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        pass
    return True


def wants_generator(method: Callable[..., Any], count: int) -> bool:
    """Whether an argument for a random generator follows the method's first `count` arguments."""
    if not accepts(method, count):
        return True
    try:
        further = list(inspect.signature(method).parameters)[count : count + 1]
    except ValueError:
        return False
    return further == ["rng"]


def agree(first: float, second: float) -> bool:
    """Whether two costs are equal but for rounding."""
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)


class Problem:
    """`maximize` is the value of that key in the experiment, which overrides the class's."""

    def __init__(self, instance: Any, maximize: bool | None) -> None:
        self.instance = instance
        # An attribute that holds data, such as `self.start = 0`, is not one of the methods.
        found = {name: self.attribute(name) for name in METHODS}
        self.methods = {name: method for name, method in found.items() if callable(method)}
        if "cost" not in self.methods and "check" not in self.methods:
            is_hidden = callable(getattr(type(instance), "cost", None))
            fix = "rename `self.cost`" if is_hidden else "add `def cost(self, solution)`"
            raise self.error("", "has no method `cost`", fix)
        self.maximize = self.stated_direction() if maximize is None else maximize
        # A solution that misses this cost is allowed whatever `feasible` says. The reason is at
        # `target_of_feasible` in assessment.rs.
        self.target_of_feasible = math.inf
        self.sign = -1.0 if self.maximize else 1.0
        declared = self.attribute("encoding")
        try:
            self.encoding: Any = None if declared is None else encoding_of(declared)
        except EncodingError as error:
            raise self.error("", f"has an `encoding` that {error}", f"write {FORMS}") from None
        self.rng = random.Random()
        self.further_arguments = {
            name: (self.rng,) if wants_generator(method, len(METHODS[name])) else ()
            for name, method in self.methods.items()
            if name in RANDOM_METHODS
        }

    def attribute(self, name: str) -> Any:
        other = getattr(self.instance, OTHER_SPELLINGS.get(name, name), None)
        return getattr(self.instance, name, other)

    def stated_direction(self) -> bool:
        """Returns whether the class says that it is maximised."""
        maximize = self.attribute("maximize")
        if maximize is None and self.attribute("minimize") is False:
            raise self.error("", "has `minimize`, which is not read", "write `maximize = True`")
        if maximize not in (None, True, False):
            raise self.error("", f"has `maximize` = {brief(maximize)}", "write True or False")
        return bool(maximize)

    def error(self, method: str, what: str, fix: str) -> ClassError:
        """Makes the error about `method`, or about the whole class if that is empty."""
        code = self.methods[method] if method else type(self.instance)
        return ClassError(f"{place_of(code)}: `{method or code.__name__}` {what}; {fix}")

    def signed(self, value: Any, method: str, solution: Solution) -> float:
        """Converts the cost that `method` has returned for `solution`."""
        try:
            number = math.nan if isinstance(value, str) else self.sign * float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        # Both NaN and an infinitely good cost fail this test.
        if number > -math.inf or (method == "bound" and not math.isnan(number)):
            return number
        worst = "-math.inf" if self.maximize else "math.inf"
        fix = f"return a number, or {worst} for a solution that is not allowed"
        fix = CHECK_RETURNS if method == "check" else fix
        raise self.error(method, f"returns {brief(value)} for {brief(solution)}", fix)

    def cost(self, solution: Solution) -> float:
        return self.signed(self.methods["cost"](solution), "cost", solution)

    def changing_cost(self, first: float, second: float, solution: Solution) -> ClassError:
        costs = f"{self.sign * first:.12g} and then {self.sign * second:.12g}"
        fix = "make it depend on the solution alone, and draw any random data in `__init__`"
        return self.error("cost", f"returns {costs} for {brief(solution)}", fix)

    def operate(self, method: str, *solutions: Solution) -> Solution:
        """Calls one of `RANDOM_METHODS` on copies. It may return its result, or change its copy."""
        copies = [solution[:] for solution in solutions]
        result = self.methods[method](*copies, *self.further_arguments[method])
        if result is None and copies:
            return copies[0]
        # Many crossovers return two children, and the first is taken.
        if method == "crossover" and self.is_pair_of_children(result):
            result = result[0]
        try:
            return result if type(result) is list else as_list(result)
        except EncodingError as error:
            raise self.error(method, f"returns a solution that {error}", "return a list") from None

    def is_pair_of_children(self, result: Any) -> bool:
        if not isinstance(result, (tuple, list)) or len(result) != 2:
            return False
        try:
            self.encoding.genes_of(result)
        except EncodingError:
            return hasattr(result[0], "__len__")
        return False

    def genes_of(self, solution: Solution, method: str) -> list[Any]:
        """Converts a solution that `method` has made, and checks that it is within the encoding."""
        try:
            genes: list[Any] = self.encoding.genes_of(solution)
        except EncodingError as error:
            what = f"gives {brief(solution)}, which {error}"
            raise self.error(method, what, "keep its result within the `encoding`") from None
        return genes

    def repaired(self, solution: Solution) -> Solution:
        return self.operate("repair", solution) if "repair" in self.methods else solution

    def has_only_repair(self) -> bool:
        """Whether nothing but `repair` shows the constraints."""
        can_refuse = "check" in self.methods or "feasible" in self.methods
        return bool(self.encoding) and "repair" in self.methods and not can_refuse

    def is_feasible(self, prefix: Solution) -> bool:
        if "feasible" not in self.methods:
            return True
        answer = self.methods["feasible"](prefix[:])
        if answer is None:
            raise self.error("feasible", f"returns None for {brief(prefix)}", "return a bool")
        return bool(answer)

    def is_wholly_feasible(self, solution: Solution) -> bool:
        """Asks about every prefix, since `feasible` may look only at the newest value."""
        if "feasible" not in self.methods or self.encoding is None:
            return True
        # The whole solution comes first, as that alone settles it for most that are not feasible.
        lengths = [len(solution), *range(1, len(solution))]
        return all(self.is_feasible(solution[:length]) for length in lengths)

    def refusal(self, solution: Solution, cost: float) -> str | None:
        """Returns why a solution of this cost is not allowed, or None if it is."""
        if cost == math.inf:
            return "has an infinite cost"
        if cost <= self.target_of_feasible and not self.is_wholly_feasible(solution):
            return "is refused by `feasible`"
        try:
            self.check(solution)
        except Refusal as refusal:
            return str(refusal)
        return None

    def check_bound(self, bound: float, prefix: Solution, cost: float, solution: Solution) -> None:
        """Raises an error if `solution`, which starts with `prefix`, beats that one's `bound`."""
        if cost < bound and not agree(cost, bound):
            what = (
                f"returns {self.sign * bound:.12g} for {brief(prefix)}, but {brief(solution)} "
                f"starts with that and costs {self.sign * cost:.12g}"
            )
            raise self.error("bound", what, "return a cost that no such solution can beat")

    def read(self, text: str) -> Any:
        """Converts a program's solution. Raises `Refusal` if it is outside the encoding."""
        if self.encoding is None:
            return values_in(text)
        try:
            return self.encoding.solution_of(self.encoding.genes_of(self.encoding.values_in(text)))
        except EncodingError as error:
            raise Refusal(str(error)) from None

    def check(self, solution: Any) -> tuple[float | None, dict[str, Any]]:
        """Returns the cost and the metrics that `check` gives, if any, or raises `Refusal`."""
        if "check" not in self.methods:
            return None, {}
        try:
            answer = self.methods["check"](solution.copy())
        except (AssertionError, ValueError) as error:
            why = str(error) or loader.traceback_of(error)
            raise Refusal(f"is refused by `check`: {why}") from None
        if answer is None and "cost" not in self.methods:
            raise self.error("check", f"returns None for {brief(solution)}", CHECK_RETURNS)
        if hasattr(answer, "dtype") and answer.dtype == bool:
            answer = bool(answer)
        if answer is False or (isinstance(answer, str) and answer):
            raise Refusal("is refused by `check`" + (f": {answer}" if answer else ""))
        metrics = dict(answer) if isinstance(answer, Mapping) else {"cost": answer}
        cost = metrics.pop("cost", None)
        has_cost = (
            cost is not None and cost is not True and not (isinstance(cost, str) and not cost)
        )
        return self.signed(cost, "check", solution) if has_cost else None, metrics

    def passes_check(self, solution: Solution) -> bool:
        try:
            self.check(solution)
        except Refusal:
            return False
        return True

    def cost_of_answer(self, solution: Any) -> float:
        """Returns the cost of a program's solution. A `check` that only accepts it gives 0."""
        return (
            self.cost(solution.copy()) if "cost" in self.methods else self.check(solution)[0] or 0
        )

    def metrics(self, solution: Any, cost: float) -> dict[str, Any]:
        """Returns the metrics from `check` and from `metrics`, or raises `Refusal`."""
        checked_cost, metrics = self.check(solution)
        if checked_cost is not None and not agree(checked_cost, cost):
            costs = f"{self.sign * checked_cost:g} where `cost` returns {self.sign * cost:g}"
            fix = "return True, or raise ValueError to refuse the solution"
            raise self.error("check", f"returns the cost {costs}", fix)
        if "metrics" in self.methods:
            further = self.methods["metrics"](solution.copy())
            if not isinstance(further, Mapping):
                fix = 'return a dict such as {"weight": 3}'
                raise self.error("metrics", f"returns {brief(further)}", fix)
            metrics.update(further)
        for name in {"cost", "status", "solution", "evaluations", "trace"}.intersection(metrics):
            method = "metrics" if "metrics" in self.methods else "check"
            raise self.error(method, f"returns `{name}`, which trialgrid fills in", "rename it")
        return {
            str(name): value
            for name, value in metrics.items()
            if not hasattr(value, "__float__") or hasattr(value, "__len__") or math.isfinite(value)
        }

    def describe(self, solution: Any) -> str | None:
        """Returns the text of the column `solution`, or None if the program's own text stays."""
        if "describe" in self.methods:
            text = self.methods["describe"](solution.copy())
            if not isinstance(text, str):
                raise self.error("describe", f"returns {brief(text)}", "return a text")
            return text
        return None if self.encoding is None else " ".join(map(str, solution))

    def draw(self, solution: Any) -> str:
        """Returns the class's drawing as SVG or as plain text."""
        drawing = self.methods["draw"](solution.copy())
        pyplot = sys.modules.get("matplotlib.pyplot")
        if drawing is None and pyplot and pyplot.get_fignums():
            drawing = pyplot.gcf()
        if hasattr(getattr(drawing, "figure", None), "savefig"):
            drawing = svg_of(drawing.figure)
        if isinstance(drawing, list) and all(isinstance(line, str) for line in drawing):
            drawing = "\n".join(drawing)
        if not isinstance(drawing, str):
            fix = "return lines of text, SVG, or a figure of Matplotlib"
            raise self.error("draw", f"returns {brief(drawing)}", fix)
        if len(drawing) > LONGEST_DRAWING:
            what = f"returns more than {LONGEST_DRAWING:,} characters"
            raise self.error("draw", what, "draw less detail")
        return drawing


def svg_of(figure: Any) -> str:
    """Saves a figure of Matplotlib without a date or random ids, so that its bytes repeat."""
    text = io.StringIO()
    with sys.modules["matplotlib"].rc_context({"svg.hashsalt": "0"}):
        figure.savefig(text, format="svg", metadata={"Date": None}, bbox_inches="tight")
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)
    return text.getvalue()
