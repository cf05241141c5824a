"""Prints what is installed as JSON, for installed.rs. Arguments name the packages to look for."""

import json
import re
import sys

packages = {"python": [sys.version.split()[0], None]}
editable = []
for wanted in set(sys.argv[1:]) - {"python"} if sys.argv[1:] else [None]:
    import importlib.metadata
    import urllib.parse

    for distribution in importlib.metadata.distributions(name=wanted):
        metadata = distribution.metadata
        name = re.sub(r"[-_.]+", "-", metadata["Name"] or "").lower()
        folder = getattr(distribution, "_path", None)
        # Of two packages with one name, Python imports the first.
        packages.setdefault(name, [metadata["Version"] or "unknown", folder and f"{folder}/RECORD"])
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            editable.append(urllib.parse.unquote(origin["url"].removeprefix("file://")))
print(f"\n{json.dumps({'packages': packages, 'editable': editable})}")
