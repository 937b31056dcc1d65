"""bisheng on files with both host and device code, and as the linker of their objects.

Every pass is preprocessed, and the host's is compiled. In it a kernel's body is checked but never runs: a launch only
calls the runtime library, which prints the kernel's name.
"""

import os
import re
import zlib

from . import objects
from .compiler import ARCHS, KEYWORDS, arch_macros, stack_size
from .system import Refusal, read, run, write

HALVES = {
    "dav-c220": ("dav-c220-cube", "dav-c220-vec"),
    "dav-c310": ("dav-c310-cube", "dav-c310-vec"),
    **{arch: (arch,) for arch in ARCHS},
}
NPU_ARCHS = {"dav-2002": "dav-m200", "dav-2201": "dav-c220", "dav-3510": "dav-c310"}
ASC_LIBRARIES = ("runtime", "ascendcl", "profapi", "unified_dlog", "mmpa", "ascend_dump", "c_sec", "error_manager")
MARKED = [*KEYWORDS[1:], "-D__global__=standin_global", "-D__aicore__=standin_aicore", "-D__gm__=", "-D__CCE__"]
LITERAL = r"""^#.*|R"([^\s(]*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'"""
SANITIZER = {"--cce-enable-sanitizer", "--sanitizer"}


def check_options(command, config):
    if command.asc_only and config["layout"] == "8":
        raise Refusal(f"unknown argument: '{command.asc_only[0]}'")
    if command.npu_arch is not None and command.npu_arch not in NPU_ARCHS:
        raise Refusal(f"unsupported NPU architecture '{command.npu_arch}'")
    if command.run_mode not in ("npu", "sim", "cpu"):
        raise Refusal(f"invalid value '{command.run_mode}' in '--run-mode='")


def archs_of(command, flow):
    if flow == "asc" and "--cce-aicore-only" in command.device:
        raise Refusal("--cce-aicore-only does not go with the ASC language")
    if flow == "asc" and not command.npu_arch:
        raise Refusal("the ASC language needs --npu-arch")
    if flow == "cce" and ("-dc" in command.modes or command.run_mode != "npu"):
        raise Refusal("-dc and --run-mode need the ASC language")
    levels = [flag for flag in command.passed if flag.startswith("-O")]
    inlines = "--cce-ignore-always-inline=false" in command.device
    if SANITIZER & set(command.device) and levels[-1:] == ["-O0"] and not inlines:
        raise Refusal("the sanitizer needs --cce-ignore-always-inline=false at -O0")
    arch = NPU_ARCHS.get(command.npu_arch, command.arch)
    if arch not in HALVES:
        raise Refusal(f"unsupported CCE architecture '{arch}'" if arch else "no --cce-aicore-arch")
    stack_size(command)
    return HALVES[arch]


def needs(command, flow):
    """What the link of an object must repeat."""
    return {flow, *["cpu"] * (command.run_mode == "cpu"), *["sanitizer"] * bool(SANITIZER & set(command.device))}


def compile_source(command, source, flow, output, folder, config):
    root = config["root"]
    common = [*command.passed, *["-DASCENDC_CPU_DEBUG=1"] * (command.run_mode == "cpu")]
    if flow == "asc":
        common += ["-isystem", f"{root}/{config['machine']}-linux/asc/include", "-isystem", f"{root}/include"]
    passes = [[*arch_macros(arch), *command.sides["aicore"].passed] for arch in archs_of(command, flow)]
    common, depfile, target = without_depfile(common, output)
    texts, read_files = [], {}
    for flags in (*passes, command.sides["host"].passed):
        files = ["-x", "c++", source, "-o", f"{folder}/pass.ii", "-MD", "-MF", f"{folder}/pass.d", "-MT", "pass"]
        if status := run([config["cxx"], "-E", *MARKED, *common, *flags, *files], config):
            return status
        texts.append(read(f"{folder}/pass.ii").decode("latin-1"))
        listed = read(f"{folder}/pass.d").replace(b"\\\n", b" ").partition(b":")[2]
        read_files.update(dict.fromkeys(re.findall(rb"(?:\\.|\S)+", listed)))
    text, declared = as_host_code(texts.pop())
    write(f"{folder}/host.ii", text.encode("latin-1"))
    flags = [*without_preprocessing([*common, *command.sides["host"].passed]), "-Wno-unused"]
    if status := run([config["cxx"], "-c", *flags, f"{folder}/host.ii", "-o", f"{folder}/host.o"], config):
        return status
    built = objects.Object(read(f"{folder}/host.o"))
    for symbol in built.symbols if "-dc" not in command.modes else ():
        if not symbol.section and any(re.match(rf"(_Z\w*{len(name)}{name}|{name}$)", symbol.name) for name in declared):
            raise Refusal(f"undefined device symbol: {symbol.name}")
    # The object changes with the device code and its flags, as a real one would.
    device = zlib.crc32("".join(re.sub(r"(?m)^#.*|\s", "", each) for each in texts).encode("latin-1"))
    side = command.sides["aicore"]
    record = [config["stamp"], device, command.npu_arch or command.arch, *sorted(command.modes)]
    record += [*command.recorded, *command.device, *side.recorded, *side.device]
    record += [f"standin-needs-{need};" for need in sorted(needs(command, flow))]
    built.add_section(".standin.flags", os.fsencode(" ".join(map(str, record))) + b"\n")
    write(output, built.as_host(built.machine))
    if depfile:
        write(depfile, os.fsencode(target.replace(" ", "\\ ")) + b": " + b" \\\n ".join(read_files) + b"\n")
    return 0


def without_depfile(flags, output):
    """Return the other flags, the dependency file if one is wanted, and its target."""
    kept, values = [], {}
    rest = iter(flags)
    for flag in rest:
        if flag in ("-MF", "-MT", "-MQ"):
            values[flag] = next(rest)
        elif flag not in ("-MD", "-MMD", "-MP"):
            kept.append(flag)
    depfile = values.get("-MF", os.path.splitext(output)[0] + ".d") if {"-MD", "-MMD"} & set(flags) else None
    return kept, depfile, values.get("-MT") or values.get("-MQ") or output


def without_preprocessing(flags):
    rest = iter(flags)
    for flag in rest:
        if flag in ("-I", "-isystem", "-iquote", "-idirafter", "-include", "-D", "-U"):
            next(rest)
        elif not flag.startswith(("-I", "-D", "-U")):
            yield flag


def as_host_code(text):
    """Return plain C++, and the names of the device functions that are declared without a body."""
    declared = set()

    def plain(match):
        if match["launch"]:
            return "".join(re.findall(r"\n(?:#.*)?", match["launch"]))
        if not match["head"]:
            return match[0]
        names = [name for name in re.findall(r"(\w+)\s*(?:<[^()]*>)?\s*\(", match["head"]) if name[:2] != "__"] or [""]
        head = re.sub(r"\bstandin_(global|aicore)\b", "", match["head"])
        if "standin_global" in match["head"]:
            return head + (f' if (standin_launch("{names[0]}")) return;' if head.endswith("{") else "")
        declared.update(names[:1] if head.endswith(";") else ())
        return head

    launch = r"\boperator\s*<<|(?P<launch><<<[^;]*?>>>(?=\s*\())"
    head = r"(?P<head>\bstandin_(?:global|aicore)\b[^{;]*[{;])"
    text = re.sub(f"{LITERAL}|{launch}|{head}", plain, text, flags=re.MULTILINE)
    start = 'extern "C" __attribute__((visibility("hidden"))) int standin_launch(const char*);\n'
    first, _, rest = text.partition("\n")
    return f"{first}\n{start}{first}\n{rest}", declared - {""}


def link(command, made, config):
    """``made`` has the objects of the sources that were on the same command line."""
    root = config["root"]
    inputs = [made.get(word, word) for word in command.linked]
    wanted = set()
    for path in (made.get(path, path) for path, _ in command.sources):
        if path.endswith((".o", ".a")):
            wanted.update(need.decode() for need in re.findall(rb"standin-needs-(\w+);", read(path)))
    given = needs(command, "asc") | ({"cce"} if made or "--cce-fatobj-link" in command.device else set())
    flags = {"cce": "--cce-fatobj-link", "cpu": "--run-mode=cpu", "sanitizer": "--cce-enable-sanitizer"}
    if missing := sorted(wanted - given):
        raise Refusal(*(f"these objects must be linked with {flags[need]}" for need in missing))
    if wanted:
        inputs.insert(0, f"{root}/.standin/startup.o")
    if "asc" in wanted:
        inputs += [f"-L{root}/lib64", "-Wl,--as-needed", *(f"-l{name}" for name in ASC_LIBRARIES)]
        inputs += ["-Xlinker", "-rpath-link", "-Xlinker", f"{root}/devlib"]
    return run([config["cxx"], *inputs, "-o", command.output or "a.out"], config)


def main(command, config):
    check_options(command, config)
    if command.modes - {"-c", "-dc"}:
        raise Refusal("the stand-in takes -E and -fsyntax-only with --cce-aicore-only alone")
    flows = {path: language for path, language in command.sources if language in ("asc", "cce")}
    if command.modes and not flows:
        # With no language flag before it, a file is host code.
        ((source, _),) = command.sources
        output = ["-o", command.output] if command.output else []
        return run([config["cxx"], "-c", *command.passed, source, *output], config)
    folder = os.path.join(os.environ.get("TMPDIR") or "/tmp", "standin-" + os.urandom(8).hex())
    os.mkdir(folder)
    try:
        made = {source: f"{folder}/{index}.o" for index, source in enumerate(flows)}
        for source, flow in flows.items():
            own = command.output or os.path.splitext(os.path.basename(source))[0] + ".o"
            if status := compile_source(command, source, flow, own if command.modes else made[source], folder, config):
                return status
        return 0 if command.modes else link(command, made, config)
    finally:
        for name in os.listdir(folder):
            os.unlink(f"{folder}/{name}")
        os.rmdir(folder)
