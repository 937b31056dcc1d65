"""Which probes a family gets, with the name of each and the advice for when it fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from scons_ascend.doctor import launch_probes, library_probes, operator_probe, probe_sources, probes, type_probes
from scons_ascend.doctor.probe_builder import ProbeBuilder
from scons_ascend.doctor.probe_project import ProbeProject
from scons_ascend.doctor.probes import Observation
from scons_ascend.rules.backends.choice import backend_for

#: For each kernel type, the attribute with which a source can declare it.
_TYPE_ATTRIBUTES = {
    "aiv_only": "__vector__",
    "aic_only": "__cube__",
    "mix_aic_1_2": "__mix__(1, 2)",
}
_USE_OWN_FILE = "Correct it in a toolchain file of your own: see docs/toolchains.md."


class Probe(NamedTuple):
    name: str
    run: Callable[[], Observation]
    #: What to do if the assumption does not hold.
    fix: str
    #: The kernel type that cannot be built unless it holds.
    kernel_type: str = ""


def basic_probe(builder: ProbeBuilder) -> Probe:
    """Nothing can be built if this one fails."""
    if backend_for(builder.config).has_device_compiler:
        fix = (
            "Mend the fault above. "
            "The compiler, the linker and the headers must come from one toolkit that has this SoC."
        )
    else:
        fix = "Install g++ 10 or clang 14, or later, and name it with cxx=."
    return Probe(name="a kernel builds", run=partial(probes.simple_kernel, builder), fix=fix)


def device_compiler_probes(builder: ProbeBuilder) -> Iterator[Probe]:
    yield from _command_line_probes(builder)
    yield from _entry_probes(builder)
    yield from _mixed_type_probes(builder)
    yield from _attribute_probes(builder)
    if probe_sources.has_vendor_header(builder.config):
        yield from _vendor_header_probes(builder)
        yield from _untyped_entry_probes(builder)
        yield from _library_probes(builder)
    if operator_probe.has_operator_tools(builder.config):
        yield Probe(
            name="operator package",
            run=partial(operator_probe.sample_operator, builder),
            fix="A binary that is not split builds in one step. If none builds, report this with 'doctor --json'.",
        )
    if "sanitize" in builder.toolchain.options:
        yield Probe(
            name="sanitizer",
            run=partial(probes.builds_with, builder, {"sanitize": True}),
            fix="profile=sanitize will not work. Is msSanitizer installed in the toolkit?",
        )


def probes_that_launch(builder: ProbeBuilder) -> Iterator[Probe]:
    project = ProbeProject(builder.config)
    for kernel_type in launch_probes.types_to_launch(builder.toolchain):
        yield Probe(
            name=f"launch {kernel_type.name}",
            run=partial(launch_probes.launch, project, kernel_type),
            fix="If the card and its driver are sound, report this with the output of 'doctor --launch --json'.",
        )


def _command_line_probes(builder: ProbeBuilder) -> Iterator[Probe]:
    toolchain = builder.toolchain
    for core in toolchain.cores:
        yield Probe(
            name=f"macros of {core}",
            run=partial(probes.core_macros, builder, core),
            fix=f"Code under a macro that is not defined vanishes. Test another macro.\n{_USE_OWN_FILE}",
        )
    yield Probe(
        name="depfile",
        run=partial(probes.depfile, builder),
        fix="Until it does, a changed header may not rebuild its kernels.",
    )
    if toolchain.probed:
        yield Probe(
            name="optional flags",
            run=partial(probes.optional_flags, builder),
            fix="Nothing to do: builds leave them out.",
        )
    yield Probe(
        name="prefix map",
        run=partial(probes.prefix_map, builder),
        fix="Checkouts in other folders will not share debug objects.",
    )
    yield Probe(
        name="response files",
        run=partial(probes.response_files, builder),
        fix="Keep @file out of 'flags' and 'link_flags'.",
    )
    if toolchain.options.get("retry"):
        yield Probe(
            name="retry flags",
            run=partial(probes.builds_with, builder, {"flags": toolchain.options["retry"]}),
            fix=f"No retry helps. {_USE_OWN_FILE}",
        )
    for remedy in toolchain.remedies:
        if remedy.flags:
            yield Probe(
                name="remedy flags",
                run=partial(probes.builds_with, builder, {"flags": remedy.flags}),
                fix=f"No retry helps against '{remedy.errors[0]}'. {_USE_OWN_FILE}",
            )


def _entry_probes(builder: ProbeBuilder) -> Iterator[Probe]:
    yield Probe(
        name="C++ entry names",
        run=partial(probes.mangled_names, builder),
        fix='Declare entries extern "C".',
    )
    yield Probe(
        name="several sources",
        run=partial(probes.several_sources, builder),
        fix="Give each kernel one source.",
    )


def _mixed_type_probes(builder: ProbeBuilder) -> Iterator[Probe]:
    mixed_types = probe_sources.mixed_types(builder.toolchain)
    for mixed in mixed_types:
        yield Probe(
            name=f"{mixed.name} symbols",
            run=partial(probes.mixed_symbols, builder, mixed),
            fix=f"Set 'suffix_flag: \"\"' for this type, so that a wrapper names the halves.\n{_USE_OWN_FILE}",
            kernel_type=mixed.name,
        )
        yield Probe(
            name=f"{mixed.name} ratio",
            run=partial(probes.recorded_ratio, builder, mixed),
            fix=f"Builds of {mixed.name} kernels will fail, since they would start with another ratio.",
        )
    if mixed_types:
        yield Probe(
            name="empty half",
            run=partial(probes.empty_half, builder, mixed_types[0]),
            fix="Give such a kernel a type with one core.",
        )


def _attribute_probes(builder: ProbeBuilder) -> Iterator[Probe]:
    own_types = probe_sources.own_types(builder.toolchain)
    for type_name, attribute in _TYPE_ATTRIBUTES.items():
        if type_name in own_types:
            yield Probe(
                name=attribute,
                run=partial(probes.type_attribute, builder, attribute, type_name),
                fix=f"Remove it from sources, and give the kernel 'type: {type_name}'.",
            )


def _vendor_header_probes(builder: ProbeBuilder) -> Iterator[Probe]:
    yield Probe(
        name="type macro",
        run=partial(probes.type_macro, builder),
        fix="Give each kernel a 'type'.",
    )
    yield Probe(
        name="wrapper",
        run=partial(probes.wrapper, builder),
        fix=f"Tiling keys, HAVE_WORKSPACE and kernels that synchronise cores need it.\n{_USE_OWN_FILE}",
    )
    yield Probe(
        name="printing",
        run=partial(probes.printing, builder),
        fix=f"profile=print will not work.\n{_USE_OWN_FILE}",
    )


def _untyped_entry_probes(builder: ProbeBuilder) -> Iterator[Probe]:
    if "aiv_only" in probe_sources.own_types(builder.toolchain):
        for name, is_wrapped in (("bare __vector__", False), ("bare __vector__, wrapped", True)):
            yield Probe(
                name=name,
                run=partial(type_probes.bare_attribute, builder, is_wrapped),
                fix="Write '__global__ __aicore__' on entries, and give the kernel 'type: aiv_only'.",
            )
    if "cube" in builder.toolchain.instructions:
        for type_name in type_probes.WORK_OF_TYPE:
            yield Probe(
                name=f"inferring {type_name}",
                run=partial(type_probes.inferred_type, builder, type_name),
                fix="Give each kernel whose source declares no type a 'default_type'.",
            )


def _library_probes(builder: ProbeBuilder) -> Iterator[Probe]:
    for flow, other_flow in (("asc", "cce"), ("cce", "asc")):
        if f"{flow}_compile" in builder.toolchain.commands:
            yield Probe(
                name=f"{flow} flow",
                run=partial(library_probes.single_source, builder, flow),
                fix=f"Give libraries and programs that have 'sources' the key 'flow: {other_flow}'.",
            )
    yield Probe(
        name="launcher",
        run=partial(library_probes.launcher, builder),
        fix="Libraries and programs cannot embed kernels. Launchers need the ACL calls of CANN 8.5 or later.",
    )
