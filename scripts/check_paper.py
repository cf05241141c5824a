"""Checks that the LaTeX of `--paper` and `--latex` fits an article of two columns, and that the
figures have embedded fonts and readable text. Besides the given results directories, it exports
made-up results with awkward names and many solvers.

Usage: check_paper.py TRIALGRID [RESULTS...] [--keep FOLDER]. Needs pdflatex and Poppler.
"""

import argparse
import csv
import random
import re
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

# In points. LaTeX's `article` has the narrowest columns in common use.
COLUMN_WIDTH = 229.5
SMALLEST_TEXT = 7.0
AWKWARD_NAMES = [
    "β-SA ≤5",
    r"50% & \input{x} #1 $a_b^c$ ~ <|>",
    "[Müller's] x² 中",
    "ga[population=1000,crossover=edge-recombination,mutation=0.125,replacement=steady-state]",
    "W" * 70,
]


def run(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def write_results(path: Path, problems: list[str], solvers: list[str], instances: int) -> None:
    """Writes made-up trials as CSV. The instances' costs differ by orders of magnitude."""
    rng = random.Random(1)
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["problem", "instance", "solver", "seed", "status", "cost", "cpu_seconds"])
        for problem in problems:
            for instance in range(instances):
                name = f"set_{instance % 3}/" + "long_name_" * (instance % 7) + str(instance)
                for place, solver in enumerate(solvers):
                    for seed in range(2):
                        cost = 10 ** (instance % 9) * rng.lognormvariate(place / 10, 0.1)
                        seconds = min(rng.lognormvariate(place / 5, 2), 60)
                        status = "solved" if seconds < 60 else "timeout"
                        rows.writerow([problem, name, solver, seed, status, cost, seconds])


def export_made_up_results(binary: Path, scratch: Path) -> None:
    """Exports results that strain the layout: long names, many solvers and rare characters."""
    # Latin and Greek letters, punctuation, arrows and the signs of mathematics.
    characters = [chr(code) for code in [*range(0x21, 0x400), *range(0x2010, 0x2300)]]
    printable = "".join(filter(str.isprintable, characters))
    alphabets = [f"a{printable[at : at + 12]}z" for at in range(0, len(printable), 12)]
    for name, problems, solvers, instances in [
        ("names", ["π ≥ 3", "b_" * 30], AWKWARD_NAMES, 70),
        ("crowd", [f"p{number}" for number in range(3)], [f"s{index}" for index in range(40)], 6),
        ("alphabets", ["all"], alphabets, 1),
    ]:
        write_results(scratch / f"{name}.csv", problems, solvers, instances)
        analysis = ["--metrics", "cost,cpu_seconds", "--seconds", "cpu_seconds", "--limit", "60"]
        outputs = ["--paper", name, "--latex", f"{name}-tables.tex"]
        run(binary, "compare", f"{name}.csv", *analysis, *outputs, folder=scratch)


def check_article(scratch: Path, name: str, packages: str, files: list[Path]) -> None:
    """Compiles `files` as one article, and fails if anything overflows or cannot be printed."""
    lines = [r"\documentclass[twocolumn]{article}", packages, r"\begin{document}"]
    waiting = 0
    for file in files:
        lines.append(rf"\input{{{file.relative_to(scratch)}}}")
        # LaTeX holds only so many floats that wait for a page.
        waiting += file.read_text().count(r"\caption")
        if waiting >= 6:
            lines.append(r"\clearpage")
            waiting = 0
    (scratch / f"{name}.tex").write_text("\n".join([*lines, r"\end{document}"]))
    run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", name, folder=scratch)
    log = (scratch / f"{name}.log").read_text(errors="replace")
    faults = re.findall(r"^(?:Overfull|Missing character|.*Float too large).*\n.*", log, re.M)
    assert not faults, "\n".join(faults)


def check_figure(figure: Path) -> None:
    """Checks a PDF's data file, its fonts, its width and the size of its text."""
    assert figure.with_suffix(".csv").read_text().count("\n") > 1, f"{figure} has no data"
    fonts = run("pdffonts", figure).splitlines()[2:]
    assert fonts and all(font.split()[-5] == "yes" for font in fonts), f"{figure}: {fonts}"
    # Font sizes are rounded to whole numbers, so this asks for the largest zoom that there is.
    layout = run("pdftohtml", "-xml", "-stdout", "-zoom", "3", "-noroundcoord", figure)
    [page] = ElementTree.fromstring(layout).iter("page")
    zoom = float(page.attrib["width"]) / page_width(figure)
    enlargement = COLUMN_WIDTH / page_width(figure)
    assert 1 <= enlargement < 1.05, f"{figure} is not as wide as a column"
    smallest = min(float(font.attrib["size"]) for font in page.iter("fontspec")) / zoom
    assert smallest >= SMALLEST_TEXT, f"{figure} has text of {smallest} pt"


def page_width(figure: Path) -> float:
    [width] = re.findall(r"Page size: +([\d.]+)", run("pdfinfo", figure))
    return float(width)


def main(binary: Path, results: list[Path], scratch: Path) -> None:
    for folder in results:
        tables = scratch / f"{folder.name}-tables.tex"
        run(binary, "export", folder, "--paper", scratch / folder.name, "--latex", tables)
    export_made_up_results(binary, scratch)

    files = sorted(scratch.glob("*/*.tex"))
    check_article(scratch, "article", r"\usepackage{booktabs,graphicx}", files)
    # The files of `--latex` must need no package but the one that they name.
    check_article(scratch, "tables", r"\usepackage{booktabs}", sorted(scratch.glob("*-tables.tex")))
    figures = sorted(scratch.glob("*/*.pdf"))
    for figure in figures:
        check_figure(figure)
    print(f"{len(files)} files with {len(figures)} figures fit an article of two columns")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("results", type=Path, nargs="*")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave article.pdf")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if arguments.keep:
            arguments.keep.mkdir()
        place = Path(arguments.keep or temporary).resolve()
        main(arguments.binary.resolve(), arguments.results, place)
