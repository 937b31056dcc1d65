"""What the build assumes of the vendor's compiler, each put to the test with a tiny kernel.

A probe returns whether the assumption holds and what it saw. A kernel that does not build means that it does not.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from scons_ascend.doctor.probe_builder import Built, ProbeBuilder
from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.formats.elf import DEVICE_MACHINE
from scons_ascend.model import KernelType
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Preprocess
from scons_ascend.rules.kernel import pass_flags
from scons_ascend.rules.kernel.image_check import LOADER_RATIO, ROLLBACKS
from scons_ascend.rules.kernel.link_action import LinkImage
from scons_ascend.workspace.settings import Settings

Seen = tuple[bool, str]

_HEADER = '#include "kernel_operator.h"\n'
#: Most probes do without the vendor's header, which takes seconds to compile.
_KEYWORDS = "#ifndef __aicore__\n#define __aicore__ [aicore]\n#endif\n"
_VERSION_MACROS = ("__NPU_ARCH__", "__CCE_AICORE__")
_ATTRIBUTES = {"aiv_only": "__vector__", "aic_only": "__cube__", "mix_aic_1_2": "__mix__(1, 2)"}
_OWN_FILE = "Correct it in a toolchain file of your own: see docs/toolchains.md."


class Probe(NamedTuple):
    name: str
    run: Callable[[], Seen]
    #: What to do if the assumption does not hold.
    fix: str
    #: The kernel type that cannot be built unless it holds.
    type: str = ""


def basic_probe(builder: ProbeBuilder) -> Probe:
    """Nothing can be built if this one fails."""
    fix = "Mend the fault above. The compiler, the linker and the headers must come from one toolkit that has this SoC."
    if not builder.toolchain.needs_toolkit:
        fix = "Install g++ 10 or clang 14, or later, and name it with cxx=."
    return Probe("a kernel builds", partial(_plain_kernel, builder), fix)


def other_probes(builder: ProbeBuilder) -> Iterator[Probe]:
    toolchain = builder.toolchain
    for core in toolchain.cores:
        fix = f"Code under a macro that is not defined vanishes. Test another macro.\n{_OWN_FILE}"
        yield Probe(f"macros of {core}", partial(_macros, builder, core), fix)
    yield Probe("depfile", partial(_depfile, builder), "Until it does, a changed header may not rebuild its kernels.")
    if toolchain.probed:
        yield Probe("optional flags", partial(_optional_flags, builder), "Nothing to do: builds leave them out.")
    yield Probe("prefix map", partial(_prefix_map, builder), "Checkouts in other folders will not share debug objects.")
    yield Probe("response files", partial(_response_files, builder), "Keep @file out of 'flags' and 'link_flags'.")
    if retry := toolchain.options.get("retry"):
        yield Probe(
            "retry flags", partial(_builds, builder, _plain(builder), flags=retry), f"No retry helps. {_OWN_FILE}"
        )
    yield Probe("C++ entry names", partial(_mangled, builder), 'Declare entries extern "C".')
    yield Probe("several sources", partial(_several_sources, builder), "Give each kernel one source.")
    for kind in _mixed(builder):
        fix = f"Set 'suffix_flag: \"\"' for this type, so that a wrapper names the halves.\n{_OWN_FILE}"
        yield Probe(f"{kind.name} symbols", partial(_mixed_symbols, builder, kind), fix, kind.name)
        fix = f"Add 'wrapper: true' to each {kind.name} kernel. The wrapper records the ratio."
        yield Probe(f"{kind.name} ratio", partial(_ratio, builder, kind), fix)
    for kind in _mixed(builder)[:1]:
        yield Probe("empty half", partial(_empty_half, builder, kind), "Give such a kernel a type with one core.")
    for name, attribute in _ATTRIBUTES.items():
        if name in toolchain.types and toolchain.types[name].name == name:
            fix = f"Remove it from sources, and give the kernel 'type: {name}'."
            yield Probe(attribute, partial(_declared, builder, name, _KEYWORDS + _entry(attribute=attribute)), fix)
    if _has_headers(builder):
        widest = _widest(builder)
        text = _HEADER + _entry(f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{widest.name.upper()}); x[0] = 1;")
        yield Probe("type macro", partial(_declared, builder, widest.name, text), "Give each kernel a 'type'.")
        fix = f"Tiling keys, HAVE_WORKSPACE and kernels that synchronise cores need it.\n{_OWN_FILE}"
        yield Probe("wrapper", partial(_wrapper, builder), fix)
        fix = f"profile=print will not work.\n{_OWN_FILE}"
        yield Probe("printing", partial(_builds, builder, widest, _HEADER, dump=True), fix)
    if "sanitize" in toolchain.options:
        fix = "profile=sanitize will not work. Is msSanitizer installed in the toolkit?"
        yield Probe("sanitizer", partial(_builds, builder, _plain(builder), sanitize=True), fix)


def _entry(body: str = "x[0] = 1;", name: str = "probe", attribute: str = "", linkage: str = 'extern "C"') -> str:
    return f"{linkage} __global__ {attribute} __aicore__ void {name}(__gm__ unsigned char* x) {{\n{body}\n}}\n"


def _has_headers(builder: ProbeBuilder) -> bool:
    return not builder.config.toolkit or builder.config.toolkit.has_headers


def _plain(builder: ProbeBuilder) -> KernelType:
    return min(builder.toolchain.types.values(), key=lambda kind: (len(kind.cores), len(kind.suffixes)))


def _widest(builder: ProbeBuilder) -> KernelType:
    return max(builder.toolchain.types.values(), key=lambda kind: len(kind.cores))


def _mixed(builder: ProbeBuilder) -> list[KernelType]:
    return [kind for name, kind in builder.toolchain.types.items() if len(kind.cores) > 1 and kind.name == name]


def _unchecked(builder: ProbeBuilder, kind: KernelType, text: str, **keys: object) -> Built:
    """Build without judging the image, so that the probe can say what is in it."""
    return builder.build([_KEYWORDS + text], {"type": kind.name, **keys}, link=Job.run_all)


def _names(built: Built) -> list[str]:
    return sorted(symbol.name for symbol in built.image.symbols)


def _builds(builder: ProbeBuilder, kind: KernelType, before: str = _KEYWORDS, **keys: object) -> Seen:
    builder.build([before + _entry()], {"type": kind.name, **keys})
    return True, "builds"


def _plain_kernel(builder: ProbeBuilder) -> Seen:
    before = "#include <cstdint>\n" + (_HEADER if _has_headers(builder) else _KEYWORDS)
    built = builder.build([before + _entry()], {"type": _plain(builder).name})
    if not builder.toolchain.needs_toolkit:
        return True, "compiled and linked"
    # The link step has refused any other machine.
    return True, f"e_machine {DEVICE_MACHINE:#x}, e_flags {int.from_bytes(built.data[48:52], 'little'):#010x}"


def _macros(builder: ProbeBuilder, core: str) -> Seen:
    cores = builder.toolchain.cores
    wanted = (*cores[core].macros, *_VERSION_MACROS)
    asked = dict.fromkeys((*wanted, *(macro for other in cores.values() for macro in other.macros)))
    source = builder.write(".cpp", "".join(f"#ifdef {name}\nprobe_{name} {name}\n#endif\n" for name in asked))

    def plan_step(plan: Plan) -> None:
        values = {"source": source, "output": f"{source}.ii", "depfile": f"{source}.d", "arch": cores[core].arch}
        flags = pass_flags.device_flags(plan, Settings(), core, None, "0")
        listed = command_lines.commands(plan, "preprocess", {**values, "opt_level": "2", "flags": flags})
        plan.add(Step(Preprocess(), "probe", f"probe ({core})", (values["output"],), commands=listed))

    found = dict(re.findall(r"^probe_(\w+) *(.*)", builder.run(plan_step).data.decode(errors="replace"), re.MULTILINE))
    seen = [" ".join(f"{name}={found[name]}" if name in _VERSION_MACROS else name for name in found)]
    seen += [f"{name} is missing" for name in wanted if name not in found]
    seen += [f"{name} belongs to another core" for name in found if name not in wanted]
    return len(seen) == 1, "; ".join(filter(None, seen))


def _depfile(builder: ProbeBuilder) -> Seen:
    header = builder.write(".h", "\n")
    built = _unchecked(
        builder, _plain(builder), f'#define NAMED "{os.path.basename(header)}"\n#include NAMED\n{_entry()}'
    )
    lists = [data for path, data in built.files.items() if path.endswith(".o.d")]
    holds = bool(lists) and all(os.path.basename(header).encode() in data for data in lists)
    return holds, f"{'lists' if holds else 'does not list'} a header that is included through a macro"


def _optional_flags(builder: ProbeBuilder) -> Seen:
    refused = builder.config.programs.tool("compiler").rejects
    names = " ".join(flag.partition("={")[0] for flag in refused or builder.toolchain.probed)
    return not refused, f"{'refuses' if refused else 'accepts'} {names}"


def _prefix_map(builder: ProbeBuilder) -> Seen:
    holds = (
        os.fsencode(builder.config.layout.root) not in _unchecked(builder, _plain(builder), _entry(), debug=True).data
    )
    return holds, f"a debug image {'does not hold' if holds else 'holds'} the name of its folder"


def _response_files(builder: ProbeBuilder) -> Seen:
    def through_files(job: Job) -> None:
        for command in job.step.commands:
            arguments = builder.write(".rsp", shlex.join(command.args))
            job.accept(job.attempt(command._replace(args=(f"@{arguments}",))))
            job.require(command)

    builder.build([_KEYWORDS + _entry()], {"type": _plain(builder).name}, compile=through_files, link=through_files)
    return True, "the compiler and the linker read @file"


def _mangled(builder: ProbeBuilder) -> Seen:
    built = builder.build([_KEYWORDS + _entry(linkage="")], {"type": _widest(builder).name})
    return True, " ".join(_names(built))


def _several_sources(builder: ProbeBuilder) -> Seen:
    built = builder.build([_KEYWORDS + _entry(name=name) for name in ("one", "two")], {"type": _plain(builder).name})
    return _names(built) == ["one", "two"], f"a partial link and a final one give {' '.join(_names(built))}"


def _mixed_symbols(builder: ProbeBuilder, kind: KernelType) -> Seen:
    names = _names(_unchecked(builder, kind, _entry()))
    by_flag = kind.suffix_flag and kind.suffix_flag not in builder.config.programs.tool("compiler").rejects
    holds = names == sorted(f"probe{suffix}" for suffix in kind.suffixes.values())
    return holds, f"{kind.suffix_flag if by_flag else 'the wrapper'} gives {' '.join(names) or 'no entry'}"


def _ratio(builder: ProbeBuilder, kind: KernelType) -> Seen:
    ratios = {symbol.ratio for symbol in _unchecked(builder, kind, _entry()).image.symbols}
    shown = ", ".join(sorted("{}:{}".format(*ratio) for ratio in ratios if ratio))
    seen = (
        f"the image records {shown}" if shown else "none is recorded, so the loader takes {}:{}".format(*LOADER_RATIO)
    )
    return {ratio or LOADER_RATIO for ratio in ratios} == {kind.ratio}, seen


def _empty_half(builder: ProbeBuilder, kind: KernelType) -> Seen:
    # The first core's own settings are the one way to tell the passes apart that rests on no other assumption.
    keys = {"cube" if "cube" in kind.cores else "vec": {"defines": ["PROBE_WORKS"]}}
    symbols = _unchecked(builder, kind, _entry("#ifdef PROBE_WORKS\nx[0] = 1;\n#endif"), **keys).image.symbols
    if len(symbols) == len(kind.cores):
        return True, "it is kept"
    if any(symbol.kernel_type in ROLLBACKS for symbol in symbols):
        return True, "it is dropped, and the other half says so"
    return False, "it is dropped with no mark in the metadata, which a build takes for a lost half"


def _declared(builder: ProbeBuilder, name: str, text: str) -> Seen:
    link = builder.build([text], {}).steps[-1].action
    assert isinstance(link, LinkImage)
    found = link.expected.type.name
    return found == name, f"builds as {found}"


def _wrapper(builder: ProbeBuilder) -> Seen:
    kind = _widest(builder)
    keys = {"type": kind.name, "tiling_keys": [7], "defines": ["HAVE_WORKSPACE"]}
    built = builder.build([_HEADER + _entry("if (TILING_KEY_IS(7)) x[0] = 1;")], keys)
    types = {symbol.kernel_type for symbol in built.image.symbols}
    holds = _names(built) == sorted(f"probe_7{kind.suffixes.get(core, '')}" for core in kind.cores)
    recorded = "its type" if types == {kind.meta} else f"type {', '.join(sorted(map(str, types)))}, not {kind.meta}"
    return holds and types == {kind.meta}, f"gives {' '.join(_names(built))}, and records {recorded}"
