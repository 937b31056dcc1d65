"""Naming this copy of scons-ascend so that pip can install it on another machine."""

from __future__ import annotations

import json
import os
import subprocess
from importlib import metadata
from typing import Any
from urllib.parse import unquote, urlsplit


def requirement() -> str:
    """Return a URL for pip, or nothing if this copy came from no place that others can reach.

    The bare name is never returned: no public index has it, so anybody could publish under it.
    """
    origin = _direct_url()
    url = urlsplit(origin.get("url", ""))
    if url.scheme == "file" and "dir_info" in origin:
        return _pushed_commit(unquote(url.path))
    if url.scheme != "https":
        return ""
    text = _without_credentials(url.geturl())
    if checkout := origin.get("vcs_info"):
        text = f"{checkout['vcs']}+{text}@{checkout['commit_id']}"
    if folder := origin.get("subdirectory"):
        text += f"#subdirectory={folder}"
    return text


def _direct_url() -> dict[str, Any]:
    """Read the file that pip writes when it installs a package from a URL or a folder."""
    try:
        text = metadata.distribution("scons-ascend").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return {}
    origin: dict[str, Any] = json.loads(text or "{}")
    return origin


def _pushed_commit(clone: str) -> str:
    """Name the commit that a clone is at, if its https remote has that commit."""
    if not os.path.exists(os.path.join(clone, ".git")):
        return ""
    url = _git(clone, "remote", "get-url", "origin")
    if not url.startswith("https:") or not _git(clone, "branch", "--remotes", "--contains", "HEAD", "origin/*"):
        return ""
    return f"git+{_without_credentials(url)}@{_git(clone, 'rev-parse', 'HEAD')}"


def _git(clone: str, *arguments: str) -> str:
    """Return what git prints. A failure gives nothing."""
    try:
        done = subprocess.run(["git", *arguments], cwd=clone, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.strip()


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    _, _, host = parts.netloc.rpartition("@")
    return parts._replace(netloc=host).geturl()
