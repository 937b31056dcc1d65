"""The shell script that a worker runs. It checks that the worker would compile what we would, and then compiles.

A worker puts the input root where it likes, and a compiler needs absolute paths to keep them out of an object.
So the script names each of our roots by a variable, and holds no path of this checkout.
"""

from __future__ import annotations

import hashlib
import os
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scons_ascend.engine.remote.worker_layout import OUTPUT_ROOT, TOP, WorkerLayout

SCRIPT_FILE = f"{TOP}/run.sh"
#: The digests of the files that the worker has its own copy of.
CHECKSUMS_FILE = f"{TOP}/checksums"
#: The script writes here what the compiler printed.
LOG_FILE = f"{TOP}/log"
#: The script writes here how the worker differs from this machine, if it does.
DIFFERENCE_FILE = f"{TOP}/difference"
#: The script writes here the absolute path of each root.
ROOTS_FILE = f"{TOP}/roots"
#: The portable path at which the worker keeps the preprocessed source.
PREPROCESSED_FILE = f"<{OUTPUT_ROOT}>/text"

_TEMPLATE = """\
top=$(cd {top} && pwd -P) || exit
differs() {{ printf '%s\\n' "$1" >"$top/difference"; exit 125; }}

{set_roots}
printf '%s\\0' {named_roots} >"$top/roots"
{set_environment}

said=$(cd {toolkit} && sha256sum -c --quiet "$top/checksums" 2>&1) || differs "its files differ from ours: $said"
cd {project} || exit
export PWD
{compiler} --version 2>&1 | head -n 1 | grep -qF -e {version} || differs "its compiler is of another version"
said=$({preprocess} 2>&1) || differs "it cannot preprocess the source: $said"
[ "$(sha256sum <{preprocessed})" = "{digest}  -" ] || differs "it preprocesses the source to another text"

{compile} >"$top/log" 2>&1
"""


class WorkerTask(NamedTuple):
    """What the script checks and runs. The commands and the environment have portable paths."""

    #: The root of the toolkit on the worker.
    toolkit: str
    environment: Mapping[str, str]
    compiler_argv: Sequence[str]
    compiler_version: str
    #: The command that writes PREPROCESSED_FILE.
    preprocess_argv: Sequence[str]
    preprocessed_digest: str
    compile_argv: Sequence[str]


def script_for(task: WorkerTask, layout: WorkerLayout) -> bytes:
    set_roots = []
    for name, folder in layout.folders.items():
        set_roots.append(f'{layout.shell_variable(name)}="$top"/{shlex.quote(folder)}')
    toolkit = "/"
    if "cann" in layout.root_names:
        toolkit = layout.quote("<cann>")
        variable = layout.shell_variable("cann")
        folder = shlex.quote(task.toolkit)
        set_roots.append(f'{variable}=$(cd {folder} && pwd -P) || differs "it has no toolkit at "{folder}')

    set_environment = []
    for name, value in sorted(task.environment.items()):
        set_environment.append(f"export {name}={layout.quote(value)}")
    named_roots = [layout.quote(f"{name}=<{name}>") for name in layout.root_names]

    text = _TEMPLATE.format(
        top=TOP,
        set_roots="\n".join(set_roots),
        named_roots=" ".join(named_roots),
        set_environment="\n".join(set_environment),
        toolkit=toolkit,
        project=layout.quote("<project>"),
        compiler=layout.quote_command(task.compiler_argv),
        version=shlex.quote(task.compiler_version),
        preprocess=layout.quote_command(task.preprocess_argv),
        preprocessed=layout.quote(PREPROCESSED_FILE),
        digest=task.preprocessed_digest,
        compile=layout.quote_command(task.compile_argv),
    )
    return os.fsencode(text)


def checksums_for(digests: Mapping[str, str]) -> bytes:
    """Return the content of CHECKSUMS_FILE. The script checks it from within the worker's toolkit."""
    if not digests:
        # sha256sum fails on an empty list.
        digests = {"/dev/null": hashlib.sha256(b"").hexdigest()}
    lines = []
    for portable_path, digest in sorted(digests.items()):
        lines.append(f"{digest}  {portable_path.removeprefix('<cann>/')}\n")
    return os.fsencode("".join(lines))


def parse_roots(data: bytes) -> dict[str, str]:
    """Read the content of ROOTS_FILE. Return each root's folder on the worker, by the root's name."""
    folders = {}
    for item in os.fsdecode(data).split("\0"):
        name, _, folder = item.partition("=")
        if folder:
            folders[name] = folder
    return folders
