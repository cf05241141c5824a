"""The folder `.trialgrid/`, which holds the modules that are written for scripts.

A file's name is part of the trials' ids. It comes from the content, but a file that differs only in
comments and docstrings is used in place of a new one.
"""

from __future__ import annotations

import ast
import contextlib
import hashlib
import uuid
from pathlib import Path

# In the working directory.
FOLDER = Path(".trialgrid")


def path_for(stem: str, ending: str, content: bytes) -> Path:
    return FOLDER / f"{stem}_{hashlib.sha256(content).hexdigest()[:12]}{ending}"


def write(path: Path, content: bytes) -> Path:
    # To write it again would stop a sweep that is using it.
    while not path.is_file() or path.read_bytes() != content:
        FOLDER.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{uuid.uuid4().hex}.draft")
        draft.write_bytes(content)
        # Another script may have removed the draft, and then it is written again.
        with contextlib.suppress(FileNotFoundError):
            return draft.replace(path)
    return path


def remove_drafts() -> None:
    """A script that was killed may have left one."""
    for draft in FOLDER.glob("*.draft"):
        with contextlib.suppress(OSError):
            draft.unlink()


def code_of(source: bytes) -> str:
    """It is equal for sources that differ only in their comments and docstrings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
            start = 0 if ast.get_docstring(node) is None else 1
            node.body = node.body[start:] or [ast.Pass()]
    return ast.dump(tree)


def store_module(stem: str, source: bytes, *, reads_docstrings: bool) -> Path:
    path = path_for(stem, ".py", source)
    if not path.is_file() and not reads_docstrings:
        code = code_of(source)
        others = FOLDER.glob(f"{stem}_{'?' * 12}.py")
        for other in sorted(others, key=lambda own: own.stat().st_mtime_ns, reverse=True):
            content = other.read_bytes()
            # Another version of Python may have written it.
            with contextlib.suppress(SyntaxError):
                if other == path_for(stem, ".py", content) and code_of(content) == code:
                    return other
    return write(path, source)


def store_pickled_code(path: Path, content: bytes, meaning: bytes) -> Path:
    """Pickles with code cannot be compared, so a small file names the first with each `meaning`."""
    note = path_for(path.stem.rpartition("_")[0], ".name", meaning)
    if note.is_file() and (first := FOLDER / note.read_text("utf-8")).is_file():
        return first
    write(path, content)
    write(note, path.name.encode())
    return path
