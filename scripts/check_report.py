"""Checks in Chromium that reports are readable, on a desktop's screen and on a phone's.

Usage: check_report.py TRIALGRID RESULTS... [--pictures FOLDER]

Each RESULTS is a results directory. Sweeps of eight parameters and of long names are added. In each
report, nothing but a problem's own drawing may need scrolling sideways, no text may be clipped, cut
short or under 10 px, and no labels of a plot may overlap. The terminal must keep to 100 columns.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

WIDTHS = (1280, 390)
TERMINAL_COLUMNS = 100
INSPECTION = Path(__file__).with_name("inspect_report.js").read_text()

EIGHT_PARAMETERS = """
trials = 4
problem = { kind = "lizard" }

[[solver]]
kind = "ga"
budget.evaluations = 1500
population = [16, 100]
tournament = [2, 4]
crossover = ["order", "pmx"]
crossover_rate = [0.25, 0.75]
mutation = ["swap", "mixed"]
mutation_rate = [0.5, 1.0]
window = [4, 6]
replacement = ["generational", "steady-state"]
"""

LONG_NAMES = """
trials = 3
budget.evaluations = [100, 200, 400, 800, 1600, 3200, 6400]

[[problem]]
name = "planted-rings-with-a-rather-long-name"
kind = "lizard"
generate = "planted"
instances = 4
ring = [12, 16]

[[solver]]
name = "simulated-annealing-with-geometric-cooling-and-restarts"
kind = "annealing"
temperature = [0.123456, 0.234567]
cooling = [0.99, 0.995]

[[solver]]
kind = "backtracking"
"""


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def run(trialgrid: Path, experiment: str, folder: Path) -> Path:
    file = folder.with_suffix(".toml")
    file.write_text(experiment)
    output(trialgrid, "run", file, "--out", folder)
    return folder


def faults_of_page(page: Page, folder: Path, pictures: Path | None) -> list[str]:
    faults = []
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 900})
        page.goto((folder / "report.html").absolute().as_uri())
        if pictures:
            page.screenshot(path=pictures / f"{folder.name}-{width}-top.png")
            page.screenshot(path=pictures / f"{folder.name}-{width}.png", full_page=True)
        found: list[str] = page.evaluate(INSPECTION)
        faults += [f"{folder.name} at {width} px: {fault}" for fault in found[:5]]
    return faults


def faults_of_terminal(trialgrid: Path, folder: Path) -> list[str]:
    lines = output(trialgrid, "report", folder).splitlines()
    long_lines = [line for line in lines if len(line) > TERMINAL_COLUMNS]
    return [f"{folder.name} in the terminal: too wide: {line}" for line in long_lines[:5]]


def main(trialgrid: Path, folders: list[Path], scratch: Path, pictures: Path | None) -> None:
    folders.append(run(trialgrid, EIGHT_PARAMETERS, scratch / "eight-parameters"))
    folders.append(run(trialgrid, LONG_NAMES, scratch / "long-names"))
    chromium = shutil.which("chromium") or sys.exit("install chromium")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for folder in folders:
            faults += faults_of_terminal(trialgrid, folder)
            faults += faults_of_page(page, folder, pictures)
    if faults:
        sys.exit("\n".join(faults))
    print(f"{len(folders)} reports are readable at {WIDTHS[0]} and {WIDTHS[1]} px")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trialgrid", type=Path)
    parser.add_argument("results", type=Path, nargs="*")
    parser.add_argument("--pictures", type=Path, help="a folder for pictures of each page")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.trialgrid, arguments.results, Path(folder), arguments.pictures)
