"""Stands between opc and the compiler or the linker, under their names on opc's PATH.

It makes each compile list its headers, keeps what a failed one printed, and puts back the flags that opc would have
damaged. It also splits a large binary: the first run of opc only records the compiles of the tiling keys, and the
second is handed their objects.

It starts once for each call, thousands of times for a large operator, so it imports as little as it can. That is why
its settings, which opc_run.py writes, and its records are in marshal's format: importing json would add half again.
"""

from __future__ import annotations

import hashlib
import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SETTINGS_VARIABLE = "SCONS_ASCEND_RELAY"
#: In a recorded command, these stand for opc's folder of generated files and for the object.
GENERATED = "{generated}"
OUTPUT = "{output}"
#: Only the compile of one tiling key for one core defines a macro that starts like this.
_KEY_COMPILE_MARK = "-Dauto_gen_"
_LINKER = "ld.lld"
_CUBE_HALF_ENDING = "_mix_aic.o"
#: One of these files tells what has been decided for a run.
POSTPONED = "postponed"
_NOT_POSTPONED = "not-postponed"
_VERSION_LENGTH = 16
#: A call leaves the fields of a KeyCompile and those of a Result in files with these endings.
KEY_COMPILE_SUFFIX = ".key"
RESULT_SUFFIX = ".result"


class _Relay:
    def __init__(self, settings: dict[str, Any], arguments: list[str]) -> None:
        self._settings = settings
        self._work = settings["work"]
        self._arguments = [settings["real_flags"].get(word, word) for word in arguments]
        self._record_stem = f"{self._work}/calls/{time.monotonic_ns():020}-{os.getpid()}"

    def link(self) -> int:
        if not os.path.exists(f"{self._work}/{POSTPONED}"):
            return self._run(self._settings["linker"], self._arguments)
        output = self._output()
        if output.endswith(_CUBE_HALF_ENDING):
            # For a mixed kernel that declares no type, the compiles of the other core follow this link.
            _write(output, b"")
            return 0
        # The objects are empty. opc has written all that the compiles need, so it is stopped here.
        return 1

    def compile(self) -> int:
        output = self._output()
        if not output:
            return self._run(self._settings["compiler"], self._arguments)
        command = self._as_recorded(output)
        if command:
            folder = os.path.dirname(output)
            version = self._keep_generated_files(folder, command)
            if ready_object := self._settings["objects"].get(compile_key(command, version)):
                _write(output, _read(ready_object))
                return 0
            is_postponed = self._should_postpone(folder)
            _write(f"{self._work}/{POSTPONED if is_postponed else _NOT_POSTPONED}", b"")
            self._record(KEY_COMPILE_SUFFIX, (command, version, os.path.basename(output), is_postponed))
            if is_postponed:
                _write(output, b"")
                return 0
        more_flags = [*self._settings["more_flags"], "-MD", "-MF", f"{self._record_stem}.d"]
        return self._run(self._settings["compiler"], [*self._arguments, *more_flags], shows_warnings=bool(command))

    def _output(self) -> str:
        if "-o" not in self._arguments:
            return ""
        return str(self._arguments[self._arguments.index("-o") + 1])

    def _as_recorded(self, output: str) -> list[str]:
        """Return the compile of a key in a form that can run elsewhere. Any other call gives an empty list."""
        is_key_compile = any(word.startswith(_KEY_COMPILE_MARK) for word in self._arguments)
        if not is_key_compile or not output.endswith(".o") or "-E" in self._arguments:
            return []
        recorded = []
        for word in self._arguments:
            word = OUTPUT if word == output else word.replace(os.path.dirname(output), GENERATED)
            if self._work not in word:
                recorded.append(word)
            elif not word.startswith("-I"):
                return []
        return recorded

    def _should_postpone(self, folder: str) -> bool:
        """Decide once for each run of opc, by the number of compiles in the Makefiles that it has written."""
        if os.path.exists(f"{self._work}/{POSTPONED}"):
            return True
        limit = self._settings["split_above"]
        if limit is None or os.path.exists(f"{self._work}/{_NOT_POSTPONED}"):
            return False
        count = 0
        for name in os.listdir(folder):
            if name.endswith(".mk"):
                with open(f"{folder}/{name}", errors="replace") as file:
                    count += sum(_KEY_COMPILE_MARK in line for line in file)
        return bool(max(count, 1) > limit)

    def _keep_generated_files(self, folder: str, command: list[str]) -> str:
        """Copy the wrapper and the tiling header, and return a name for what they hold now.

        opc may change them between two compiles, and removes them when it ends.
        """
        files = {}
        for word in command:
            _, placeholder, name = word.partition(f"{GENERATED}/")
            if placeholder and os.path.isfile(f"{folder}/{name}"):
                files[name] = self._without_this_place(_read(f"{folder}/{name}"))
        version = hashlib.sha256(repr(files).encode()).hexdigest()[:_VERSION_LENGTH]
        copies = f"{self._work}/generated/{version}"
        if not os.path.isdir(copies):
            os.makedirs(copies)
            for name, data in files.items():
                _write(f"{copies}/{name}", data)
        return version

    def _without_this_place(self, data: bytes) -> bytes:
        """The wrapper includes the kernel by its absolute path."""
        source = self._settings["source"]
        absolute = os.path.join(self._settings["project"], source)
        for path in (absolute, os.path.realpath(absolute)):
            data = data.replace(os.fsencode(f'"{path}"'), os.fsencode(f'"{source}"'))
        return data

    def _run(self, program: list[str], arguments: list[str], shows_warnings: bool = False) -> int:
        """The user's include folders start from the project's folder."""
        import subprocess

        argv = [*program, *arguments]
        result = subprocess.run(argv, cwd=self._settings["project"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        sys.stdout.buffer.write(result.stdout)
        if result.returncode != 0 or (shows_warnings and result.stdout):
            self._record(RESULT_SUFFIX, (tuple(argv), result.returncode, os.fsdecode(result.stdout)))
        return result.returncode

    def _record(self, suffix: str, fields: tuple[Any, ...]) -> None:
        _write(self._record_stem + suffix, marshal.dumps(fields))


def compile_key(command: list[str], version: str) -> str:
    """An object is handed over only for the very command and generated files that made it."""
    return repr((command, version))


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)


def main(called_as: str, *arguments: str) -> int:
    settings = marshal.loads(_read(os.environ[SETTINGS_VARIABLE]))
    relay = _Relay(settings, list(arguments))
    if os.path.basename(called_as) == _LINKER:
        return relay.link()
    return relay.compile()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
