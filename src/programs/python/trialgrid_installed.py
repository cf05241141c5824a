"""Prints the installed packages as JSON, for installed.rs."""

import importlib.metadata
import json
import re
import sys

found = {"python": [sys.version.split()[0], None]}
for distribution in importlib.metadata.distributions():
    metadata = distribution.metadata
    name = re.sub(r"[-_.]+", "-", metadata["Name"] or "").lower()
    folder = getattr(distribution, "_path", None)
    # Of two packages with one name, Python imports the first.
    found.setdefault(name, [metadata["Version"] or "unknown", folder and f"{folder}/RECORD"])
print(f"\n{json.dumps(found)}")
