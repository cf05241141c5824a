"""Stores files in `.trialgrid/`: the modules and pickles that are generated for the functions of
scripts and notebooks, so that worker processes can import those functions.

A file's name contains a digest of its content, and is part of the trials' ids. So that an edit of a
comment or a docstring reruns no trial, an existing file that differs only in those is used in place
of a new one.
"""

from __future__ import annotations

import ast
import contextlib
import hashlib
import uuid
from pathlib import Path

# The path is relative to the working directory.
FOLDER = Path(".trialgrid")


def path_for(stem: str, ending: str, content: bytes) -> Path:
    return FOLDER / f"{stem}_{hashlib.sha256(content).hexdigest()[:12]}{ending}"


def write(path: Path, content: bytes) -> Path:
    """Writes the file atomically, by renaming a draft, unless it has this content already."""
    # A sweep stops when one of its inputs is written, so a correct file is left alone.
    while not path.is_file() or path.read_bytes() != content:
        FOLDER.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{uuid.uuid4().hex}.draft")
        draft.write_bytes(content)
        # Another script may have removed the draft, and then it is written again.
        with contextlib.suppress(FileNotFoundError):
            return draft.replace(path)
    return path


def remove_drafts() -> None:
    """Removes the half-written files that a killed script may have left."""
    for draft in FOLDER.glob("*.draft"):
        with contextlib.suppress(OSError):
            draft.unlink()


def code_of(source: bytes) -> str:
    """Returns a text that is equal for sources that differ only in comments and docstrings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
            start = 0 if ast.get_docstring(node) is None else 1
            node.body = node.body[start:] or [ast.Pass()]
    return ast.dump(tree)


def store_module(stem: str, source: bytes, *, reads_docstrings: bool) -> Path:
    """Writes a module, or finds one with the same code, and returns its path.

    If the code reads docstrings, only an identical file will do.
    """
    path = path_for(stem, ".py", source)
    if not path.is_file() and not reads_docstrings:
        code = code_of(source)
        others = FOLDER.glob(f"{stem}_{'?' * 12}.py")
        for other in sorted(others, key=lambda file: file.stat().st_mtime_ns, reverse=True):
            content = other.read_bytes()
            # A file that another version of Python wrote may not parse.
            with contextlib.suppress(SyntaxError):
                if other == path_for(stem, ".py", content) and code_of(content) == code:
                    return other
    return write(path, source)


def store_pickled_code(path: Path, content: bytes, meaning: bytes) -> Path:
    """Writes a pickle that holds code, or finds one with the same code, and returns its path.

    `meaning` stands for the pickle without its comments and docstrings. It cannot be computed from
    a stored pickle, so a small `.name` file records the first pickle that had each meaning.
    """
    note = path_for(path.stem.rpartition("_")[0], ".name", meaning)
    if note.is_file() and (first := FOLDER / note.read_text("utf-8")).is_file():
        return first
    write(path, content)
    write(note, path.name.encode())
    return path
