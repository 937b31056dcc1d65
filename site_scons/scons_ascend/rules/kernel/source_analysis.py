"""What a kernel's Ascend C sources declare, and so which passes the kernel needs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.declarations import KernelDeclarations
from scons_ascend.model import SettingsLayer
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.common.prescan import Prescan, prescan
from scons_ascend.rules.kernel import wrapper_policy
from scons_ascend.rules.kernel.entry_groups import group_entries
from scons_ascend.rules.kernel.kernel_pass import EntryGroup
from scons_ascend.rules.kernel.resolved import ResolvedKernel, front_end_of
from scons_ascend.rules.kernel.wrapper_policy import Wrapping


class SourceAnalysis(NamedTuple):
    #: What each Ascend C source declares.
    declarations: Mapping[str, KernelDeclarations]
    groups: Sequence[EntryGroup]
    #: Whether the preprocessor found the declarations. Otherwise a prescan did.
    is_scanned: bool
    wrapping: Wrapping
    #: Whether a library or a program embeds the kernel.
    is_embedded: bool
    #: The sources, and the project's headers that they may include.
    files: tuple[str, ...] = ()


def analyse_sources(kernel: ResolvedKernel, is_embedded: bool = False) -> SourceAnalysis:
    """This adds any translations and scans to the plan."""
    plan = kernel.plan
    prescans = prescan_sources(kernel, _ascend_c_sources(kernel))
    is_wrapped = wrapper_policy.manifest_needs_wrapper(kernel)
    if any(found.selects_template_keys for found in prescans.values()):
        kernel.implied_layers.append(_template_key_settings(kernel))

    # A plain kernel of a known type costs one compiler call for each pass. Any other is scanned first.
    declarations = None
    if _has_plain_type(kernel) and not is_wrapped and not is_embedded:
        declarations = _plain_declarations(prescans)
    is_scanned = declarations is None
    if declarations is None:
        from scons_ascend.rules.kernel.scan import scan_sources

        declarations = scan_sources(kernel, prescans)
    _mark_supplied_parameters(kernel, declarations)
    _supply_tiling_macros(kernel, prescans, declarations)
    _instantiate_templates(kernel, declarations)
    groups = group_entries(kernel, declarations)

    wrapping = Wrapping.NONE
    if is_wrapped:
        wrapping = Wrapping.FULL
    elif is_scanned:
        wrapping = wrapper_policy.wrapping_for_sources(kernel, groups, declarations, is_embedded)
    files = tuple(path for found in prescans.values() for path in found.files)
    analysis = SourceAnalysis(
        declarations=declarations,
        groups=groups,
        is_scanned=is_scanned,
        wrapping=wrapping,
        is_embedded=is_embedded,
        files=files,
    )
    if wrapping is not Wrapping.NONE and not plan.is_provisional:
        _check_entries_to_wrap(kernel, analysis)
    wrapper_policy.warn_if_overruled(kernel, wrapping)
    _warn_of_lost_code(kernel, prescans, analysis)
    _warn_of_calls(kernel, prescans, analysis)
    return analysis


def _has_plain_type(kernel: ResolvedKernel) -> bool:
    """Tell whether the type is known without a scan, and is one that needs no wrapper."""
    known_type = kernel.manifest_type
    if not known_type and kernel.keys.implied_type and not kernel.keys.default_type:
        known_type = kernel.plan.toolchain.types.get(kernel.keys.implied_type.text)
    return known_type is not None and not wrapper_policy.type_needs_wrapper(kernel, known_type)


def _ascend_c_sources(kernel: ResolvedKernel) -> list[str]:
    """Return the kernel's sources, with each Python file replaced by its translation."""
    files = []
    for source in kernel.sources:
        if front_end_of(source) == "pyasc":
            from scons_ascend.rules.kernel.frontends import pyasc

            files.append(pyasc.translate(kernel, source))
        else:
            files.append(source)
    return files


def _mark_supplied_parameters(kernel: ResolvedKernel, declarations: dict[str, KernelDeclarations]) -> None:
    """A translation has parameters that the launcher passes, and not the caller."""
    for translation in kernel.origins:
        from scons_ascend.rules.kernel.frontends import pyasc

        declarations[translation] = pyasc.with_supplied(declarations[translation])


def _template_key_settings(kernel: ResolvedKernel) -> SettingsLayer:
    values = {
        # Without this macro, the vendor's header for template keys is the one for host code.
        "defines": {"ASCENDC_TPL_KERNEL": None},
        "include_dirs": backend_for(kernel.plan.config).template_key_include_dirs,
    }
    return SettingsLayer("template keys", kernel.plan.target.at, values)


def _supply_tiling_macros(
    kernel: ResolvedKernel, prescans: Mapping[str, Prescan], declarations: Mapping[str, KernelDeclarations]
) -> None:
    """Many kernels define GET_TILING_DATA themselves, and those keep their own."""
    for source, found in prescans.items():
        if found.lacks_tiling_macros and "GET_TILING_DATA" not in kernel.macros(source):
            from scons_ascend.rules.kernel.tiling_header import add_tiling_header, registered_structs

            add_tiling_header(kernel, source, registered_structs(declarations[source]))


def _instantiate_templates(kernel: ResolvedKernel, declarations: dict[str, KernelDeclarations]) -> None:
    for source, declared in declarations.items():
        if declared.entries and all(entry.is_template for entry in declared.entries):
            from scons_ascend.rules.kernel.template_entries import instantiated

            declarations[source] = instantiated(kernel, declared)


def prescan_sources(kernel: ResolvedKernel, files: Sequence[str]) -> dict[str, Prescan]:
    plan = kernel.plan
    # Only the project's headers are read, so the compiler's own folders are left out.
    compiler = command_lines.tool_for(plan, "compile")._replace(system_dirs=())
    prescans = {}
    for source in files:
        settings = kernel.settings(source)
        arguments = [*command_lines.define_flags(settings.defines), *settings.flags, *settings.device_flags]
        include_flags = [f"-I{folder}" for folder in command_lines.include_dirs(plan, settings)]
        search = command_lines.search_path(plan, compiler, include_flags + arguments)
        prescans[source] = prescan(source, search, arguments, plan.tracker)
    sources.wait_for_headers(plan, prescans.values())
    return prescans


def _plain_declarations(prescans: Mapping[str, Prescan]) -> dict[str, KernelDeclarations] | None:
    """Return what the prescans found, or None if only the preprocessor can tell."""
    declarations = {}
    name_counts: Counter[str] = Counter()
    for source, found in prescans.items():
        if found.plain is None:
            return None
        declarations[source] = found.plain
        name_counts.update(entry.name for entry in found.plain.entries)
    # A name that is there twice may be under #if and #else.
    if any(count > 1 for count in name_counts.values()):
        return None
    return declarations


def _check_entries_to_wrap(kernel: ResolvedKernel, analysis: SourceAnalysis) -> None:
    """A wrapper calls the entries that the scan found, and it cannot call a template."""
    plan = kernel.plan
    name = plan.target.name
    if not any(group.entries for group in analysis.groups):
        files = ", ".join(map(plan.config.roots.shown, kernel.sources))
        fix = "An entry is a '__global__' function. A template needs tiling keys. Check the #if lines around it."
        raise AscendError(f"'{name}' has no entry in {files}", plan.target.at, fix)
    for declared in analysis.declarations.values():
        for entry in declared.entries:
            if entry.is_template:
                message = f"'{entry.name}' is a template, so it is no entry of '{name}'"
                fix = "Call its body from a plain entry, or list the file under a library's 'sources'."
                plan.warn(message, entry.at, fix)


def _warn_of_lost_code(kernel: ResolvedKernel, prescans: Mapping[str, Prescan], analysis: SourceAnalysis) -> None:
    for source, found in prescans.items():
        if found.may_test_the_core:
            from scons_ascend.rules.kernel.guard_warnings import warn_of_lost_code

            warn_of_lost_code(kernel.plan, source, found, analysis.groups, analysis.is_scanned)


def _warn_of_calls(kernel: ResolvedKernel, prescans: Mapping[str, Prescan], analysis: SourceAnalysis) -> None:
    for source, found in prescans.items():
        if any(file.calls for file in found.files.values()):
            from scons_ascend.rules.kernel.call_warnings import warn_of_calls

            warn_of_calls(kernel, source, found, analysis.groups, analysis.wrapping)
