"""`python -m trialgrid` is the program itself."""

import os
import sys

from ._program import environment, path

os.execve(path(), ["trialgrid", *sys.argv[1:]], environment())
