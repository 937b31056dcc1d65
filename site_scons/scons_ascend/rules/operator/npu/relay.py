"""Stands between opc and the compiler or the linker, under their names on opc's PATH.

It makes each compile list its headers, keeps what a failed one printed, and puts back the flags that opc would have
damaged. It also splits a large binary: the first run of opc only records the compiles of the tiling keys, and the
second is handed their objects.

It starts once for each call, so it imports as little as it can. opc_run.py writes its settings.
"""

from __future__ import annotations

import json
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


class _Relay:
    def __init__(self, settings: dict[str, Any], arguments: list[str]) -> None:
        self._settings = settings
        self._work = settings["work"]
        self._arguments = [settings["real_flags"].get(word, word) for word in arguments]
        self._record_stem = f"{self._work}/calls/{time.monotonic_ns():020}-{os.getpid()}"

    def link(self) -> int:
        if os.path.isdir(f"{self._work}/postponed"):
            # The objects are empty. opc has written all that the compiles need, so it is stopped here.
            return 1
        return self._run(self._settings["linker"], self._arguments)

    def compile(self) -> int:
        if "-o" not in self._arguments:
            return self._run(self._settings["compiler"], self._arguments)
        output = self._arguments[self._arguments.index("-o") + 1]
        recorded = self._as_recorded(output)
        if recorded:
            ready_object = self._settings["objects"].get(json.dumps(recorded))
            if ready_object:
                _copy(ready_object, output)
                return 0
            if self._should_postpone(os.path.dirname(output)):
                self._keep_generated_files(os.path.dirname(output), "postponed")
                self._record({"command": recorded, "object": os.path.basename(output), "is_postponed": True})
                open(output, "wb").close()
                return 0
            self._keep_generated_files(os.path.dirname(output), "compiled")
            self._record({"command": recorded, "object": os.path.basename(output), "is_postponed": False})
        more_flags = [*self._settings["more_flags"], "-MD", "-MF", f"{self._record_stem}.d"]
        return self._run(self._settings["compiler"], [*self._arguments, *more_flags], shows_warnings=bool(recorded))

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
        if os.path.isdir(f"{self._work}/postponed"):
            return True
        limit = self._settings["split_above"]
        if limit is None or os.path.isdir(f"{self._work}/compiled"):
            return False
        count = 0
        for name in os.listdir(folder):
            if name.endswith(".mk"):
                with open(f"{folder}/{name}", errors="replace") as file:
                    count += sum(_KEY_COMPILE_MARK in line for line in file)
        return bool(max(count, 1) > limit)

    def _keep_generated_files(self, folder: str, name: str) -> None:
        """opc removes its wrapper and its tiling header when it ends."""
        os.makedirs(f"{self._work}/{name}", exist_ok=True)
        for file in os.listdir(folder):
            if file.endswith((".cpp", ".h")) and not os.path.exists(f"{self._work}/{name}/{file}"):
                _copy(f"{folder}/{file}", f"{self._work}/{name}/{file}")

    def _run(self, program: list[str], arguments: list[str], shows_warnings: bool = False) -> int:
        """The user's include folders start from the project's folder."""
        import subprocess

        argv = [*program, *arguments]
        result = subprocess.run(argv, cwd=self._settings["project"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        sys.stdout.buffer.write(result.stdout)
        if result.returncode != 0 or (shows_warnings and result.stdout):
            self._record({"argv": argv, "status": result.returncode, "text": os.fsdecode(result.stdout)})
        return result.returncode

    def _record(self, call: dict[str, Any]) -> None:
        with open(f"{self._record_stem}.json", "a") as file:
            file.write(json.dumps(call) + "\n")


def _copy(source: str, destination: str) -> None:
    with open(source, "rb") as source_file, open(destination, "wb") as destination_file:
        destination_file.write(source_file.read())


def main(called_as: str, *arguments: str) -> int:
    with open(os.environ[SETTINGS_VARIABLE]) as file:
        relay = _Relay(json.load(file), list(arguments))
    if os.path.basename(called_as) == _LINKER:
        return relay.link()
    return relay.compile()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
