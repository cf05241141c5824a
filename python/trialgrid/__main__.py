"""Makes `python -m trialgrid` run the `trialgrid` program, with this Python for its workers."""

import os
import sys

from ._program import environment, path

os.execve(path(), ["trialgrid", *sys.argv[1:]], environment())
