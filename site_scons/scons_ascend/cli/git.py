"""What git knows of a project's past."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from scons_ascend.errors import AscendError


def changed_since(revision: str, root: str) -> list[str]:
    """Return the files that differ from a revision, committed or not. A rename counts under both names."""
    top, commit = _locate(revision, root)
    names = _git(top, "diff", "--name-only", "--no-renames", "-z", commit, "--")
    names += _git(top, "ls-files", "--others", "--exclude-standard", "-z")
    return [os.path.join(top, name).rstrip("/") for name in names.split("\0") if name]


@contextmanager
def checked_out(revision: str, root: str) -> Iterator[str]:
    """Yield the project's folder in a temporary copy of a revision. The repository's index is left alone."""
    top, commit = _locate(revision, root)
    changed = set(changed_since(revision, root))
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        copy = os.path.join(os.path.realpath(folder), "tree")
        _git(top, "read-tree", commit, GIT_INDEX_FILE=f"{folder}/index")
        _git(top, "checkout-index", "--all", f"--prefix={copy}/", GIT_INDEX_FILE=f"{folder}/index")
        # The digests tell the repository's files from the machine's by this mark.
        os.makedirs(f"{copy}/.git")
        for entry in _git(top, "ls-tree", "-r", "-z", commit).split("\0"):
            name = entry.partition("\t")[2]
            if entry.startswith("160000") and f"{top}/{name}" not in changed:
                # A submodule that has not changed is the same as the one at hand.
                os.rmdir(f"{copy}/{name}")
                os.symlink(f"{top}/{name}", f"{copy}/{name}")
        yield os.path.normpath(os.path.join(copy, os.path.relpath(root, top)))


def _locate(revision: str, root: str) -> tuple[str, str]:
    top = _git(root, "rev-parse", "--show-toplevel").removesuffix("\n")
    try:
        return top, _git(top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").split()[-1]
    except AscendError:
        fix = "Name a commit, branch or tag. A shallow clone must fetch it first."
        raise AscendError(f"git knows no revision '{revision}'", fix=fix) from None


def _git(folder: str, *words: str, **variables: str) -> str:
    try:
        done = subprocess.run(["git", *words], cwd=folder, env={**os.environ, **variables}, capture_output=True)
    except FileNotFoundError:
        raise AscendError("--since needs git, which is not on PATH", fix="Install it.") from None
    if done.returncode:
        raise AscendError(f"--since needs git, and 'git {words[0]}' failed", fix=done.stderr.decode(errors="replace"))
    return os.fsdecode(done.stdout)
