"""ld.lld: resolve symbols and complain as LLD does, then let the host's linker lay the image out."""

import os
import struct

from . import objects
from .system import Failed, Refusal, TemporaryFolder, read, run, value_of, write

PASSED = ("-r", "-x", "-q", "-s", "-S", "--strip-debug", "--strip-all", "--allow-multiple-definition")
IGNORED = ("-static", "--dependent-libraries", "--no-dependent-libraries", "--fatal-warnings", "--no-undefined")
HOST_MACHINES = {"x86_64": 62, "aarch64": 183}


ARCHIVE_MARK = b"!<arch>\n"
ELF64_MARK = b"\x7fELF\2\1"


class Command:
    def __init__(self, arguments):
        self.output = "a.out"
        self.flags = []  # what the host's linker gets
        emulation = None
        library_folders = []
        inputs = []  # paths and -l flags, in order
        rest = iter(arguments)
        for argument in rest:
            if argument == "-m":
                emulation = value_of(argument, rest)
            elif argument == "-o":
                self.output = value_of(argument, rest)
            elif argument in PASSED or argument.startswith("-Ttext="):
                self.flags.append(argument)
            elif argument.startswith("-L"):
                library_folders.append(argument.removeprefix("-L") or value_of(argument, rest))
            elif argument.startswith("-l") or not argument.startswith("-"):
                inputs.append(argument)
            elif argument not in IGNORED:
                raise Refusal(f"unknown argument '{argument}'")
        if not emulation:
            raise Refusal("target emulation unknown: -m is required")
        if emulation != "aicorelinux":
            raise Refusal(f"unknown emulation: {emulation}")
        if "-r" in self.flags:
            self.flags = [flag for flag in self.flags if not flag.startswith("-Ttext=")]
        self.paths = [path_of(argument, library_folders) for argument in inputs]


class Input:
    """An object file, or a member of an archive."""

    def __init__(self, name, data):
        self.name = name
        if not data.startswith(ELF64_MARK):
            raise Refusal(f"{name}: unknown file type")
        try:
            self.elf = objects.Object(data)
        except (struct.error, IndexError, ValueError):
            raise Refusal(f"{name}: corrupt ELF file") from None
        if self.elf.type != objects.RELOCATABLE:
            raise Refusal(f"{name}: unknown file type")
        if self.elf.machine != objects.DEVICE_MACHINE:
            raise Refusal(f"{name} is incompatible with aicorelinux")

    def definitions(self):
        return [symbol for symbol in self.elf.symbols if symbol.is_defined and symbol.binding != objects.LOCAL]

    def references(self):
        return [symbol for symbol in self.elf.symbols if not symbol.is_defined and symbol.binding == objects.GLOBAL]


def main(arguments, config, faults):
    if "--version" in arguments or arguments == ["-v"]:
        print("LLD 15.0.5 (compatible with GNU linkers)")
        return 0
    command = Command(arguments)
    inputs = load_inputs(command.paths)
    flags = command.flags
    if "--allow-multiple-definition" not in flags:
        check_duplicates(inputs)
    if "-r" not in flags:
        check_undefined(inputs)
        flags += ["-static", "-e", "0", "--build-id=none", "-z", "max-page-size=4096"]
    image = link_on_host(inputs, flags, config)
    # Like LLD, write a new file rather than through a hard link.
    if os.path.isfile(command.output):
        os.unlink(command.output)
    write(command.output, image.as_device(faults))
    return 0


def link_on_host(inputs, flags, config):
    """The host's linker may record the names of its inputs, so they get plain ones in a folder of their own."""
    cwd = os.getcwd()
    with TemporaryFolder() as folder:
        os.chdir(folder)
        try:
            names = []
            for index, file in enumerate(inputs):
                name = f"{index}.o"
                write(name, file.elf.as_host(HOST_MACHINES[os.uname().machine]))
                names.append(name)
            if run([config["ld"], *flags, *names, "-o", "image"], config) != 0:
                raise Failed(1)
            return objects.Object(read("image"))
        finally:
            os.chdir(cwd)


def path_of(argument, library_folders):
    """Return the file that an input names. It is a path already, or a -l flag."""
    if not argument.startswith("-l"):
        return argument
    for folder in library_folders:
        path = f"{folder}/lib{argument.removeprefix('-l')}.a"
        if os.path.exists(path):
            return path
    raise Refusal(f"unable to find library {argument}")


def load_inputs(paths):
    """Return the objects, and the members of archives that they need."""
    inputs = []
    unused_members = []
    for path in paths:
        try:
            data = read(path)
        except OSError as error:
            raise Refusal(f"cannot open {path}: {error.strerror}") from None
        if data.startswith(ARCHIVE_MARK):
            unused_members += archive_members(path, data)
        else:
            inputs.append(Input(path, data))
    if not inputs:
        raise Refusal("no input files")
    while member := first_needed(unused_members, inputs):
        unused_members.remove(member)
        inputs.append(member)
    return inputs


def archive_members(path, data):
    """Each member has a header of 60 bytes with its name and size as text, and starts at an even offset."""
    members = []
    offset = len(ARCHIVE_MARK)
    while offset < len(data):
        header = data[offset : offset + 60]
        name = header[:16].decode().strip()
        size = int(header[48:58])
        start = offset + 60
        is_index = name in ("/", "//", "/SYM64/")
        if not is_index:
            members.append(Input(f"{path}({name.rstrip('/')})", data[start : start + size]))
        offset = start + size + size % 2
    return members


def first_needed(members, inputs):
    wanted = undefined_names(inputs)
    for member in members:
        if any(symbol.name in wanted for symbol in member.definitions()):
            return member
    return None


def undefined_names(inputs):
    referenced = set()
    defined = set()
    for file in inputs:
        referenced.update(symbol.name for symbol in file.references())
        defined.update(symbol.name for symbol in file.definitions())
    return referenced - defined


def check_duplicates(inputs):
    defined_in = {}
    errors = []
    for file in inputs:
        for symbol in file.definitions():
            if file.elf.is_mergeable(symbol):
                continue
            if earlier := defined_in.get(symbol.name):
                errors.append(f"duplicate symbol: {symbol.name}\n>>> defined in {earlier}\n>>> defined in {file.name}")
            defined_in[symbol.name] = file.name
    if errors:
        raise Refusal(*errors)


def check_undefined(inputs):
    """References to the host's own run-time libraries may stay unresolved, since the image never runs."""
    undefined = undefined_names(inputs)
    errors = []
    for file in inputs:
        for symbol in file.references():
            if symbol.name not in undefined:
                continue
            if is_in_host_libraries(symbol.name):
                symbol.binding = objects.WEAK
            else:
                errors.append(f"undefined symbol: {symbol.name}\n>>> referenced by {file.name}")
    if errors:
        raise Refusal(*errors)


def is_in_host_libraries(symbol_name):
    name = symbol_name.removesuffix(".cube").removesuffix(".vector")
    if name.startswith(("__", "_GLOBAL_OFFSET_TABLE_", "_ZTH")):
        return True
    # The CPU subset calls the machine model where a toolkit's headers use the compiler's intrinsics.
    if name.startswith(("_ZN12scons_ascend7machine", "_ZNK12scons_ascend7machine")):
        return True
    import ctypes

    # A look-up in this library also searches libm, libc and libgcc.
    return hasattr(ctypes.CDLL("libstdc++.so.6"), name)
