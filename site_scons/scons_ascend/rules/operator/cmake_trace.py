"""Running an operator's CMakeLists.txt as a script, to learn which commands it calls and with what.

CMake itself decides the conditions and expands the variables. Each command that would build, write or start something
is replaced by one that does nothing.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position
from scons_ascend.files.io import digest_of

_COMMAND = re.compile(r"(?m)^\s*([A-Za-z_]\w*)\s*\(")
#: The commands that keep their meaning.
_EVALUATED = frozenset(
    (
        *("if", "elseif", "else", "endif", "foreach", "endforeach", "while", "endwhile", "break", "continue"),
        *("function", "endfunction", "macro", "endmacro", "return", "block", "endblock", "include", "message"),
        *("set", "unset", "option", "list", "string", "math", "file", "get_filename_component", "cmake_path"),
        *("cmake_parse_arguments", "cmake_policy", "separate_arguments"),
    )
)
_SECONDS_ALLOWED = 60


class CMakeCall(NamedTuple):
    #: In lower case.
    command: str
    #: With variables expanded, and lists taken apart.
    arguments: tuple[str, ...]
    at: Position


def calls_in(plan: Plan, path: str, variables: Mapping[str, str]) -> list[CMakeCall]:
    """Return the calls of a CMakeLists.txt in order. The answer is kept until a file behind it changes."""
    # The queries call this too, and their tracker cannot ask for a tool.
    cmake = plan.config.programs.tool("cmake")
    extra_key = digest_of(cmake, variables)
    return plan.tracker.memoize(f"cmake calls {path}", extra_key, lambda: _trace(plan, cmake.argv, path, variables))


def _trace(plan: Plan, cmake: tuple[str, ...], path: str, variables: Mapping[str, str]) -> list[CMakeCall]:
    text = os.fsdecode(plan.tracker.read(path) or b"")
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        all_variables = {
            "CMAKE_CURRENT_SOURCE_DIR": os.path.dirname(os.path.abspath(path)),
            "CMAKE_CURRENT_BINARY_DIR": folder,
            "CMAKE_BINARY_DIR": folder,
            **variables,
        }
        script = f"{folder}/script.cmake"
        Path(script).write_bytes(os.fsencode(_script(os.path.abspath(path), text, all_variables)))
        argv = [*cmake, "--trace-expand", "--trace-format=json-v1", f"--trace-redirect={folder}/trace", "-P", script]
        try:
            result = subprocess.run(
                argv, cwd=folder, capture_output=True, text=True, errors="replace", timeout=_SECONDS_ALLOWED
            )
        except subprocess.TimeoutExpired:
            raise AscendError(f"CMake did not end within {_SECONDS_ALLOWED} s", Position(path)) from None
        if result.returncode != 0:
            fix = f"{result.stderr.strip()}\nSet what it needs in 'cmake_variables', or 'from_cmake: false' for it."
            raise AscendError("CMake cannot read this file by itself", Position(path), fix)
        entries = [json.loads(line) for line in Path(f"{folder}/trace").read_text(errors="replace").splitlines()]

    calls = []
    for entry in entries:
        # The first entry states the format's version.
        if entry.get("file", script) != script:
            at = Position(plan.config.roots.shown(entry["file"]), entry["line"])
            calls.append(CMakeCall(entry["cmd"].lower(), _without_lists(entry["args"]), at))
    _depend_on_what_was_read(plan, calls)
    return calls


def _script(path: str, text: str, variables: Mapping[str, str]) -> str:
    lines = ["cmake_minimum_required(VERSION 3.17)"]
    for name in sorted({name.lower() for name in _COMMAND.findall(text)} - _EVALUATED):
        lines += [f"function({name})", "endfunction()"]
    for name, value in variables.items():
        lines.append(f"set({_quoted(name)} {_quoted(value)})")
    lines.append(f"include({_quoted(path)})")
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    escaped = re.sub(r'([\\"$])', r"\\\1", text)
    return f'"{escaped}"'


def _without_lists(arguments: list[str]) -> tuple[str, ...]:
    return tuple(word for word in ";".join(arguments).split(";") if word)


def _depend_on_what_was_read(plan: Plan, calls: list[CMakeCall]) -> None:
    for call in calls:
        plan.tracker.digest(call.at.file)
        for word, following in zip(call.arguments, call.arguments[1:], strict=False):
            if word in ("EXISTS", "IS_DIRECTORY"):
                plan.tracker.digest(following)
