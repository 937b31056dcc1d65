"""What a bug report needs beside the faults: the versions, the system, and what steered this run."""

from __future__ import annotations

import os
import platform
import shlex
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from scons_ascend import PACKAGE, __version__
from scons_ascend.doctor.findings import OK, WARNING, Findings
from scons_ascend.manifest.unused_words import unknown_words
from scons_ascend.manifest.variables import HELP, SOC_VERSION, words_for_the_tool
from scons_ascend.toolchain.toolkit import system_folder
from scons_ascend.workspace.programs import COMPILE_VARIABLES, LINK_VARIABLES

#: Only these are shown, because any other variable might hold a secret.
_VARIABLES = (
    SOC_VERSION,
    "ASCEND_HOME_PATH",
    "ASCEND_TOOLKIT_HOME",
    "ASCEND_INSTALL_PATH",
    "ASCEND_OPP_PATH",
    "ASCEND_RT_VISIBLE_DEVICES",
    "PYASC_COMPILER",
    "PYASC_LINKER",
    "CXX",
    "LD_LIBRARY_PATH",
    *COMPILE_VARIABLES,
    *LINK_VARIABLES,
)
_DRIVER_VERSION_FILE = "/usr/local/Ascend/driver/version.info"


def add_facts(findings: Findings, words: Mapping[str, str]) -> None:
    """``words`` are those of the command line, as they were typed."""
    versions = f"Python {platform.python_version()}, SCons {_version_of('SCons')}, NumPy {_version_of('numpy')}"
    findings.add("scons-ascend", OK, f"{__version__} in {PACKAGE}\n{versions}")
    findings.add("system", OK, _system())
    with suppress(OSError):
        text = Path(system_folder(_DRIVER_VERSION_FILE)).read_text("utf-8", "replace")
        first_line, _, _ = text.partition("\n")
        findings.add("driver", OK, first_line, details=text)

    given = {name: value for name, value in words_for_the_tool(words).items() if name in HELP}
    # The address of a server says nothing about a build's faults, and is nobody else's business.
    shown = [f"{name}={value}" for name, value in given.items() if not name.startswith("remote")]
    variables = [f"{name}={os.environ[name]}" for name in dict.fromkeys(_VARIABLES) if os.environ.get(name)]
    findings.add("variables", OK, shlex.join(shown) or "none given", details="\n".join(variables))

    unknown = [name for name, value in words.items() if HELP.keys().isdisjoint(words_for_the_tool({name: value}))]
    for word in unknown_words(unknown, prefix="", scripts=None):
        findings.add("unused variable", WARNING, word.message, word.fix)


def _version_of(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


def _system() -> str:
    parts = [platform.platform()]
    with suppress(OSError):
        parts.insert(0, platform.freedesktop_os_release()["PRETTY_NAME"])
    return ", ".join(parts)
