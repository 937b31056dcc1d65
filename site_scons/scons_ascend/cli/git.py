"""What git knows of a project's past."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from scons_ascend.errors import AscendError

#: In a tree of git, an entry with this mode is a submodule.
_SUBMODULE_MODE = "160000"


def changed_since(revision: str, root: str) -> list[str]:
    """Return the files that differ from a revision, committed or not. A rename gives both names."""
    repository = _repository_of(root)
    commit = _commit_of(revision, repository)
    changed = _git(repository, "diff", "--name-only", "--no-renames", "-z", commit, "--")
    untracked = _git(repository, "ls-files", "--others", "--exclude-standard", "-z")
    return [os.path.join(repository, name).rstrip("/") for name in _entries(changed + untracked)]


@contextmanager
def checked_out(revision: str, root: str) -> Iterator[str]:
    """Yield the project's folder in a temporary copy of a revision."""
    repository = _repository_of(root)
    commit = _commit_of(revision, repository)
    changed = set(changed_since(revision, root))
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        copy = os.path.join(os.path.realpath(folder), "tree")
        # With an index of our own, that of the repository stays as it is.
        index = os.path.join(folder, "index")
        _git(repository, "read-tree", commit, GIT_INDEX_FILE=index)
        _git(repository, "checkout-index", "--all", f"--prefix={copy}/", GIT_INDEX_FILE=index)
        # Cache keys cover the files below the folder that has a .git, so the copy needs one too.
        os.makedirs(f"{copy}/.git")
        for name in _submodules(commit, repository):
            if f"{repository}/{name}" not in changed:
                # A submodule that has not changed is the same as the one that is checked out.
                os.rmdir(f"{copy}/{name}")
                os.symlink(f"{repository}/{name}", f"{copy}/{name}")
        yield os.path.normpath(os.path.join(copy, os.path.relpath(root, repository)))


def _repository_of(root: str) -> str:
    return _git(root, "rev-parse", "--show-toplevel").removesuffix("\n")


def _commit_of(revision: str, repository: str) -> str:
    as_commit = revision + "^{commit}"
    try:
        printed = _git(repository, "rev-parse", "--verify", "--end-of-options", as_commit)
    except AscendError:
        fix = "Name a commit, branch or tag. A shallow clone must fetch it first."
        raise AscendError(f"git knows no revision '{revision}'", fix=fix) from None
    # The commit is on the last line.
    return printed.splitlines()[-1]


def _submodules(commit: str, repository: str) -> list[str]:
    names = []
    for entry in _entries(_git(repository, "ls-tree", "-r", "-z", commit)):
        if entry.startswith(_SUBMODULE_MODE):
            _, _, name = entry.partition("\t")
            names.append(name)
    return names


def _entries(printed: str) -> list[str]:
    """Split what git prints with the option -z."""
    return [entry for entry in printed.split("\0") if entry]


def _git(folder: str, command: str, *arguments: str, **variables: str) -> str:
    """Run a command of git with some more environment variables, and return what it prints."""
    try:
        process = subprocess.run(
            ["git", command, *arguments],
            cwd=folder,
            env={**os.environ, **variables},
            capture_output=True,
        )
    except FileNotFoundError:
        raise AscendError("--since needs git, which is not on PATH", fix="Install it.") from None
    if process.returncode != 0:
        message = f"--since needs git, and 'git {command}' failed"
        raise AscendError(message, fix=process.stderr.decode(errors="replace"))
    return os.fsdecode(process.stdout)
