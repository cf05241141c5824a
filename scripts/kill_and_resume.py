"""Kills a sweep with SIGKILL at seeded moments, resumes it each time, and compares its results
with those of an unbroken run.

Usage: kill_and_resume.py TRIALGRID [KILLS]
"""

import filecmp
import random
import subprocess
import sys
import tempfile
from pathlib import Path

EXPERIMENT = """trials = {trials}
problem = {{ kind = "lizard", generate = "planted", ring = 40, instances = 3 }}
solver = [{{ kind = "annealing", temperature = [0.2, 0.3] }}, {{ kind = "backtracking" }}]
"""
FILES = ["trials.csv", "summary.csv", "comparisons.csv"]


def main(binary: str, kills: int) -> None:
    moments = random.Random(2011)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command = [binary, "run", "-q", str(folder / "e.toml"), "--out"]
        killed, trials = 0, 20
        while killed < kills:
            (folder / "e.toml").write_text(EXPERIMENT.format(trials=trials))
            process = subprocess.Popen([*command, folder / "broken"], stdout=subprocess.DEVNULL)
            try:
                if process.wait(timeout=moments.uniform(0, 0.3)) != 0:
                    sys.exit("a resumed run failed")
                # It finished in time, so the sweep grows. That puts kills in every phase of a run.
                trials += 30
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                killed += 1
        for out in ("broken", "unbroken"):
            subprocess.run([*command, folder / out], stdout=subprocess.DEVNULL, check=True)
        same, _, _ = filecmp.cmpfiles(folder / "broken", folder / "unbroken", FILES, shallow=False)
        if same != FILES:
            sys.exit(f"these differ: {set(FILES) - set(same)}")
        print(f"{killed} kills, {9 * trials} trials: {', '.join(FILES)} are identical")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 200)
