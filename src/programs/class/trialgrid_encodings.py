"""The encodings that a user's problem class can declare: permutations, bits, integers and reals.

The class works on *solutions*, which are lists of its own values. trialgrid's solvers work on
*genes*, which are numbers: the values themselves, or for a permutation the index of each item among
the different items. This file converts between the two, checks that a solution is within its
encoding, and applies the moves that the solvers draw. encoding.rs and moves.rs are the other side.
"""

from __future__ import annotations

import json
import math
import numbers
import re
from collections import Counter
from collections.abc import Callable, Mapping
from random import Random
from typing import Any, Optional

Solution = list[Any]
# Takes a solution, a place, and a second place or a number. Returns a changed copy, or None if the
# move would change nothing.
Move = Callable[[Solution, int, Any], Optional[Solution]]

# The most values in a solution.
LONGEST = 1_000_000
# Genes travel as floats, which hold the whole numbers up to this one exactly.
LARGEST_INTEGER = 2**52
FORMS = (
    '{"permutation": n}, {"permutation": [items]}, {"bits": n}, '
    '{"integers": [[low, high], ...]} or {"reals": [[low, high], ...]}'
)


class EncodingError(Exception):
    """An encoding is declared wrongly, or a solution is outside it. The text says how."""


def brief(value: object) -> str:
    """Returns the start of `value` as Python writes it, for a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def as_list(value: Any) -> list[Any]:
    """Converts a list, a tuple, a range, a text or an array to a list."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, (Mapping, set, frozenset)) or not hasattr(value, "__iter__"):
        raise EncodingError(f"is {brief(value)}, and not a list")
    return list(value)


def number_or_word(word: str) -> Any:
    for convert in (int, float):
        try:
            number = convert(word)
        except ValueError:
            continue
        return number if math.isfinite(number) and "_" not in word else word
    return word


def values_in(text: str) -> Any:
    """Reads a program's solution: JSON, or else words with spaces or commas between them."""
    if text.lstrip().startswith(("[", "{")):
        try:
            return json.loads(text)
        except ValueError:
            pass
    return [number_or_word(word) for word in text.strip().strip("[]()").replace(",", " ").split()]


def swap(solution: Solution, first: int, second: int) -> Solution | None:
    if solution[first] == solution[second]:
        return None
    changed = solution[:]
    changed[first], changed[second] = changed[second], changed[first]
    return changed


def insert(solution: Solution, source: int, destination: int) -> Solution | None:
    changed = solution[:]
    changed.insert(destination, changed.pop(source))
    return None if changed == solution else changed


def reverse(solution: Solution, first: int, last: int) -> Solution | None:
    changed = solution[:]
    changed[first : last + 1] = solution[first : last + 1][::-1]
    return None if changed == solution else changed


def reset(solution: Solution, place: int, value: Any) -> Solution | None:
    if solution[place] == value:
        return None
    changed = solution[:]
    changed[place] = value
    return changed


def flip(solution: Solution, place: int, _: Any) -> Solution | None:
    return reset(solution, place, 1 - solution[place])


class Permutation:
    """Some order of `items`, which may repeat."""

    kind, gene_type = "permutation", "q"

    def __init__(self, declared: Any) -> None:
        self.items = list(range(length_in(declared))) if is_whole(declared) else as_list(declared)
        self.length = length_in(len(self.items))
        try:
            self.counts = Counter(self.items)
        except TypeError:
            raise EncodingError("has items that are lists or dicts, and not tuples") from None
        are_indices = all(type(item) is int for item in self.counts) and (
            set(self.counts) == set(range(len(self.counts)))
        )
        self.distinct = sorted(self.counts) if are_indices else list(self.counts)
        self.gene_of = {item: gene for gene, item in enumerate(self.distinct)}
        self.genes_are_values = are_indices

    def facts(self) -> Any:
        return [self.counts[item] for item in self.distinct]

    def random(self, rng: Random) -> Solution:
        return rng.sample(self.items, self.length)

    def next_values(self, prefix: Solution, most: int, rng: Random) -> Solution:
        """Returns the values that can follow `prefix`, or a sample of `most`, in random order."""
        unused = list(self.counts - Counter(prefix))
        return rng.sample(unused, min(most, len(unused)))

    def solution_of(self, genes: list[Any]) -> Solution:
        return genes if self.genes_are_values else list(map(self.distinct.__getitem__, genes))

    def genes_of(self, solution: Any) -> list[Any]:
        values = of_length(solution, self.length)
        try:
            counts = Counter(values)
        except TypeError:
            raise EncodingError("holds lists, and not the items of the permutation") from None
        for item, count in counts.items():
            if item not in self.counts:
                raise EncodingError(f"has {brief(item)}, which is not an item of the permutation")
            if count > self.counts[item]:
                wanted = self.counts[item]
                raise EncodingError(f"has {count} of the item {brief(item)}, and not {wanted}")
        return list(map(self.gene_of.__getitem__, values))

    def values_in(self, text: str) -> Any:
        if text.lstrip().startswith("["):
            return [tuple(item) if isinstance(item, list) else item for item in values_in(text)]
        # An item's name may hold spaces, so the longest name that fits is taken.
        items = {str(item): item for item in self.distinct}
        spaced = sorted((name for name in items if re.search(r"[\s,]", name)), key=len)[::-1]
        pattern = "".join(rf"{re.escape(name)}(?![^\s,])|" for name in spaced) + r"[^\s,]+"
        words = re.findall(pattern, text)
        return [items[word] if word in items else number_or_word(word) for word in words]

    def step(self, solution: Solution, place: int, distance: Any) -> Solution | None:
        raise NotImplementedError("trialgrid draws no steps for a permutation")


class Numbers:
    """A number from its own closed interval in each place: `bits`, `integers` or `reals`."""

    def __init__(self, kind: str, declared: Any) -> None:
        self.kind, self.gene_type = kind, "d" if kind == "reals" else "q"
        if kind == "bits":
            self.bounds: list[Any] = [(0, 1)] * length_in(declared)
        else:
            self.bounds = [self.interval(pair) for pair in as_list(declared)]
        self.length = length_in(len(self.bounds))

    def interval(self, pair: Any) -> tuple[Any, Any]:
        ends = as_list(pair) if hasattr(pair, "__len__") else []
        if len(ends) != 2 or not all(isinstance(end, numbers.Real) for end in ends):
            raise EncodingError(f"has {brief(pair)} where a pair [low, high] belongs")
        if not all(abs(end) < 1e300 for end in ends) or ends[0] > ends[1]:
            raise EncodingError(f"has {brief(pair)}, which is no finite interval from low to high")
        if self.kind == "reals":
            return float(ends[0]), float(ends[1])
        if not all(end == int(end) and abs(end) <= LARGEST_INTEGER for end in ends):
            raise EncodingError(f"has {brief(pair)}, whose ends are not whole numbers up to 2**52")
        return int(ends[0]), int(ends[1])

    def facts(self) -> Any:
        return self.length if self.kind == "bits" else self.bounds

    def random(self, rng: Random) -> Solution:
        draw: Any = rng.uniform if self.kind == "reals" else rng.randint
        return [draw(low, high) for low, high in self.bounds]

    def next_values(self, prefix: Solution, most: int, rng: Random) -> Solution:
        """Returns the values that can follow `prefix`, or a sample of `most`, in random order."""
        low, high = self.bounds[len(prefix)]
        if self.kind == "reals":
            return [rng.uniform(low, high) for _ in range(most)]
        return rng.sample(range(low, high + 1), min(most, high - low + 1))

    def solution_of(self, genes: list[Any]) -> Solution:
        return genes

    def genes_of(self, solution: Any) -> list[Any]:
        values = of_length(solution, self.length)
        convert = float if self.kind == "reals" else int
        for place, value in enumerate(values):
            low, high = self.bounds[place]
            if not hasattr(value, "__float__") or not low <= value <= high:
                why = f"which is not a number from {low} to {high}"
                raise EncodingError(f"has {brief(value)} at index {place}, {why}")
            if convert is int and int(value) != value:
                raise EncodingError(f"has {brief(value)} at index {place}, which is not whole")
        return list(map(convert, values))

    def values_in(self, text: str) -> Any:
        is_string_of_bits = self.kind == "bits" and re.fullmatch("[01]+", text)
        return list(map(int, text)) if is_string_of_bits else values_in(text)

    def step(self, solution: Solution, place: int, distance: Any) -> Solution | None:
        low, high = self.bounds[place]
        return reset(solution, place, min(max(solution[place] + distance, low), high))


def is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def length_in(value: Any) -> int:
    if not is_whole(value) or not 1 <= value <= LONGEST:
        raise EncodingError(f"has the length {brief(value)}, which is not from 1 to {LONGEST:,}")
    return int(value)


def of_length(solution: Any, length: int) -> list[Any]:
    values = as_list(solution)
    if len(values) != length:
        raise EncodingError(f"has {len(values)} values, and not {length}")
    return values


def encoding_of(declared: Any) -> Permutation | Numbers:
    """Reads a class's attribute `encoding`."""
    kinds = ("permutation", "bits", "integers", "reals")
    if isinstance(declared, (list, tuple, range)):
        return Permutation(declared)
    if not isinstance(declared, Mapping) or len(declared) != 1 or next(iter(declared)) not in kinds:
        raise EncodingError(f"is {brief(declared)}")
    [(kind, value)] = declared.items()
    return Permutation(value) if kind == "permutation" else Numbers(kind, value)
