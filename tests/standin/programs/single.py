"""bisheng on files with both host and device code, and as the linker of their objects.

Every pass is preprocessed, and the host's is compiled. In it a kernel's body is checked but never runs: a launch only
calls the runtime library, which prints the kernel's name.
"""

import os
import re
import zlib

from . import objects
from .compiler import ARCHS, DROPPED_KEYWORDS, arch_macros, check_arch, stack_size
from .host_code import MARKING_MACROS, as_host_code
from .system import Refusal, TemporaryFolder, default_object_name, read, run_or_fail, write

HALVES = {
    "dav-c220": ("dav-c220-cube", "dav-c220-vec"),
    "dav-c310": ("dav-c310-cube", "dav-c310-vec"),
    **{arch: (arch,) for arch in ARCHS},
}
NPU_ARCHS = {"dav-2002": "dav-m200", "dav-2201": "dav-c220", "dav-3510": "dav-c310"}
ASC_LIBRARIES = ("runtime", "ascendcl", "profapi", "unified_dlog", "mmpa", "ascend_dump", "c_sec", "error_manager")
MACROS = [*DROPPED_KEYWORDS, *MARKING_MACROS, "-D__gm__=", "-D__CCE__"]
# What an object may need of its link, and the flag that gives it. Every link gives "asc".
LINK_FLAG_FOR = {"cce": "--cce-fatobj-link", "cpu": "--run-mode=cpu", "sanitizer": "--cce-enable-sanitizer"}


def main(command, config):
    check_options(command, config)
    if command.modes - {"-c", "-dc"}:
        raise Refusal("the stand-in takes -E and -fsyntax-only with --cce-aicore-only alone")
    with TemporaryFolder() as folder:
        if command.modes:
            compile_only(command, folder, config)
        else:
            compile_and_link(command, folder, config)
    return 0


def compile_only(command, folder, config):
    source, language = command.sources[0]
    output = command.output or default_object_name(source)
    if language in ("asc", "cce"):
        compile_source(command, source, language, output, folder, config)
    else:
        # With no language flag before it, a file is host code.
        run_or_fail([config["cxx"], "-c", *command.passed, source, "-o", output], config)


def compile_and_link(command, folder, config):
    object_of = {}
    for index, (source, language) in enumerate(command.sources):
        if language in ("asc", "cce"):
            object_of[source] = f"{folder}/{index}.o"
            compile_source(command, source, language, object_of[source], folder, config)
    link(command, object_of, config)


def check_options(command, config):
    if command.asc_only and config["layout"] == "8":
        raise Refusal(f"unknown argument: '{command.asc_only[0]}'")
    if command.npu_arch is not None and command.npu_arch not in NPU_ARCHS:
        raise Refusal(f"unsupported NPU architecture '{command.npu_arch}'")
    if command.run_mode not in ("npu", "sim", "cpu"):
        raise Refusal(f"invalid value '{command.run_mode}' in '--run-mode='")


def check_language(command, language):
    if language == "asc" and "--cce-aicore-only" in command.device:
        raise Refusal("--cce-aicore-only does not go with the ASC language")
    if language == "asc" and not command.npu_arch:
        raise Refusal("the ASC language needs --npu-arch")
    if language == "cce" and ("-dc" in command.modes or command.run_mode != "npu"):
        raise Refusal("-dc and --run-mode need the ASC language")


def has_sanitizer(command):
    return "--cce-enable-sanitizer" in command.device or "--sanitizer" in command.device


def check_sanitizer(command):
    level = None
    for flag in command.passed:
        if flag.startswith("-O"):
            level = flag
    inlines = "--cce-ignore-always-inline=false" in command.device
    if has_sanitizer(command) and level == "-O0" and not inlines:
        raise Refusal("the sanitizer needs --cce-ignore-always-inline=false at -O0")


def link_needs(command, language):
    """Return what an object from this command needs of its link."""
    needs = {language}
    if command.run_mode == "cpu":
        needs.add("cpu")
    if has_sanitizer(command):
        needs.add("sanitizer")
    return needs


def compile_source(command, source, language, output, folder, config):
    check_language(command, language)
    check_sanitizer(command)
    arch = NPU_ARCHS.get(command.npu_arch, command.arch)
    check_arch(arch, HALVES)
    stack_size(command)  # This refuses a size that is no number.

    depfile = Depfile(command.passed, output)
    common = [*depfile.other_flags, *implied_flags(command, language, config)]
    device_texts = []
    for half in HALVES[arch]:
        flags = [*common, *arch_macros(half), *command.sides["aicore"].passed]
        device_texts.append(preprocess(source, flags, depfile, folder, config))
    host_flags = [*common, *command.sides["host"].passed]
    host_code, device_functions = as_host_code(preprocess(source, host_flags, depfile, folder, config))

    write(f"{folder}/host.ii", host_code.encode("latin-1"))
    flags = [*without_preprocessor_flags(host_flags), "-Wno-unused"]
    run_or_fail([config["cxx"], "-c", *flags, f"{folder}/host.ii", "-o", f"{folder}/host.o"], config)
    built = objects.Object(read(f"{folder}/host.o"))
    if "-dc" not in command.modes:
        check_defined(device_functions, built)
    built.add_section(".standin.flags", device_record(command, language, device_texts, config))
    write(output, built.as_host(built.machine))
    depfile.write()


def implied_flags(command, language, config):
    flags = []
    if command.run_mode == "cpu":
        flags.append("-DASCENDC_CPU_DEBUG=1")
    if language == "asc":
        flags += ["-isystem", f"{config['root']}/{config['machine']}-linux/asc/include"]
        flags += ["-isystem", f"{config['root']}/include"]
    return flags


class Depfile:
    """Takes the flags that ask for a depfile, and writes one for all the passes together."""

    def __init__(self, flags, output):
        self.other_flags = []
        values = {}
        rest = iter(flags)
        for flag in rest:
            if flag in ("-MF", "-MT", "-MQ"):
                values[flag] = next(rest)
            elif flag not in ("-MD", "-MMD", "-MP"):
                self.other_flags.append(flag)
        self.is_wanted = "-MD" in flags or "-MMD" in flags
        stem, _ = os.path.splitext(output)
        self.path = values.get("-MF", stem + ".d")
        self.target = values.get("-MT") or values.get("-MQ") or output
        self.names = []

    def add(self, rule):
        """Add the files in the depfile of one pass. Their names keep their escapes."""
        _, _, listed = rule.replace(b"\\\n", b" ").partition(b":")
        self.names += re.findall(rb"(?:\\.|\S)+", listed)

    def write(self):
        if self.is_wanted:
            target = os.fsencode(self.target.replace(" ", "\\ "))
            without_repeats = dict.fromkeys(self.names)
            write(self.path, target + b": " + b" \\\n ".join(without_repeats) + b"\n")


def preprocess(source, flags, depfile, folder, config):
    """Return the text of one pass, and add the files that it read to the depfile."""
    outputs = ["-o", f"{folder}/pass.ii", "-MD", "-MF", f"{folder}/pass.d", "-MT", "pass"]
    run_or_fail([config["cxx"], "-E", *MACROS, *flags, "-x", "c++", source, *outputs], config)
    depfile.add(read(f"{folder}/pass.d"))
    return read(f"{folder}/pass.ii").decode("latin-1")


def without_preprocessor_flags(flags):
    kept = []
    rest = iter(flags)
    for flag in rest:
        if flag in ("-I", "-isystem", "-iquote", "-idirafter", "-include", "-D", "-U"):
            next(rest)  # The flag's value goes too.
        elif not flag.startswith(("-I", "-D", "-U")):
            kept.append(flag)
    return kept


def check_defined(device_functions, built):
    """Without -dc, a device function must be defined in the file that calls it."""
    for symbol in built.symbols:
        if symbol.is_defined:
            continue
        for name in device_functions:
            # In a mangled name, each part comes after its length.
            if symbol.name == name or re.match(rf"_Z\w*{len(name)}{name}", symbol.name):
                raise Refusal(f"undefined device symbol: {symbol.name}")


def device_record(command, language, device_texts, config):
    """Return text for the object, so that it changes with the device code and its flags, as a real one would."""
    code = ""
    for text in device_texts:
        # Line markers and white space do not count.
        code += re.sub(r"(?m)^#.*|\s", "", text)
    checksum = zlib.crc32(code.encode("latin-1"))
    side = command.sides["aicore"]
    words = [config["stamp"], str(checksum), command.npu_arch or command.arch, *sorted(command.modes)]
    words += [*command.recorded, *command.device, *side.recorded, *side.device]
    for need in sorted(link_needs(command, language)):
        words.append(f"standin-needs-{need};")
    return os.fsencode(" ".join(words)) + b"\n"


def link(command, object_of, config):
    """``object_of`` has the objects of the sources that were on the same command line."""
    needed = set()
    for source, _ in command.sources:
        path = object_of.get(source, source)
        if path.endswith((".o", ".a")):
            for need in re.findall(rb"standin-needs-(\w+);", read(path)):
                needed.add(need.decode())
    given = link_needs(command, "asc")
    if object_of or "--cce-fatobj-link" in command.device:
        given.add("cce")
    errors = [f"these objects must be linked with {LINK_FLAG_FOR[need]}" for need in sorted(needed - given)]
    if errors:
        raise Refusal(*errors)

    root = config["root"]
    argv = [config["cxx"]]
    if needed:
        argv.append(f"{root}/.standin/startup.o")
    argv += [object_of.get(word, word) for word in command.linked]
    if "asc" in needed:
        argv += [f"-L{root}/lib64", "-Wl,--as-needed"]
        argv += [f"-l{name}" for name in ASC_LIBRARIES]
        argv += ["-Xlinker", "-rpath-link", "-Xlinker", f"{root}/devlib"]
    run_or_fail([*argv, "-o", command.output or "a.out"], config)
