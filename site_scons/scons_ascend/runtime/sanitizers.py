"""Run a CPU image that was built with sanitizers, and recognise their reports."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

_REPORT = re.compile(r"ERROR: (?P<address>\w+Sanitizer: \S+)|: (?P<undefined>runtime error: .*)")
#: A line that ldd prints, such as "libasan.so.8 => /lib/libasan.so.8 (0x7f00)".
_LDD_LINE = re.compile(r"^\s*(?P<name>\S+) => (?P<path>/.*) \(0x", re.MULTILINE)
_ASAN_LIBRARIES = ("libasan", "libclang_rt.asan")
_CXX_LIBRARIES = ("libstdc++", "libc++")


def first_report(error_output: str) -> str | None:
    """Return the summary of the first sanitizer report in a process's standard error."""
    report = _REPORT.search(error_output)
    if report is None:
        return None
    return report["address"] or report["undefined"]


def environment_for(image_path: Path) -> dict[str, str]:
    """Return the environment of a Python process that will load the image."""
    ldd = subprocess.run(["ldd", image_path], capture_output=True, text=True, errors="replace")
    # ASan must be the first library in a process. To let exceptions pass, it must also find the C++ library there.
    preloaded = _library_paths(ldd.stdout, _ASAN_LIBRARIES) + _library_paths(ldd.stdout, _CXX_LIBRARIES)

    environment = dict(os.environ)
    environment["LD_PRELOAD"] = _joined(*preloaded, os.environ.get("LD_PRELOAD", ""))
    environment["ASAN_OPTIONS"] = _joined(os.environ.get("ASAN_OPTIONS", ""), "detect_leaks=0")
    environment["UBSAN_OPTIONS"] = _joined(os.environ.get("UBSAN_OPTIONS", ""), "halt_on_error=1")
    return environment


def _library_paths(ldd_output: str, name_prefixes: tuple[str, ...]) -> list[str]:
    paths = []
    for line in _LDD_LINE.finditer(ldd_output):
        if line["name"].startswith(name_prefixes):
            paths.append(line["path"])
    return paths


def _joined(*items: str) -> str:
    return ":".join(items).strip(":")
