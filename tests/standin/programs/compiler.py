"""bisheng and ccec: check a device compile's command line, run the host's compiler, and relabel its object."""

import os
import sys

from . import instructions, objects
from .system import Refusal, default_object_name, read, run_or_fail, value_of, write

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
# The host's compiler does not know these keywords, and they do not matter to it.
DROPPED_KEYWORDS = [
    "-D__mix__(cube,vec)=",
    *(f"-D__{word}__=" for word in ("vector", "cube", "host", "ubuf", "cbuf", "ca", "cb", "cc", "fbuf")),
]
KEYWORDS = ["-D__global__=__attribute__((cce_kernel))", *DROPPED_KEYWORDS]
# Preprocessed text spells the keywords as the vendor's build scripts expect to find them.
PREPROCESSING = ["-D__aicore__=[aicore]", "-D__gm__=__attribute__((cce_global))"]
COMPILING = [
    "-D__aicore__=__attribute__((cce_aicore))",
    "-Dcce_aicore=__no_instrument_function__",
    # Protected visibility, which no kernel asks for, carries the mark of an entry into the object.
    '-Dcce_kernel=__visibility__("protected"),__used__,__no_instrument_function__',
    "-D__gm__=",
    "-Dcce_global=",
]
# The vendor's compiler knows these without any header. The CPU subset has a pipe_barrier and a dsb of its own.
CLOSING_BUILT_INS = {"tiny": ("pipe_barrier", "dsb", "dci"), "subset": ("dci",)}
# Only functions that are not the device's are instrumented. So this call shows host code, even where it was inlined.
HOST_CODE_MARK = "__cyg_profile_func_enter"


class Command:
    """A parsed command line. The arguments between -Xhost-start and -Xhost-end, for one, form a side of it."""

    def __init__(self, arguments, is_side=False):
        self.language = None
        self.arch = None
        self.npu_arch = None
        self.output = None
        self.sync_log = None
        self.run_mode = "npu"
        self.modes = set()  # such as -c and -E
        self.sources = []  # pairs of a path and the language in force where it stood
        self.asc_only = []  # the arguments that CANN 8 does not know
        self.device = []  # the flags that only the vendor's compiler knows
        self.passed = []  # what the host's compiler gets
        self.linked = []  # what the host's linker gets, in order
        self.recorded = []  # the passed flags that are also written into the object, so that they change it
        self.sides = {}
        if not is_side:
            self.sides = {"host": Command([], is_side=True), "aicore": Command([], is_side=True)}
        rest = iter(arguments)
        for argument in rest:
            self.take(argument, rest)

    def take(self, argument, rest):
        name, _, value = argument.partition("=")
        if argument in ("-c", "-dc", "-E", "-fsyntax-only"):
            self.modes.add(argument)
        elif argument in ("-Xhost-start", "-Xaicore-start") and self.sides:
            self.take_side(argument.removeprefix("-X").removesuffix("-start"), rest)
        elif argument == "--asc-aicore-lang":
            self.language = "asc"
            self.asc_only.append(argument)
        elif name == "--npu-arch":
            self.npu_arch = value
            self.asc_only.append(argument)
        elif name == "--run-mode":
            self.run_mode = value
            self.asc_only.append(argument)
        elif argument in ("-Xlinker", "-L", "-l"):
            self.linked += [argument, value_of(argument, rest)]
        elif argument.startswith(LINK_FLAGS):
            self.linked.append(argument)
        elif argument.startswith("-o"):
            self.output = argument.removeprefix("-o") or value_of(argument, rest)
        elif argument.startswith("-x"):
            self.language = argument.removeprefix("-x") or value_of(argument, rest)
        elif argument == "--cce-aicore-lang":
            self.language = "cce"
        elif name == "--cce-aicore-arch":
            self.arch = value
        elif name == "-cce-auto-sync-log":
            self.sync_log = value
        elif name in CCE_FLAGS:
            self.device.append(argument)
        elif argument == "-mllvm":
            self.take_llvm_option(value_of(argument, rest))
        elif argument.startswith(("--cce", "-cce", "--npu-", "--asc-", "-Xhost-", "-Xaicore-", *LLVM_OPTIONS)):
            raise Refusal(f"unknown argument: '{argument}'")
        elif argument in PATH_FLAGS:
            self.passed += [argument, value_of(argument, rest)]
        elif argument == "-" or not argument.startswith("-"):
            self.take_source(argument)
        elif name != "-ferror-limit":
            self.take_host_flag(argument)

    def take_llvm_option(self, option):
        is_driver_flag = (
            option.startswith(("-D", "-I", "-O", "-M", "-std="))
            or option in CCE_FLAGS
            or option in ("-mllvm", "-c", "-g", "-o", "-x")
        )
        if is_driver_flag or not option.startswith("-"):
            raise Refusal(f"(LLVM option parsing): Unknown command line argument '{option}'")
        self.device.append(option)

    def take_source(self, path):
        language = self.language
        if not language and path.endswith(".asc"):
            language = "asc"
        self.sources.append((path, language))
        self.linked.append(path)

    def take_host_flag(self, flag):
        translated = CLANG_ONLY.get(flag, flag)
        self.passed.append(translated)
        self.linked.append(translated)
        if not flag.startswith(UNRECORDED):
            self.recorded.append(flag)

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
    check_sources(command, config)
    source, language = command.sources[-1]
    if "-E" in command.modes and not language and not command.device and command.output:
        # asc_opc has the preprocessor evaluate conditions in plain C++.
        run_or_fail([config["cxx"], "-E", *command.passed, source, "-o", command.output], config)
        return 0
    if "--cce-aicore-only" not in command.device or language == "asc":
        from . import single

        return single.main(command, config)
    if language != "cce":
        raise Refusal(f"'{source}' is not device code: '-x cce' or '--cce-aicore-lang' must come before it")
    if command.asc_only:
        raise Refusal(f"unknown argument: '{command.asc_only[0]}'")
    if "-dc" in command.modes:
        raise Refusal("unknown argument: '-dc'")
    if not command.modes:
        raise Refusal("--cce-aicore-only needs -c, -E or -fsyntax-only")
    compile_device(command, source, config, faults)
    return 0


def check_sources(command, config):
    if not command.sources:
        raise Refusal("no input files")
    if command.modes and len(command.sources) > 1:
        raise Refusal("the stand-in compiles one source at a time")
    known_languages = [None, "c++", "cce"]
    if config["layout"] == "9":
        known_languages.append("asc")
    for source, language in command.sources:
        if source != "-" and not os.path.exists(source):
            raise Refusal(f"no such file or directory: '{source}'")
        if language not in known_languages:
            raise Refusal(f"language not recognized: '{language}'")


def check_arch(arch, known):
    if not arch:
        raise Refusal("no --cce-aicore-arch")
    if arch not in known:
        raise Refusal(f"unsupported CCE architecture '{arch}'")


def arch_macros(arch):
    npu_arch, core, *other_macros = ARCHS[arch]
    macros = ["__CCE__", f"__NPU_ARCH__={npu_arch}", f"__CCE_AICORE__={core}", *other_macros]
    return [f"-D{macro}" for macro in macros]


def compile_device(command, source, config, faults):
    check_arch(command.arch, ARCHS)
    output = command.output
    if "-E" in command.modes:
        mode = "-E"
    elif "-fsyntax-only" in command.modes:
        mode = "-fsyntax-only"
    else:
        mode = "-c"
        output = output or default_object_name(source)

    argv = [config["cxx"], mode, "-pipe", "-fno-pie", "-fno-stack-protector", "-fno-asynchronous-unwind-tables"]
    if not config["cxx"].endswith("clang++"):
        argv.append("-fno-gnu-unique")
    else:
        argv.append("-Wno-c++17-extensions")
    # The CPU subset does not mark its functions as the device's.
    if config["headers"] == "tiny":
        argv.append("-finstrument-functions")
    argv += arch_macros(command.arch)
    argv += KEYWORDS
    argv += PREPROCESSING if mode == "-E" else COMPILING
    if mode != "-E" and "c310" in command.arch:
        argv += [f'-D{name}(...)=asm volatile("nop")' for name in CLOSING_BUILT_INS[config["headers"]]]
    argv += [*command.passed, "-x", "c++", source]
    if instructions.MARK in command.passed:
        argv.append("-O0")
    if output:
        argv += ["-o", output]
    run_or_fail(argv, config)
    if mode == "-c" and os.path.isfile(output):
        make_device_object(output, command, config, faults)


def make_device_object(path, command, config, faults):
    """Change the host compiler's object so that it looks like a device's."""
    built = objects.Object(read(path))
    if entry := entry_with_host_code(built):
        os.unlink(path)
        raise Refusal(f"reference to a host function in the device function '{entry.name}'")
    if instructions.MARK in command.passed:
        instructions.replace_code(built, command.arch)
    mixed = "-cce-enable-mix" in command.device and not faults.get("no_suffix")
    mark_functions(built, mixed=mixed, vector=command.arch.endswith("-vec"))
    record = " ".join([config["stamp"], command.arch, *command.recorded, *command.device])
    built.add_section(".standin.flags", os.fsencode(record) + b"\n")
    built.add_section(".ascend.stack.size.record", stack_size(command).to_bytes(8, "little"))
    write(path, built.as_device(faults))
    if command.sync_log:
        write(command.sync_log, b"no synchronisation was inserted\n")


def entry_with_host_code(built):
    """Return an entry from which calls lead to a function that has no __aicore__, or None."""
    if not any(symbol.name == HOST_CODE_MARK for symbol in built.symbols):
        return None
    callees = built.callees()
    for entry in callees:
        if entry.visibility != objects.PROTECTED:
            continue
        reached = [entry]
        for function in reached:
            reached += callees.get(function, set()).difference(reached)
        if any(function.name == HOST_CODE_MARK for function in reached):
            return entry
    return None


def stack_size(command):
    size = "0x4000"
    for flag in command.device:
        if "-cce-aicore-stack-size=" in flag:
            _, _, size = flag.partition("=")
    try:
        return int(size, 0)
    except ValueError:
        raise Refusal(f"'{size}' value invalid for uint argument") from None


def mark_functions(built, mixed, vector):
    """In a mixed build, give each half's functions names of their own. Other functions stay as visible as they were."""
    if not mixed:
        entry_suffix, other_suffix = "", ""
    elif vector:
        entry_suffix, other_suffix = "_mix_aiv", ".vector"
    else:
        entry_suffix, other_suffix = "_mix_aic", ".cube"
    called = built.called()
    groups = built.code_groups()
    for symbol in built.symbols:
        is_function = symbol.type == objects.FUNCTION or (not symbol.is_defined and symbol in called)
        if is_function and symbol.visibility == objects.PROTECTED:
            symbol.binding = objects.GLOBAL
            symbol.visibility = objects.DEFAULT
            symbol.name += entry_suffix
        elif (is_function and symbol.binding != objects.LOCAL) or symbol in groups:
            symbol.name += other_suffix
