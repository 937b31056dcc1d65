"""What the build assumes of the vendor's compiler, each tested with a tiny kernel.

If a probe raises an AscendError, its kernel did not build. The assumption then does not hold.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scons_ascend.doctor.probe_builder import ProbeBuilder, ProbeOutputs
from scons_ascend.doctor.probe_sources import (
    KEYWORDS,
    VENDOR_HEADER,
    entry,
    has_vendor_header,
    simplest_type,
    type_with_most_cores,
)
from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Step
from scons_ascend.formats.elf import DEVICE_MACHINE
from scons_ascend.formats.loader import DEFAULT_RATIO, ROLLBACKS
from scons_ascend.model import NOTHING, KernelType
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile, Preprocess
from scons_ascend.rules.kernel import pass_flags
from scons_ascend.rules.kernel.link_action import LinkImage
from scons_ascend.workspace.settings import Settings

#: Every core defines these, and their values are shown.
_VERSION_MACROS = ("__NPU_ARCH__", "__CCE_AICORE__")
#: Where the header of a 64-bit ELF file has its field e_flags.
_ELF_FLAGS = slice(48, 52)


class Observation(NamedTuple):
    #: Whether the assumption holds.
    holds: bool
    #: What the probe saw.
    text: str


def simple_kernel(builder: ProbeBuilder) -> Observation:
    header = VENDOR_HEADER if has_vendor_header(builder.config) else KEYWORDS
    source = "#include <cstdint>\n" + header + entry()
    outputs = builder.build_kernel([source], {"type": simplest_type(builder.toolchain).name})
    if not backend_for(builder.config).makes_device_images:
        return Observation(holds=True, text="compiled and linked")
    # The link step has refused any other machine.
    flags = int.from_bytes(outputs.product[_ELF_FLAGS], "little")
    return Observation(holds=True, text=f"e_machine {DEVICE_MACHINE:#x}, e_flags {flags:#010x}")


def builds_with(builder: ProbeBuilder, keys: Mapping[str, object]) -> Observation:
    """A kernel builds with some keys of a manifest."""
    type_name = simplest_type(builder.toolchain).name
    builder.build_kernel([KEYWORDS + entry()], {"type": type_name, **keys})
    return Observation(holds=True, text="builds")


def printing(builder: ProbeBuilder) -> Observation:
    type_name = type_with_most_cores(builder.toolchain).name
    builder.build_kernel([VENDOR_HEADER + entry()], {"type": type_name, "dump": True})
    return Observation(holds=True, text="builds")


def core_macros(builder: ProbeBuilder, core: str) -> Observation:
    """The pass for a core defines that core's macros, and those of no other core."""
    cores = builder.toolchain.cores
    wanted = [*cores[core].macros, *_VERSION_MACROS]
    candidates = list(wanted)
    for other_core in cores.values():
        candidates += other_core.macros
    defined = _defined_macros(builder, core, candidates)

    faults = [f"{name} is missing" for name in wanted if name not in defined]
    shown = []
    for name, value in defined.items():
        shown.append(f"{name}={value}" if name in _VERSION_MACROS else name)
        if name not in wanted:
            faults.append(f"{name} belongs to another core")
    parts = [" ".join(shown), *faults]
    return Observation(holds=not faults, text="; ".join(filter(None, parts)))


def _defined_macros(builder: ProbeBuilder, core: str, candidates: list[str]) -> dict[str, str]:
    """Return the value of each candidate that the preprocessor defines for a core."""
    text = "".join(f"#ifdef {name}\nprobe_{name} {name}\n#endif\n" for name in candidates)
    source = builder.write_source(".cpp", text)
    output = f"{source}.ii"
    plan = builder.empty_plan()
    values = {
        "source": source,
        "output": output,
        "depfile": f"{source}.d",
        "arch": builder.toolchain.cores[core].arch,
        "opt_level": "2",
    }
    flags = pass_flags.device_flags(plan, Settings(), core, kernel_type=None, tiling_key="0")
    step = Step(
        action=Preprocess(),
        owner=plan.target.name,
        label=f"probe ({core})",
        outputs=(output,),
        commands=command_lines.commands(plan, "preprocess", {**values, "flags": flags}),
    )
    plan.add(step)
    preprocessed = builder.run_plan(plan).product.decode(errors="replace")
    return dict(re.findall(r"^probe_(\w+) *(.*)", preprocessed, re.MULTILINE))


def depfile(builder: ProbeBuilder) -> Observation:
    header = os.path.basename(builder.write_source(".h", "\n"))
    source = f'#define NAMED "{header}"\n#include NAMED\n' + entry()
    outputs = _build_unchecked(builder, simplest_type(builder.toolchain), source)
    depfiles = [content for path, content in outputs.files.items() if path.endswith(".o.d")]
    subject = "a header that is included through a macro"
    if depfiles and all(header.encode() in content for content in depfiles):
        return Observation(holds=True, text=f"lists {subject}")
    return Observation(holds=False, text=f"does not list {subject}")


def optional_flags(builder: ProbeBuilder) -> Observation:
    refused = builder.config.programs.tool("compiler").rejects
    if refused:
        return Observation(holds=False, text=f"refuses {_without_placeholders(refused)}")
    return Observation(holds=True, text=f"accepts {_without_placeholders(builder.toolchain.probed)}")


def _without_placeholders(flags: Sequence[str]) -> str:
    """Of a flag such as -flag={value}, only the name is shown."""
    return " ".join(re.sub(r"=\{.*", "", flag) for flag in flags)


def prefix_map(builder: ProbeBuilder) -> Observation:
    outputs = _build_unchecked(builder, simplest_type(builder.toolchain), entry(), {"debug": True})
    if os.fsencode(builder.config.layout.root) in outputs.product:
        return Observation(holds=False, text="a debug image holds the name of its folder")
    return Observation(holds=True, text="a debug image does not hold the name of its folder")


def response_files(builder: ProbeBuilder) -> Observation:
    def run_with_response_files(job: Job) -> None:
        for command in job.step.commands:
            response_file = builder.write_source(".rsp", shlex.join(command.args))
            job.accept(job.attempt(command._replace(args=(f"@{response_file}",))))
            job.require(command)

    keys = {"type": simplest_type(builder.toolchain).name}
    replacements = {Compile.name: run_with_response_files, LinkImage.name: run_with_response_files}
    builder.build_kernel([KEYWORDS + entry()], keys, replacements)
    return Observation(holds=True, text="the compiler and the linker read @file")


def mangled_names(builder: ProbeBuilder) -> Observation:
    keys = {"type": type_with_most_cores(builder.toolchain).name}
    outputs = builder.build_kernel([KEYWORDS + entry(linkage="")], keys)
    return Observation(holds=True, text=" ".join(outputs.symbol_names))


def several_sources(builder: ProbeBuilder) -> Observation:
    entry_names = ["one", "two"]
    sources = [KEYWORDS + entry(name=name) for name in entry_names]
    outputs = builder.build_kernel(sources, {"type": simplest_type(builder.toolchain).name})
    text = f"a partial link and a final one give {' '.join(outputs.symbol_names)}"
    return Observation(holds=outputs.symbol_names == entry_names, text=text)


def mixed_symbols(builder: ProbeBuilder, mixed: KernelType) -> Observation:
    """Each half of a mixed kernel gets a symbol with the suffix of its core."""
    names = _build_unchecked(builder, mixed, entry()).symbol_names
    expected = sorted(f"probe{suffix}" for suffix in mixed.suffixes.values())
    refused_flags = builder.config.programs.tool("compiler").rejects
    cause = "the wrapper"
    if mixed.ratio == DEFAULT_RATIO and mixed.suffix_flag and mixed.suffix_flag not in refused_flags:
        cause = mixed.suffix_flag
    shown = " ".join(names) or "no entry"
    return Observation(holds=names == expected, text=f"{cause} gives {shown}")


def recorded_ratio(builder: ProbeBuilder, mixed: KernelType) -> Observation:
    """The loader will start cube and vector cores in the ratio of the kernel's type."""
    recorded = set()
    effective = set()
    for symbol in _build_unchecked(builder, mixed, entry()).image.symbols:
        effective.add(symbol.ratio or DEFAULT_RATIO)
        if symbol.ratio:
            recorded.add(_ratio_text(symbol.ratio))
    if recorded:
        text = f"the image records {', '.join(sorted(recorded))}"
    else:
        text = f"none is recorded, so the loader takes {_ratio_text(DEFAULT_RATIO)}"
    return Observation(holds=effective == {mixed.ratio}, text=text)


def _ratio_text(ratio: tuple[int, ...]) -> str:
    cube_cores, vector_cores = ratio
    return f"{cube_cores}:{vector_cores}"


def empty_half(builder: ProbeBuilder, mixed: KernelType) -> Observation:
    """A half with no code in it is kept, or the image says that it was dropped."""
    # Only one core gets the define. No other way to tell the passes apart is free of assumptions.
    working_core = "cube" if "cube" in mixed.cores else "vec"
    keys = {working_core: {"defines": ["PROBE_WORKS"]}}
    source = entry(body="#ifdef PROBE_WORKS\nx[0] = 1;\n#endif")
    symbols = _build_unchecked(builder, mixed, source, keys).image.symbols
    if len(symbols) == len(mixed.cores):
        return Observation(holds=True, text="it is kept")
    if any(symbol.kernel_type in ROLLBACKS for symbol in symbols):
        return Observation(holds=True, text="it is dropped, and the other half says so")
    text = "it is dropped with no mark in the metadata, which a build takes for a lost half"
    return Observation(holds=False, text=text)


def type_attribute(builder: ProbeBuilder, attribute: str, type_name: str) -> Observation:
    return builds_as(builder, KEYWORDS + entry(attribute=attribute), type_name, keys={})


def type_macro(builder: ProbeBuilder) -> Observation:
    type_name = type_with_most_cores(builder.toolchain).name
    body = f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{type_name.upper()}); x[0] = 1;"
    return builds_as(builder, VENDOR_HEADER + entry(body=body), type_name, keys={})


def builds_as(builder: ProbeBuilder, source: str, type_name: str, keys: Mapping[str, object]) -> Observation:
    """A kernel with no 'type' key gets a certain type."""
    link = builder.build_kernel([source], keys).last_step.action
    assert isinstance(link, LinkImage)
    found = link.expected_image.type.name
    return Observation(holds=found == type_name, text=f"builds as {found}")


def wrapper(builder: ProbeBuilder) -> Observation:
    """A generated wrapper names a symbol for each tiling key and core, and records the type."""
    kernel_type = type_with_most_cores(builder.toolchain)
    keys = {"type": kernel_type.name, "tiling_keys": [7], "defines": ["HAVE_WORKSPACE"]}
    source = VENDOR_HEADER + entry(body="if (TILING_KEY_IS(7)) x[0] = 1;")
    outputs = builder.build_kernel([source], keys)

    names = outputs.symbol_names
    expected = sorted(f"probe_7{kernel_type.suffixes.get(core, '')}" for core in kernel_type.cores)
    recorded_types = {symbol.kernel_type for symbol in outputs.image.symbols}
    start = f"gives {' '.join(names)}, and records"
    if recorded_types == {kernel_type.meta}:
        return Observation(holds=names == expected, text=f"{start} its type")
    shown = ", ".join(sorted(map(str, recorded_types)))
    return Observation(holds=False, text=f"{start} type {shown}, not {kernel_type.meta}")


def _build_unchecked(
    builder: ProbeBuilder,
    kernel_type: KernelType,
    source: str,
    keys: Mapping[str, object] = NOTHING,
) -> ProbeOutputs:
    """Build without the link step's check of the image, so that the probe can say what is in it."""
    return builder.build_kernel(
        [KEYWORDS + source],
        keys={"type": kernel_type.name, **keys},
        replacements={LinkImage.name: Job.run_all},
    )
