"""bisheng and ccec: check a device compile's command line, run the host's compiler, and relabel its object."""

import os
import sys

from . import objects
from .system import Refusal, read, run, value_of, write

# arch: __NPU_ARCH__, __CCE_AICORE__, the other macros
ARCHS = {
    "dav-c100": (1001, 100, "__DAV_C100__"),
    "dav-m200": (2002, 200, "__DAV_M200__"),
    "dav-m200-vec": (2002, 200, "__DAV_M200_VEC__"),
    "dav-m300": (3002, 300, "__DAV_M300__"),
    "dav-l300": (3003, 300, "__DAV_L300__"),
    "dav-l311": (3113, 311, "__DAV_L311__"),
    "dav-c220-cube": (2201, 220, "__DAV_C220_CUBE__", "__DAV_CUBE__"),
    "dav-c220-vec": (2201, 220, "__DAV_C220_VEC__", "__DAV_VEC__"),
    "dav-c310-cube": (3510, 310, "__DAV_C310_CUBE__", "__DAV_CUBE__"),
    "dav-c310-vec": (3510, 310, "__DAV_C310_VEC__", "__DAV_VEC__"),
}
CCE_FLAGS = {
    *("--cce-aicore-only", "--cce-auto-sync", "--cce-disable-kernel-global-attr-check", "--cce-enable-print"),
    *("--cce-enable-sanitizer", "--cce-ignore-always-inline", "--cce-long-call", "--cce-mask-opt", "-cce-enable-mix"),
    *("--cce-fatobj-link", "--sanitizer"),
}
LINK_FLAGS = ("-L", "-l", "-Wl,", "-shared", "-static", "-rdynamic", "-fuse-ld")
LLVM_OPTIONS = ("-api-deps-filter", "-disable-", "-instcombine-")
PATH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter", "-include", "-D", "-U", "-MF", "-MT", "-MQ")
# These shape the object only through the text that the compiler reads, or not at all.
UNRECORDED = (*PATH_FLAGS, "-M", "-W", "-w", "-fdiagnostics-", "-ffile-prefix-map", "-fdebug-prefix", "-fmacro-prefix")
CLANG_ONLY = {
    "-gline-tables-only": "-g1",
    "-fcolor-diagnostics": "-fdiagnostics-color=always",
    "-fno-color-diagnostics": "-fdiagnostics-color=never",
}
KEYWORDS = [
    "-D__global__=__attribute__((cce_kernel))",
    "-D__mix__(cube,vec)=",
    *(f"-D__{word}__=" for word in ("vector", "cube", "host", "ubuf", "cbuf", "ca", "cb", "cc", "fbuf")),
]
# Preprocessed text spells the keywords as the vendor's build scripts expect to find them.
PREPROCESSING = ["-D__aicore__=[aicore]", "-D__gm__=__attribute__((cce_global))"]
# Protected visibility, which no kernel asks for, carries the mark of an entry into the object.
COMPILING = ["-D__aicore__=", "-D__gm__=", '-Dcce_kernel=__visibility__("protected"),__used__', "-Dcce_global="]


class Command:
    def __init__(self, arguments, is_side=False):
        self.language = self.arch = self.output = self.sync_log = self.npu_arch = None
        self.run_mode = "npu"
        self.asc_only = []  # the arguments that CANN 8 does not know
        self.sides = {side: Command((), is_side=True) for side in ("host", "aicore") if not is_side}
        self.linked = []  # what the host's linker gets, in order
        self.modes = set()
        self.sources = []  # each with the language in force where it stood
        self.device = []
        self.passed = []
        self.recorded = []
        rest = iter(arguments)
        for argument in rest:
            self.take(argument, rest)

    def take(self, argument, rest):
        name, _, value = argument.partition("=")
        if argument in ("-c", "-dc", "-E", "-fsyntax-only"):
            self.modes.add(argument)
        elif argument in ("-Xhost-start", "-Xaicore-start") and self.sides:
            self.take_side(argument[2:].removesuffix("-start"), rest)
        elif argument == "--asc-aicore-lang":
            self.language = "asc"
            self.asc_only.append(argument)
        elif name in ("--npu-arch", "--run-mode"):
            setattr(self, name[2:].replace("-", "_"), value)
            self.asc_only.append(argument)
        elif argument in ("-Xlinker", "-L", "-l"):
            self.linked += [argument, value_of(argument, rest)]
        elif argument.startswith(LINK_FLAGS):
            self.linked.append(argument)
        elif argument.startswith("-o"):
            self.output = argument[2:] or value_of(argument, rest)
        elif argument.startswith("-x"):
            self.language = argument[2:] or value_of(argument, rest)
        elif argument == "--cce-aicore-lang":
            self.language = "cce"
        elif name == "--cce-aicore-arch":
            self.arch = value
        elif name == "-cce-auto-sync-log":
            self.sync_log = value
        elif name in CCE_FLAGS:
            self.device.append(argument)
        elif argument == "-mllvm":
            option = value_of(argument, rest)
            driver_flag = option.startswith(("-D", "-I", "-O", "-M", "-std=")) or option in CCE_FLAGS
            if driver_flag or option in ("-mllvm", "-c", "-g", "-o", "-x") or not option.startswith("-"):
                raise Refusal(f"(LLVM option parsing): Unknown command line argument '{option}'")
            self.device.append(option)
        elif argument.startswith(("--cce", "-cce", "--npu-", "--asc-", "-Xhost-", "-Xaicore-", *LLVM_OPTIONS)):
            raise Refusal(f"unknown argument: '{argument}'")
        elif argument in PATH_FLAGS:
            self.passed += [argument, value_of(argument, rest)]
        elif argument == "-" or not argument.startswith("-"):
            self.sources.append((argument, self.language or ("asc" if argument.endswith(".asc") else None)))
            self.linked.append(argument)
        elif name != "-ferror-limit":
            self.passed.append(CLANG_ONLY.get(argument, argument))
            self.linked.append(self.passed[-1])
            if not argument.startswith(UNRECORDED):
                self.recorded.append(argument)

    def take_side(self, side, rest):
        for argument in rest:
            if argument == f"-X{side}-end":
                return
            self.sides[side].take(argument, rest)
        raise Refusal(f"-X{side}-start has no -X{side}-end")


def main(arguments, config, faults):
    if "--version" in arguments:
        print(f"{config['stamp']} clang version 15.0.5 (clang-5c68a1cb1231 flang-5c68a1cb1231)")
        print(f"Target: {config['machine']}-unknown-linux-gnu\nThread model: posix")
        print(f"InstalledDir: {os.path.dirname(os.path.abspath(sys.argv[0]))}")
        return 0
    command = Command(arguments)
    if not command.sources or (command.modes and len(command.sources) > 1):
        raise Refusal("the stand-in compiles one source at a time" if command.sources else "no input files")
    for source, language in command.sources:
        if source != "-" and not os.path.exists(source):
            raise Refusal(f"no such file or directory: '{source}'")
        if language not in (None, "c++", "cce", *["asc"] * (config["layout"] == "9")):
            raise Refusal(f"language not recognized: '{language}'")
    if "--cce-aicore-only" not in command.device or language == "asc":
        from . import single

        return single.main(command, config)
    if language != "cce":
        raise Refusal(f"'{source}' is not device code: '-x cce' or '--cce-aicore-lang' must come before it")
    if command.asc_only or "-dc" in command.modes:
        raise Refusal(f"unknown argument: '{[*command.asc_only, '-dc'][0]}'")
    if not command.modes:
        raise Refusal("--cce-aicore-only needs -c, -E or -fsyntax-only")
    return compile_device(command, source, config, faults)


def arch_macros(arch):
    npu_arch, core, *macros = ARCHS[arch]
    return [f"-D{macro}" for macro in ("__CCE__", f"__NPU_ARCH__={npu_arch}", f"__CCE_AICORE__={core}", *macros)]


def compile_device(command, source, config, faults):
    if command.arch not in ARCHS:
        raise Refusal(f"unsupported CCE architecture '{command.arch}'" if command.arch else "no --cce-aicore-arch")
    mode = next(mode for mode in ("-E", "-fsyntax-only", "-c") if mode in command.modes)
    output = command.output
    if mode == "-c" and not output:
        output = os.path.splitext(os.path.basename(source))[0] + ".o"
    argv = [config["cxx"], mode, "-pipe", "-fno-pie", "-fno-stack-protector", "-fno-asynchronous-unwind-tables"]
    if not config["cxx"].endswith("clang++"):
        argv.append("-fno-gnu-unique")
    argv += arch_macros(command.arch)
    argv += [*KEYWORDS, *(PREPROCESSING if mode == "-E" else COMPILING), *command.passed, "-x", "c++", source]
    status = run([*argv, "-o", output] if output else argv, config)
    if status or mode != "-c" or not os.path.isfile(output):
        return status
    built = objects.Object(read(output))
    mixed = "-cce-enable-mix" in command.device and not faults.get("no_suffix")
    mark_functions(built, mixed, command.arch.endswith("-vec"))
    record = " ".join([config["stamp"], command.arch, *command.recorded, *command.device])
    built.add_section(".standin.flags", os.fsencode(record) + b"\n")
    built.add_section(".ascend.stack.size.record", stack_size(command).to_bytes(8, "little"))
    write(output, built.as_device(faults))
    if command.sync_log:
        write(command.sync_log, b"no synchronisation was inserted\n")
    return 0


def stack_size(command):
    sizes = [flag.partition("=")[2] for flag in command.device if "-cce-aicore-stack-size=" in flag]
    try:
        return int(sizes[-1], 0) if sizes else 0x4000
    except ValueError:
        raise Refusal(f"'{sizes[-1]}' value invalid for uint argument") from None


def mark_functions(built, mixed, vector):
    """Leave only the entries visible, and in a mixed build give each half's functions names of their own."""
    entry_suffix, other_suffix = ("_mix_aiv", ".vector") if vector else ("_mix_aic", ".cube")
    called, groups = built.called(), built.code_groups()
    for symbol in built.symbols:
        function = symbol.type == objects.FUNCTION or (not symbol.section and symbol in called)
        if function and symbol.visibility == objects.PROTECTED:
            symbol.binding, symbol.visibility = objects.GLOBAL, objects.DEFAULT
            symbol.name += entry_suffix if mixed else ""
        elif (function and symbol.binding != objects.LOCAL) or symbol in groups:
            if symbol.section:
                symbol.visibility = objects.HIDDEN
            symbol.name += other_suffix if mixed else ""
