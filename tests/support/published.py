"""Published packages that tests use as real input or as an oracle, installed once into the user's cache folder."""

import fcntl
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig

import platformdirs
import pytest

# Read at import, because tests change HOME and the environment.
CACHE = platformdirs.user_cache_path("scons-ascend-tests")
ENVIRONMENT = dict(os.environ)

# Packages that are read and never imported, with the options that select the same wheel on every machine.
DATA_ONLY = {
    "pto-kernels": ["--python-version=3.11", "--platform=manylinux_2_34_x86_64"],
    "mx-driving": ["--python-version=3.11", "--platform=manylinux2014_x86_64", "--no-compile"],
    "vllm-ascend": [
        "--python-version=3.11",
        "--platform=manylinux_2_34_x86_64",
        "--platform=manylinux_2_24_x86_64",
        "--no-compile",
    ],
}


def package(*requirements):
    """Return a folder that holds these packages and none of their dependencies, or skip the test."""
    folder, problem = _install(requirements)
    if problem:
        pytest.skip(f"cannot install {' '.join(requirements)}: {problem}")
    return folder


@functools.cache
def _install(requirements):
    name = re.match(r"[\w.-]+", requirements[0])[0]
    options = DATA_ONLY.get(name, [])
    target = options or [sys.implementation.cache_tag, sysconfig.get_platform()]
    folder = CACHE / f"{name}-{hashlib.sha256(repr((requirements, target)).encode()).hexdigest()[:12]}"
    if folder.is_dir():
        return folder, None
    try:
        CACHE.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return folder, None if folder.is_dir() else _pip(folder, [*options, *requirements])
    except (OSError, subprocess.TimeoutExpired) as error:
        return folder, str(error)


def _pip(folder, arguments):
    """Create the folder whole or not at all, and return what went wrong."""
    partial = f"{folder}.partial"
    shutil.rmtree(partial, ignore_errors=True)
    command = [sys.executable, "-m", "pip", "install", "--no-deps", "--only-binary=:all:", "--no-input", "--retries=1"]
    result = subprocess.run(
        [*command, "--target", partial, *arguments], env=ENVIRONMENT, capture_output=True, text=True, timeout=600
    )
    if result.returncode:
        return (result.stderr.strip().splitlines() or ["pip failed"])[-1]
    os.rename(partial, folder)
    return None
