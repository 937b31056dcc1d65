"""ld.lld: resolve symbols and complain as LLD does, then let the host's linker lay the image out."""

import os
import struct

from . import objects
from .system import Refusal, read, run, value_of, write

PASSED = ("-r", "-x", "-q", "-s", "-S", "--strip-debug", "--strip-all", "--allow-multiple-definition")
IGNORED = ("-static", "--dependent-libraries", "--no-dependent-libraries", "--fatal-warnings", "--no-undefined")
HOST_MACHINES = {"x86_64": 62, "aarch64": 183}


def main(arguments, config, faults):
    if "--version" in arguments or arguments == ["-v"]:
        print("LLD 15.0.5 (compatible with GNU linkers)")
        return 0
    flags, paths, output = parse(arguments)
    inputs = resolve(paths, "--allow-multiple-definition" in flags)
    if "-r" not in flags:
        excuse_undefined(inputs)
        flags += ["-static", "-e", "0", "--build-id=none", "-z", "max-page-size=4096"]
    # The host's linker may record the names of its inputs, so they get plain ones in a folder of their own.
    folder = os.path.abspath(os.path.join(os.environ.get("TMPDIR") or "/tmp", "standin-" + os.urandom(8).hex()))
    names = [f"{index}.o" for index in range(len(inputs))]
    cwd = os.getcwd()
    os.mkdir(folder)
    os.chdir(folder)
    try:
        for name, (_, built) in zip(names, inputs, strict=True):
            write(name, built.as_host(HOST_MACHINES[os.uname().machine]))
        if run([config["ld"], *flags, *names, "-o", "image"], config):
            return 1
        image = objects.Object(read("image"))
    finally:
        for name in os.listdir(folder):
            os.unlink(name)
        os.chdir(cwd)
        os.rmdir(folder)
    # Like LLD, write a new file rather than through a hard link.
    if os.path.isfile(output):
        os.unlink(output)
    write(output, image.as_device(faults))
    return 0


def parse(arguments):
    flags, paths, folders, output, emulation = [], [], [], "a.out", None
    rest = iter(arguments)
    for argument in rest:
        if argument == "-m":
            emulation = value_of(argument, rest)
        elif argument == "-o":
            output = value_of(argument, rest)
        elif argument in PASSED or argument.startswith("-Ttext="):
            flags.append(argument)
        elif argument.startswith("-L"):
            folders.append(argument[2:] or value_of(argument, rest))
        elif argument.startswith("-l") or not argument.startswith("-"):
            paths.append(argument)
        elif argument not in IGNORED:
            raise Refusal(f"unknown argument '{argument}'")
    if emulation != "aicorelinux":
        raise Refusal(f"unknown emulation: {emulation}" if emulation else "target emulation unknown: -m is required")
    if "-r" in flags:
        flags = [flag for flag in flags if not flag.startswith("-Ttext=")]
    return flags, [find_library(path, folders) if path.startswith("-l") else path for path in paths], output


def find_library(flag, folders):
    for folder in folders:
        if os.path.exists(path := f"{folder}/lib{flag[2:]}.a"):
            return path
    raise Refusal(f"unable to find library {flag}")


def load(name, data):
    try:
        built = objects.Object(data) if data.startswith(b"\x7fELF\2\1") else None
    except (struct.error, IndexError, ValueError):
        raise Refusal(f"{name}: corrupt ELF file") from None
    if not built or built.type != objects.RELOCATABLE:
        raise Refusal(f"{name}: unknown file type")
    if built.machine != objects.DEVICE_MACHINE:
        raise Refusal(f"{name} is incompatible with aicorelinux")
    return name, built


def members(path, data):
    at = 8
    while at < len(data):
        name, size = data[at : at + 16].decode().strip(), int(data[at + 48 : at + 58])
        if name not in ("/", "//", "/SYM64/"):
            yield load(f"{path}({name.rstrip('/')})", data[at + 60 : at + 60 + size])
        at += 60 + size + size % 2


def definitions(built):
    return [symbol for symbol in built.symbols if symbol.section and symbol.binding != objects.LOCAL]


def undefined(inputs):
    defined = {symbol.name for _, built in inputs for symbol in definitions(built)}
    return [
        (name, symbol)
        for name, built in inputs
        for symbol in built.symbols
        if not symbol.section and symbol.binding == objects.GLOBAL and symbol.name not in defined
    ]


def resolve(paths, allow_duplicates):
    """Return the objects, and the archive members that they need, each with its name."""
    inputs, spare = [], []
    for path in paths:
        try:
            data = read(path)
        except OSError as error:
            raise Refusal(f"cannot open {path}: {error.strerror}") from None
        if data.startswith(b"!<arch>\n"):
            spare += members(path, data)
        else:
            inputs.append(load(path, data))
    if not inputs:
        raise Refusal("no input files")
    while spare:
        wanted = {symbol.name for _, symbol in undefined(inputs)}
        member = next((one for one in spare if any(symbol.name in wanted for symbol in definitions(one[1]))), None)
        if not member:
            break
        spare.remove(member)
        inputs.append(member)
    owners, errors = {}, []
    for name, built in inputs:
        for symbol in definitions(built):
            if not built.is_mergeable(symbol):
                if symbol.name in owners:
                    first = owners[symbol.name]
                    errors.append(f"duplicate symbol: {symbol.name}\n>>> defined in {first}\n>>> defined in {name}")
                owners[symbol.name] = name
    if errors and not allow_duplicates:
        raise Refusal(*errors)
    return inputs


def excuse_undefined(inputs):
    """Let references to the host's own run-time libraries stay unresolved, since the image never runs."""
    missing = undefined(inputs)
    if not missing:
        return
    import ctypes

    libraries = ctypes.CDLL("libstdc++.so.6")  # a look-up in it also searches libm, libc and libgcc
    errors = []
    for name, symbol in missing:
        plain = symbol.name.removesuffix(".cube").removesuffix(".vector")
        if plain.startswith(("__", "_GLOBAL_OFFSET_TABLE_", "_ZTH")) or hasattr(libraries, plain):
            symbol.binding = objects.WEAK
        else:
            errors.append(f"undefined symbol: {symbol.name}\n>>> referenced by {name}")
    if errors:
        raise Refusal(*errors)
