"""Checks the manual by doing what it says.

Each page gets a folder of its own, which holds `experiments/` and the results of the README's first
command. There, the page's blocks are taken in order:

- A block whose first line is a comment with a file's name is written to that file.
- A `toml` block is planned, and checked against the JSON Schema.
- A `python` block without a name is run, and so are the lines of an `sh` block that need nothing
  but trialgrid, git and the shell.
- A block marked `text output` shows what the block before it prints on standard output, and one
  marked `text terminal` has the messages too. `text output 1,3` keeps only those paragraphs.

Every link must lead to a file, and its anchor to a heading.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```(?P<marks>\w[^\n]*)\n(?P<text>.*?)^```", re.MULTILINE | re.DOTALL)
# Other lines install or build something, or take long.
RUNNABLE = ("trialgrid ", "printf ", "mkdir ", "cut ", "head ", "git ", "python make_")
GIT_IDENTITY = {
    f"GIT_{role}_{field}": "manual"
    for role in ("AUTHOR", "COMMITTER")
    for field in ("NAME", "EMAIL")
}
# Completes a block that shows only one table.
REST = """
[[problem]]
kind = "lizard"
[[solver]]
kind = "ga"
population = [10, 20]
"""


@dataclass
class Block:
    language: str
    marks: list[str]
    text: str
    span: tuple[int, int]

    def shows_output(self) -> bool:
        return self.marks[:1] in (["output"], ["terminal"])

    def excerpt(self, printed: str) -> str:
        """The paragraphs of `printed` that the block asks for."""
        paragraphs = printed.strip("\n").split("\n\n")
        if len(self.marks) > 1:
            numbers = [int(number) for number in self.marks[1].split(",")]
            if max(numbers) > len(paragraphs):
                sys.exit(f"this output has no paragraph {max(numbers)}:\n{printed}")
            paragraphs = [paragraphs[number - 1] for number in numbers]
        return "\n\n".join(paragraphs) + "\n"


@dataclass
class Shell:
    binary: Path
    folder: Path

    def run(self, line: str, *, with_messages: bool = False) -> str:
        print(line, flush=True)
        path = f"{self.binary.parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            line,
            shell=True,
            cwd=self.folder,
            env=os.environ | GIT_IDENTITY | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if with_messages else subprocess.PIPE,
            text=True,
        )
        if done.returncode != 0:
            sys.exit(done.stderr or done.stdout)
        return done.stdout


def blocks(page: str) -> list[Block]:
    found = []
    for match in BLOCK.finditer(page):
        language, *marks = match["marks"].split()
        found.append(Block(language, marks, match["text"], match.span("text")))
    return found


def check_schema(experiment: str, schema: jsonschema.Draft7Validator) -> None:
    schema.validate(tomllib.loads(experiment))
    if schema.is_valid(tomllib.loads(experiment.replace("kind =", "knid ="))):
        sys.exit("the schema accepts a misspelt key")


def commands_of(block: Block, shell: Shell, schema: jsonschema.Draft7Validator) -> list[str]:
    """Writes the block's file, and gives the commands that the reader would then run."""
    named = re.match(r"# (\w+\.\w+)\n", block.text)
    name = named[1] if named else f"shown.{block.language}"
    (shell.folder / name).write_text(block.text)
    if block.language == "toml" and not block.text.startswith(("# Cargo.toml", "[dependencies]")):
        experiment = block.text + ("" if named or "[[problem]]" in block.text else REST)
        (shell.folder / name).write_text(experiment)
        check_schema(experiment, schema)
        return [f"trialgrid plan {name}"]
    if block.language == "python" and not named:
        return [f"python {name}"]
    if block.language == "sh" and not named:
        text = block.text.replace("\\\n", "").replace("cargo run --release --", "trialgrid")
        return [line for line in text.splitlines() if line.startswith(RUNNABLE)]
    return []


def run_page(page: str, shell: Shell, schema: jsonschema.Draft7Validator) -> str:
    """Runs the page's blocks, and returns the page with today's outputs."""
    found = blocks(page)
    outputs = []
    for block, following in zip(found, [*found[1:], None], strict=False):
        commands = commands_of(block, shell, schema)
        shown = following if following and following.shows_output() else None
        with_messages = shown is not None and shown.marks[0] == "terminal"
        printed = "".join(shell.run(line, with_messages=with_messages) for line in commands)
        if shown:
            if not printed:
                sys.exit(f"an output is shown, but this prints nothing:\n{block.text}")
            outputs.append((shown.span, shown.excerpt(printed)))
    for (start, end), text in reversed(outputs):
        page = page[:start] + text + page[end:]
    return page


def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives to the page's headings."""
    found: set[str] = set()
    for heading in re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text()), re.MULTILINE):
        words = re.sub(r"\]\([^)]*\)", "", heading)
        anchor = stem = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{stem}-{repeats}"
        found.add(anchor)
    return found


def broken_links(page: Path) -> list[str]:
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists():
            broken.append(f"{page} links to {path}, which is missing")
        elif anchor and target.suffix == ".md" and anchor not in anchors(target):
            broken.append(f"{page} links to {link}, but {target.name} has no such heading")
    return broken


def main(binary: Path, pages: list[Path], scratch: Path, *, renew: bool) -> None:
    broken = [link for page in pages for link in broken_links(page)]
    start = Shell(binary, scratch / "start")
    shutil.copytree(ROOT / "experiments", start.folder / "experiments")
    start.run("trialgrid run experiments/timelapse.toml")
    schema = jsonschema.Draft7Validator(json.loads(start.run("trialgrid schema")))
    for file in (ROOT / "experiments").glob("*.toml"):
        check_schema(file.read_text(), schema)
    for number, page in enumerate(pages):
        shell = Shell(binary, scratch / str(number))
        shutil.copytree(start.folder, shell.folder)
        renewed = run_page(page.read_text(), shell, schema)
        if renew:
            page.write_text(renewed)
    if broken:
        sys.exit("\n".join(broken))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--renew", action="store_true", help="write the outputs into the pages")
    parser.add_argument("trialgrid", type=Path, help="a program beside the Python package")
    parser.add_argument("pages", type=Path, nargs="*", help="by default, the README and docs/")
    arguments = parser.parse_args()
    chosen = arguments.pages or [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.trialgrid.absolute(), chosen, Path(folder), renew=arguments.renew)
