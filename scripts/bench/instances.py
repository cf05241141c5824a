"""A folder of instance files, and sweeps of one solver over some of them."""

import csv
import gzip
import json
import lzma
import statistics
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .harness import Sweep

SEEDS = 10


class Instances:
    """The files anywhere below a folder, and in its tar archives. Values come from each
    best-known.csv."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.unpacked = tempfile.TemporaryDirectory(dir="target")
        for archive in folder.rglob("*.tar.*"):
            with tarfile.open(archive) as opened:
                for member in filter(tarfile.TarInfo.isfile, opened):
                    if content := opened.extractfile(member):
                        Path(self.unpacked.name, Path(member.name).name).write_bytes(content.read())
        found = [*Path(self.unpacked.name).iterdir(), *folder.rglob("*")]
        self.files = {unpacked_name(path): path.absolute() for path in found}
        self.best_known: dict[str, float] = {}
        for table in folder.rglob("best-known.csv"):
            with table.open() as file:
                self.best_known |= {
                    row["name"]: float(row["value"]) for row in csv.DictReader(file)
                }

    def choose(self, extension: str, usual: str | list[str]) -> list[Path]:
        """Picks the `usual` files, by a prefix or by their names; or all, if none is there."""
        every = sorted(path for name, path in self.files.items() if name.endswith(extension))
        if isinstance(usual, str):
            return [path for path in every if path.name.startswith(usual)] or every
        return [
            self.files[name + extension] for name in usual if name + extension in self.files
        ] or every

    def value(self, path: Path) -> float:
        return self.best_known.get(
            stem(path), self.best_known.get(unpacked_name(path), float("nan"))
        )


def unpacked_name(path: Path) -> str:
    return path.name.removesuffix(".gz").removesuffix(".xz")


def stem(path: Path) -> str:
    return Path(unpacked_name(path)).stem


def text_of(path: Path) -> str:
    unpack = {".gz": gzip.decompress, ".xz": lzma.decompress}.get(path.suffix, bytes)
    return unpack(path.read_bytes()).decode()


@dataclass
class Trials:
    costs: list[float]
    statuses: list[str]
    evaluations: list[float]
    cpu_seconds: list[float]

    @property
    def seconds(self) -> float:
        return statistics.mean(self.cpu_seconds)

    @property
    def rate(self) -> float:
        return sum(self.evaluations) / sum(self.cpu_seconds)

    def gap(self, best: float) -> float:
        return statistics.mean(self.costs) / best - 1


def run(problem: str, solver: str, evaluations: int, seeds: int = SEEDS) -> Trials:
    """Runs a sweep on one thread. `problem` and `solver` are the lines of their tables."""
    head = f"trials = {seeds}\nbudget.evaluations = {evaluations}"
    sweep = Sweep(f"{head}\n[problem]\n{problem}\n[solver]\n{solver}")
    sweep.run()
    rows = sweep.rows("trials.csv")
    return Trials(
        costs=[float(row["cost"]) for row in rows],
        statuses=[row["status"] for row in rows],
        evaluations=[float(row["evaluations"] or 0) for row in rows],
        cpu_seconds=[float(row["cpu_seconds"]) for row in sweep.rows("timings.csv")],
    )


def on_files(kind: str, *paths: Path) -> str:
    return f"kind = '{kind}'\nfiles = {json.dumps(list(map(str, paths)))}"
