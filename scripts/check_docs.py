"""Runs the `trialgrid` commands and plans the experiments that the docs show, checks all
experiments against the JSON Schema, and follows the docs' links.

Usage: check_docs.py TRIALGRID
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


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def main(binary: Path, scratch: Path) -> None:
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
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for text in blocks(page, "toml"):
            text += "" if "[[problem]]" in text else REST
            (scratch / "shown.toml").write_text(text)
            shell("trialgrid plan shown.toml")
            experiments.append(text)
        for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
            line = line.replace("cargo run --release --", "trialgrid")
            if line.startswith(("trialgrid ", "printf ")):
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
        main(Path(sys.argv[1]).resolve(), Path(folder))
