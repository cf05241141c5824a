"""Checks that the LaTeX of `--paper` and `--latex` fits an article of one or two columns at 10, 11
and 12 pt, that all studies go into one document without a label defined twice, and that the figures
have embedded fonts and readable text. Besides the given results directories, it exports made-up
results with awkward names, many solvers and instances of many sizes.

Usage: check_paper.py TRIALGRID [RESULTS...] [--published DATA] [--keep FOLDER]. Needs pdflatex and
Poppler.
"""

import argparse
import csv
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

# In points. LaTeX's `article` has the narrowest columns in common use.
COLUMN_WIDTH = 229.5
SMALLEST_TEXT = 7.0
PAGES = [f"{columns},{size}pt" for columns in ("onecolumn", "twocolumn") for size in (10, 11, 12)]
# The names of trialgrid's own metrics that have an underscore, which LaTeX escapes.
IDENTIFIER = re.compile(r"(cpu|wall)\\?_seconds|anytime\\?_by|exact\\?_ev|(win|push|loss)\\?_rate")
# Result files that other people have published, with the flags that `compare` needs for them.
PUBLISHED = {
    "results/QualityIndicatorSummary.csv": [],
    "results/SAT16-MAIN.arff": ["--limit=5000"],
    "results/amlb-medium-8c1h.csv": [],
    "results/cd-example.csv": [],
    "results/cv_results-svm.csv": [],
    "results/hyperfine.json": [],
    "results/ioh": [],
    "results/optuna_dataframe.csv": [],
    "results/results-uea-avg-std.csv": ["--maximize"],
    "results/results-uea.csv": [],
    "results/sat20-par2scores.csv": ["--limit=5000"],
    "results/scmamp-complete.out": ["--maximize"],
    "results/tsml": [],
    "benchmarks/benchexec_big.csv": [],
    "benchmarks/crc-new.txt": [],
    "benchmarks/gbench1.json": [],
    "benchmarks/jmh_arraycopy.csv": [],
    "benchmarks/parallel18.csv": [],
}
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
        rows.writerow(
            ["problem", "instance", "n", "solver", "seed", "status", "cost", "cpu_seconds"]
        )
        for problem in problems:
            for instance in range(instances):
                name = f"set_{instance % 3}/" + "long_name_" * (instance % 7) + str(instance)
                size = 10 + 3 * instance
                for place, solver in enumerate(solvers):
                    for seed in range(2):
                        cost = 10 ** (instance % 9) * rng.lognormvariate(place / 10, 0.1)
                        seconds = min(rng.lognormvariate(place / 5 + instance / 10 - 4, 1), 60)
                        status = "solved" if seconds < 60 else "timeout"
                        rows.writerow([problem, name, size, solver, seed, status, cost, seconds])


def export_made_up_results(binary: Path, scratch: Path) -> None:
    """Exports results that strain the layout: long names, many solvers and rare characters."""
    # Latin and Greek letters, punctuation, arrows and the signs of mathematics.
    characters = [chr(code) for code in [*range(0x21, 0x400), *range(0x2010, 0x2300)]]
    printable = "".join(filter(str.isprintable, characters))
    alphabets = [f"a{printable[at : at + 12]}z" for at in range(0, len(printable), 12)]
    for name, problems, solvers, instances in [
        ("names", ["π ≥ 3", "b_" * 30], AWKWARD_NAMES, 70),
        ("crowd", [f"p{number}" for number in range(3)], [f"s{index}" for index in range(40)], 6),
        # This study has the same problems as the one before, and so the same short labels.
        ("pair", [f"p{number}" for number in range(3)], ["s0", "s1"], 6),
        ("alphabets", ["all"], alphabets, 1),
    ]:
        write_results(scratch / f"{name}.csv", problems, solvers, instances)
        analysis = ["--metrics", "cost,cpu_seconds", "--seconds", "cpu_seconds", "--limit", "60"]
        outputs = ["--paper", name, "--latex", f"{name}-tables.tex"]
        run(binary, "compare", f"{name}.csv", *analysis, *outputs, folder=scratch)


def export_published_results(binary: Path, data: Path, scratch: Path) -> None:
    for name, flags in PUBLISHED.items():
        study = Path(name).stem
        outputs = ["--paper", study, "--latex", f"{study}-tables.tex"]
        run(binary, "compare", data / name, *flags, *outputs, folder=scratch)


def faults_of_article(scratch: Path, name: str, page: str, packages: str, body: str) -> list[str]:
    """Compiles an article, and lists what overflows, cannot be printed or is defined twice."""
    name = f"{name}-{page.replace(',', '-')}"
    opening = rf"\documentclass[{page}]{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (scratch / f"{name}.tex").write_text(f"{opening}\n{body}\n\\end{{document}}\n")
    run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", name, folder=scratch)
    log = (scratch / f"{name}.log").read_text(errors="replace")
    faults = re.findall(r"^(?:Overfull|Missing character|.*Float too large).*\n.*", log, re.M)
    labels = re.findall(r"\\newlabel\{(.*?)\}", (scratch / f"{name}.aux").read_text())
    faults += [f"{label} is defined twice" for label, count in Counter(labels).items() if count > 1]
    return [f"{name}: {fault}" for fault in faults]


def check_articles(scratch: Path, studies: list[Path]) -> None:
    """Compiles all studies into one article for each kind of page, and likewise their `--latex`."""

    def inputs(files: list[Path]) -> str:
        return "\n".join(rf"\input{{{file.relative_to(scratch)}}}\clearpage" for file in files)

    parts = [study / f"results-{part}.tex" for part in ("main", "appendix") for study in studies]
    documents = [
        ("article", "booktabs,graphicx", inputs(parts)),
        # The files of `--latex` must need no package but the one that they name.
        ("tables", "booktabs", inputs(sorted(scratch.glob("*-tables.tex")))),
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(faults_of_article, scratch, name, page, packages, body)
            for name, packages, body in documents
            for page in PAGES
        ]
    faults = [fault for job in jobs for fault in job.result()]
    assert not faults, "\n".join(faults)


def check_study(study: Path) -> None:
    """Checks that each file is included exactly once, and that none shows an identifier."""
    parts = [study / "results-main.tex", study / "results-appendix.tex"]
    text = "".join(part.read_text() for part in parts)
    included = re.findall(r"\\input\{\\trialgridfolder (.*?)(?:\.tex)?\}", text)
    files = sorted(set(study.glob("*.tex")) - set(parts))
    assert sorted(included) == sorted(file.stem for file in files), f"{study} includes {included}"
    for file in files:
        shown = file.read_text().replace(r"\allowbreak{}", "")
        assert not IDENTIFIER.search(shown), f"{file} shows an identifier"


def check_figure(figure: Path) -> None:
    """Checks a PDF's data file, its fonts, its width and the size of its text."""
    assert figure.with_suffix(".csv").read_text().count("\n") > 1, f"{figure} has no data"
    fonts = run("pdffonts", figure).splitlines()[2:]
    assert fonts and all(font.split()[-5] == "yes" for font in fonts), f"{figure}: {fonts}"
    # Font sizes are rounded to whole numbers, so this asks for the largest zoom that there is.
    layout = run("pdftohtml", "-xml", "-stdout", "-zoom", "3", "-noroundcoord", figure)
    assert not IDENTIFIER.search(layout), f"{figure} shows an identifier"
    [page] = ElementTree.fromstring(layout).iter("page")
    zoom = float(page.attrib["width"]) / page_width(figure)
    enlargement = COLUMN_WIDTH / page_width(figure)
    assert 1 <= enlargement < 1.05, f"{figure} is not as wide as a column"
    smallest = min(float(font.attrib["size"]) for font in page.iter("fontspec")) / zoom
    assert smallest >= SMALLEST_TEXT, f"{figure} has text of {smallest} pt"


def page_width(figure: Path) -> float:
    [width] = re.findall(r"Page size: +([\d.]+)", run("pdfinfo", figure))
    return float(width)


def main(binary: Path, results: list[Path], published: Path | None, scratch: Path) -> None:
    for folder in results:
        tables = scratch / f"{folder.name}-tables.tex"
        run(binary, "export", folder, "--paper", scratch / folder.name, "--latex", tables)
    export_made_up_results(binary, scratch)
    if published:
        export_published_results(binary, published.resolve(), scratch)

    studies = sorted(file.parent for file in scratch.glob("*/setup.tex"))
    for study in studies:
        check_study(study)
    check_articles(scratch, studies)
    figures = sorted(scratch.glob("*/*.pdf"))
    for figure in figures:
        check_figure(figure)
    print(f"{len(studies)} studies with {len(figures)} figures fit {len(PAGES)} kinds of article")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("results", type=Path, nargs="*")
    parser.add_argument("--published", type=Path, help="a folder with results/ and benchmarks/")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the articles")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if arguments.keep:
            arguments.keep.mkdir()
        place = Path(arguments.keep or temporary).resolve()
        main(arguments.binary.resolve(), arguments.results, arguments.published, place)
