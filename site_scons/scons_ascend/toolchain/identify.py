"""Asking a program what it is and what it accepts. Callers keep the answers until it changes."""

import errno
import glob
import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.files import globs
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.placeholders import fill
from scons_ascend.model import Tool, Toolchain
from scons_ascend.toolchain.header_order import HeaderOrder, Markers
from scons_ascend.toolchain.linker import Linker
from scons_ascend.toolchain.toolkit import system_folder
from scons_ascend.toolchain.wrapper_scripts import Mentions, mentions_in

_TIME_LIMIT_SECONDS = 120
#: The programs that GCC runs to compile, assemble and link.
_GCC_HELPERS = ("cc1plus", "as", "ld")
#: The statuses of a shell whose command was stopped from outside.
_STOPPED_BEHIND_SHELL = tuple(128 + number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM))
#: What a compiler driver prints when the machine, and not the question, made it fail.
_MACHINE_TROUBLE = (
    r"(Killed|Terminated|Interrupt) signal terminated|unable to execute command: (Killed|Terminated|Interrupt)"
    r"|terminated with signal|out of memory|Cannot allocate memory|No space left on device|Disk quota exceeded"
    r"|Resource temporarily unavailable"
)
#: The reasons for which a sound program may fail to start.
_SHORTAGES = (errno.ENOMEM, errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ETXTBSY)


class Output(NamedTuple):
    succeeded: bool
    #: What the command printed on both streams, or why it could not run.
    text: str


def output_of(argv: Sequence[str], environment: Mapping[str, str], folder: str | None = None) -> Output:
    """Run a short command. One that could not finish has given no answer, so that is an error and nobody keeps it."""
    try:
        done = subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**environment, "LC_ALL": "C"},
            cwd=folder,
            timeout=_TIME_LIMIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise _unanswered(argv, f"took more than {_TIME_LIMIT_SECONDS} s") from None
    except OSError as error:
        if error.errno in _SHORTAGES:
            raise _unanswered(argv, f"could not start ({error.strerror})") from None
        return Output(succeeded=False, text=str(error))

    text = done.stdout.decode(errors="replace")
    if done.returncode == 0:
        return Output(succeeded=True, text=text)
    if done.returncode < 0:
        raise _unanswered(argv, f"was killed by signal {-done.returncode}")
    if done.returncode in _STOPPED_BEHIND_SHELL:
        raise _unanswered(argv, f"was killed by signal {done.returncode - 128}")
    if trouble := re.search(_MACHINE_TROUBLE, text):
        raise _unanswered(argv, f"failed with '{trouble[0]}'")
    return Output(succeeded=False, text=text)


def _unanswered(argv: Sequence[str], how: str) -> AscendError:
    message = f"a probe of {os.path.basename(argv[0])} {how}"
    fix = f"The probe was: {shlex.join(argv)}\nCheck the machine's memory, disk and load, and try again."
    return AscendError(message, fix=fix)


def which(name: str, tracker: FileTracker) -> str | None:
    """Find a program as a shell would. The tracker notes each place that is tried."""
    for place in _places_to_try(name):
        path = os.path.abspath(place)
        if tracker.digest(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


def _places_to_try(name: str) -> list[str]:
    expanded = os.path.expanduser(name)
    if "/" in name:
        return [expanded]
    return [os.path.join(folder, expanded) for folder in os.get_exec_path() if folder]


def command_named(text: str, variable: str, tracker: FileTracker) -> tuple[str, ...]:
    """Resolve a program that the user named. It may have several words, as in 'ccache g++'."""
    program, *arguments = _split_command(text, tracker)
    path = which(program, tracker)
    if not path:
        fix = f"Correct {variable}, or unset it."
        raise AscendError(f"'{text}' is not a program that can be run", fix=fix)
    return (path, *arguments)


def _split_command(text: str, tracker: FileTracker) -> list[str]:
    """Split a text into words, unless it is the name of a file or cannot be split."""
    if tracker.digest(text):
        return [text]
    try:
        return shlex.split(text) or [text]
    except ValueError:
        return [text]


def identify(
    argv: tuple[str, ...],
    environment: Mapping[str, str],
    tracker: FileTracker,
    is_compiler: bool = False,
) -> Tool:
    """Identify a command by the content of the programs that it runs, wherever they are."""
    program, *arguments = argv
    if not os.access(program, os.X_OK):
        raise AscendError(f"{program} is not executable", fix=f"Run: chmod +x {shlex.quote(program)}")
    files = [program, *_programs_among(arguments, tracker)]
    version = ""
    values = []
    if is_compiler:
        version, installed_in = _compiler_version(argv, environment)
        if "clang" not in version:
            files += _gcc_helpers(argv, environment, tracker)
        elif installed_in:
            files += _programs_among([f"{installed_in}/clang"], tracker)
        behind = behind_scripts(files, environment, tracker)
        files += behind.programs
        # A value with a path in it differs from machine to machine, and counts by the program that it leads to.
        set_variables = [name for name in behind.variables if name in environment]
        values = [(name, environment[name]) for name in set_variables if "/" not in environment[name]]
    for file in list(files):
        files += _llvm_libraries(file, tracker)
    words = [os.path.basename(word) if os.path.isabs(word) else word for word in argv]
    digests = list(dict.fromkeys(tracker.digest(path) for path in files))
    identity = digest_of(words, version, digests, values)[:32]
    return Tool(argv, identity, version)


def _programs_among(arguments: Sequence[str], tracker: FileTracker) -> list[str]:
    programs = []
    for argument in arguments:
        if argument.startswith("-"):
            continue
        path = which(argument, tracker)
        if path:
            programs.append(path)
    return programs


def behind_scripts(words: Sequence[str], environment: Mapping[str, str], tracker: FileTracker) -> Mentions:
    """Return the programs that the scripts among some words run, at any depth, and the variables that they read."""
    programs = _programs_among(words, tracker)
    variables = []
    for program in programs:
        mentions = mentions_in(program, environment, tracker)
        variables += mentions.variables
        for name in mentions.programs:
            # Only what may be a program is hashed. A script also names its logs, which change in every build.
            is_data = os.path.isfile(name) and not os.access(name, os.X_OK)
            path = None if is_data or os.path.isdir(name) else which(name, tracker)
            if path and path not in programs:
                programs.append(path)
    return Mentions(programs, variables)


def _compiler_version(argv: tuple[str, ...], environment: Mapping[str, str]) -> tuple[str, str]:
    """Return the version, and the folder that clang says it is installed in."""
    output = output_of([*argv, "--version"], environment)
    if not output.succeeded:
        fix = f"{output.text.strip()}\nMend or replace it."
        raise AscendError(f"'{shlex.join(argv)} --version' failed", fix=fix)
    # A later line holds the folder that the compiler is installed in, which must not count.
    first_line, _, _ = output.text.partition("\n")
    installed_in = re.search(r"^InstalledDir: (.+)", output.text, re.MULTILINE)
    return first_line.strip(), installed_in[1] if installed_in else ""


def _gcc_helpers(argv: tuple[str, ...], environment: Mapping[str, str], tracker: FileTracker) -> list[str]:
    """Return the programs that GCC runs, and its own driver, which a wrapper hides."""
    drivers = re.findall(r"^COLLECT_GCC=(.+)", output_of([*argv, "-v"], environment).text, re.MULTILINE)
    helpers = _programs_among(drivers, tracker)
    for name in _GCC_HELPERS:
        answer = output_of([*argv, f"-print-prog-name={name}"], environment).text.strip()
        if not answer:
            continue
        path = which(answer, tracker)
        if path:
            helpers.append(path)
    return helpers


def _llvm_libraries(program: str, tracker: FileTracker) -> list[str]:
    """Return LLVM's libraries in the lib folder beside a program. They may hold most of its code."""
    bin_folder = os.path.dirname(os.path.realpath(program))
    lib_folder = os.path.join(os.path.dirname(bin_folder), "lib")
    if lib_folder in ("/lib", "/usr/lib"):
        return []
    libraries = set()
    for name in tracker.listing(lib_folder):
        if re.match(r"lib(LLVM|clang-cpp|lld).*\.so", name):
            libraries.add(os.path.realpath(f"{lib_folder}/{name}"))
    return sorted(libraries)


def try_compile(
    tool: Tool,
    toolchain: Toolchain,
    text: str,
    flags: Sequence[str],
    environment: Mapping[str, str],
) -> Output:
    """Check the syntax of a tiny source for one of the family's cores. Any would do, as they take the same flags."""
    *_, last_core = toolchain.cores.values()
    command = toolchain.commands["probe"][0]
    # The tool takes the place of the command's program.
    _, *arguments = command
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        source = os.path.join(folder, "probe.cpp")
        with open(source, "w") as file:
            file.write(text)
        values = {"source": source, "arch": last_core.arch, "flags": flags}
        return output_of([*tool.argv, *fill(arguments, values)], environment)


def probe(tool: Tool, toolchain: Toolchain, environment: Mapping[str, str], tracker: FileTracker) -> Tool:
    """Find out which ``probed`` flags a compiler refuses, and where it finds headers."""
    if "probe" not in toolchain.commands:
        return tool

    def compile_with(flags: Sequence[str], text: str = "#include <cstdint>\n") -> Output:
        # A flag that maps paths, such as -ffile-prefix-map={from}={to}, needs some pair of paths to be tried.
        filled_flags = fill(flags, {"from": "/probe", "to": "probe"})
        return try_compile(tool, toolchain, text, filled_flags, environment)

    rejects = []
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        markers = Markers(folder)
        output = compile_with([*toolchain.probed, *markers.flags])
        if not output.succeeded:
            # The cause is a flag, the header, or both. So each is tried without the others.
            output = compile_with(markers.flags)
            if not output.succeeded and "cstdint" in output.text:
                tool = tool._replace(missed_dirs=standard_header_dirs(tracker))
            rejects = [flag for flag in toolchain.probed if not compile_with([flag], text="\n").succeeded]
    order = _watched(markers.order_in(output.text), tracker)
    return tool._replace(rejects=tuple(rejects), system_dirs=order.own_folders, header_order=order.places)


def header_order(
    tool: Tool,
    toolchain: Toolchain,
    language: str,
    flags: Sequence[str],
    environment: Mapping[str, str],
    tracker: FileTracker,
) -> HeaderOrder:
    """Ask a compiler where it finds headers, with some flags. With no ``language``, the toolchain's probe is run."""
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        markers = Markers(folder)
        all_flags = [*flags, *markers.flags]
        if language:
            output = output_of([*tool.argv, "-E", "-x", language, os.devnull, *all_flags], environment)
        else:
            output = try_compile(tool, toolchain, "\n", all_flags, environment)
    return _watched(markers.order_in(output.text), tracker)


def _watched(order: HeaderOrder, tracker: FileTracker) -> HeaderOrder:
    """The compiler has to be asked again once a folder appears that it has left out."""
    for folder in order.missing:
        tracker.digest(folder)
    return order


def describe_linker(driver: Sequence[str], environment: Mapping[str, str]) -> Linker:
    """Ask a compiler driver about the linker that it runs."""
    help_text = output_of([*driver, "-Wl,--help"], environment).text
    listing = output_of([*driver, "-print-search-dirs"], environment).text
    folders = []
    if match := re.search(r"^libraries: =?(?P<folders>.*)", listing, re.MULTILINE):
        folders = [os.path.realpath(folder) for folder in match["folders"].split(":") if folder]
    return Linker(
        lists_its_reads="--dependency-file" in help_text,
        traces_its_reads="--trace" in help_text,
        versions_symbols="--default-symver" in help_text,
        library_dirs=tuple(dict.fromkeys(folders)),
    )


def standard_header_dirs(tracker: FileTracker) -> tuple[str, ...]:
    """Find the C++ headers of the newest GCC.

    The device compiler misses them where GCC's target has an unusual name, as on openEuler.
    """
    include = system_folder("/usr/include")
    headers = globs.expand(include, "c++/*/cstdint", tracker)
    if not headers:
        return ()
    newest = max(map(os.path.dirname, headers), key=_numbers_in)
    version = os.path.basename(newest)
    machine = os.uname().machine
    folders = [newest]
    folders += sorted(glob.glob(f"{glob.escape(newest)}/{machine}-*"))
    folders += sorted(glob.glob(f"{glob.escape(include)}/{machine}-*/c++/{version}"))
    folders += glob.glob(f"{glob.escape(newest)}/backward")
    return tuple(folders)


def _numbers_in(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]
