"""What a program is, and what it accepts. Each question is put to a program once, until the program changes."""

from __future__ import annotations

import glob
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence

from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.placeholders import fill
from scons_ascend.model import Tool, Toolchain
from scons_ascend.toolchain.toolkit import system_folder

_TIME_LIMIT = 120


def output_of(argv: Sequence[str], environment: Mapping[str, str], folder: str | None = None) -> tuple[bool, str]:
    """Run a short command, and return whether it succeeded and what it printed."""
    try:
        done = subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**environment, "LC_ALL": "C"},
            cwd=folder,
            timeout=_TIME_LIMIT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    return done.returncode == 0, done.stdout.decode(errors="replace")


def which(name: str, tracker: FileTracker) -> str | None:
    folders = [""] if "/" in name else [folder for folder in os.get_exec_path() if folder]
    for path in (os.path.abspath(os.path.join(folder, os.path.expanduser(name))) for folder in folders):
        if tracker.digest(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


def command_named(text: str, variable: str, tracker: FileTracker) -> tuple[str, ...]:
    """Resolve a program that the user named. It may come with a launcher or arguments, as in 'ccache g++'."""
    try:
        first, *rest = [text] if os.path.exists(text) else shlex.split(text)
    except ValueError:
        first, rest = text, []
    if not (path := which(first, tracker)):
        raise AscendError(f"'{text}' is not a program that can be run", fix=f"Correct {variable}, or unset it.")
    return (path, *rest)


def identify(
    argv: tuple[str, ...], environment: Mapping[str, str], tracker: FileTracker, is_compiler: bool = False
) -> Tool:
    """Identify a program by content: its own, that of any program among its arguments, and of a compiler's helpers."""
    if not os.access(argv[0], os.X_OK):
        raise AscendError(f"{argv[0]} is not executable", fix=f"Run: chmod +x {shlex.quote(argv[0])}")
    files = [argv[0], *(path for word in argv[1:] if not word.startswith("-") and (path := which(word, tracker)))]
    version = ""
    if is_compiler:
        works, text = output_of([*argv, "--version"], environment)
        if not works:
            raise AscendError(f"'{shlex.join(argv)} --version' failed", fix=f"{text.strip()}\nMend or replace it.")
        # The first line alone: a later one holds the folder that it is installed in.
        version = text.partition("\n")[0].strip()
        if "clang" not in version:
            helpers = (output_of([*argv, f"-print-prog-name={n}"], environment)[1] for n in ("cc1plus", "as", "ld"))
            files += [path for helper in helpers if helper.strip() and (path := which(helper.strip(), tracker))]
    # A compiler or linker that is a thin front keeps its code in the library folder beside it.
    libraries = os.path.join(os.path.dirname(os.path.dirname(os.path.realpath(argv[0]))), "lib")
    if libraries not in ("/lib", "/usr/lib"):
        names = [name for name in tracker.listing(libraries) if re.match(r"lib(LLVM|clang-cpp|lld).*\.so", name)]
        files += sorted({os.path.realpath(f"{libraries}/{name}") for name in names})
    words = [os.path.basename(word) if os.path.isabs(word) else word for word in argv]
    return Tool(argv, digest_of(words, version, [tracker.digest(path) for path in files])[:32], version)


def try_compile(
    tool: Tool, toolchain: Toolchain, text: str, flags: Sequence[str], environment: Mapping[str, str]
) -> tuple[bool, str]:
    """Check the syntax of a tiny source for the family's last core."""
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        source = os.path.join(folder, "probe.cpp")
        with open(source, "w") as file:
            file.write(text)
        values = {"source": source, "arch": list(toolchain.cores.values())[-1].arch, "flags": flags}
        return output_of([*tool.argv, *fill(toolchain.commands["probe"][0][1:], values)], environment, folder)


def probe(tool: Tool, toolchain: Toolchain, environment: Mapping[str, str]) -> Tool:
    """Find out which of the toolchain's ``probed`` flags a compiler refuses, and where it finds standard headers."""
    if "probe" not in toolchain.commands:
        return tool

    def attempt(flags: Sequence[str], text: str = "#include <cstdint>\n") -> tuple[bool, str]:
        return try_compile(tool, toolchain, text, fill(flags, {"from": "/probe", "to": "probe"}), environment)

    works, text = attempt(toolchain.probed)
    if not works:
        works, text = attempt(())
        if not works and "cstdint" in text:
            tool = tool._replace(missed_dirs=standard_header_dirs())
        tool = tool._replace(rejects=tuple(flag for flag in toolchain.probed if not attempt([flag], "\n")[0]))
    listed = re.search(r"<\.\.\.> search starts here:\n(.*?)End of search list", text, re.DOTALL)
    return tool._replace(system_dirs=tuple(line.strip() for line in listed[1].splitlines()) if listed else ())


def standard_header_dirs() -> tuple[str, ...]:
    """Find the newest GCC's C++ headers. The device compiler misses them where, as on openEuler, the triple is odd."""
    found = glob.glob(f"{glob.escape(system_folder('/usr/include/c++'))}/*/cstdint")
    if not found:
        return ()
    newest = max(map(os.path.dirname, found), key=lambda path: [int(n) for n in re.findall(r"\d+", path)])
    include, version = os.path.dirname(os.path.dirname(newest)), os.path.basename(newest)
    machine = os.uname().machine
    inside, beside = glob.escape(newest), glob.escape(include)
    patterns = (f"{inside}/{machine}-*", f"{beside}/{machine}-*/c++/{version}", f"{inside}/backward")
    return (newest, *(path for pattern in patterns for path in sorted(glob.glob(pattern))))
