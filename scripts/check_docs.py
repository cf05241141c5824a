"""Runs the commands and the Python that the docs show, plans their experiments, checks all
experiments against the JSON Schema, and follows the docs' links. A block whose first line is a
comment with a file's name is written to that file.

Usage: check_docs.py TRIALGRID [PAGE...], where the program is one that pip has installed
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parent.parent
# Completes a block that shows only one table.
REST = """
[[problem]]
kind = "lizard"
[[solver]]
kind = "ga"
population = [10, 20]
"""


def blocks(page: Path) -> list[tuple[str, str]]:
    """The language and the text of each."""
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def main(binary: Path, pages: list[Path], scratch: Path) -> None:
    environment = os.environ | {"PATH": f"{binary.parent}{os.pathsep}{os.environ['PATH']}"}

    def shell(line: str) -> str:
        print(line)
        done = subprocess.run(
            line, shell=True, cwd=scratch, env=environment, capture_output=True, text=True
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        return done.stdout

    shutil.copytree(ROOT / "experiments", scratch / "experiments")
    schema = jsonschema.Draft7Validator(json.loads(shell("trialgrid schema")))
    experiments = [file.read_text() for file in (ROOT / "experiments").glob("*.toml")]
    for page in pages:
        for language, text in blocks(page):
            named = re.match(r"# (\w+\.\w+)\n", text)
            name = named[1] if named else f"shown.{language}"
            text += REST if language == "toml" and "[[problem]]" not in text else ""
            (scratch / name).write_text(text)
            if language == "toml":
                shell(f"trialgrid plan {name}")
                experiments.append(text)
            elif language == "python" and not named:
                shell(f"python {name}")
            elif language == "sh":
                for line in text.replace("\\\n", "").splitlines():
                    line = line.replace("cargo run --release --", "trialgrid")
                    if line.startswith(("trialgrid ", "printf ", "mkdir ")):
                        shell(line)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            if not (page.parent / target).exists():
                sys.exit(f"{page.name} links to {target}, which is missing")
    for text in experiments:
        schema.validate(tomllib.loads(text))
        if schema.is_valid(tomllib.loads(text.replace("kind =", "knid ="))):
            sys.exit("the schema accepts a misspelt key")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        every = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
        main(Path(sys.argv[1]).absolute(), list(map(Path, sys.argv[2:])) or every, Path(folder))
