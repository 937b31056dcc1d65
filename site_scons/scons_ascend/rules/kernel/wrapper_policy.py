"""Whether a kernel gets a generated wrapper, and what that wrapper does. wrapper_source.py writes its text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import Enum

from scons_ascend.engine.plan import Plan
from scons_ascend.formats.cxx.declarations import KernelDeclarations
from scons_ascend.formats.loader import DEFAULT_RATIO
from scons_ascend.model import KernelType
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.kernel.entry_signature import unsized_parameters
from scons_ascend.rules.kernel.kernel_pass import EntryGroup, WrapperFeatures
from scons_ascend.rules.kernel.pass_flags import compiler_can_add_suffix
from scons_ascend.rules.kernel.resolved import ResolvedKernel


class Wrapping(Enum):
    NONE = "none"
    #: The wrapper only tells the loader the kernel's type. That is all that is left of it under 'wrapper: false'.
    TYPE_ONLY = "type only"
    FULL = "full"


def manifest_needs_wrapper(kernel: ResolvedKernel) -> bool:
    """Look for the reasons that are known before any source is read."""
    if backend_for(kernel.plan.config).always_wraps_entries:
        return True
    if kernel.keys.tiling_keys or kernel.keys.wrapper:
        return True
    if kernel.manifest_type and _must_name_halves(kernel.plan, kernel.manifest_type):
        return True
    if kernel.keys.wrapper is False:
        return False
    return any(_prints_or_has_workspace(kernel, source) for source in kernel.sources)


def type_needs_wrapper(kernel: ResolvedKernel, kernel_type: KernelType) -> bool:
    """Tell whether every plain entry of a type gets a wrapper."""
    if _must_record_type(kernel_type):
        return True
    if kernel.keys.wrapper is False:
        return False
    cores = kernel.plan.toolchain.cores
    return any(cores[core].ending_flags for core in kernel_type.cores)


def wrapping_for_sources(
    kernel: ResolvedKernel,
    groups: Sequence[EntryGroup],
    declarations: Mapping[str, KernelDeclarations],
    is_embedded: bool,
) -> Wrapping:
    """Look for the reasons that a scan shows."""
    plan = kernel.plan
    groups = [group for group in groups if group.entries]

    # The image would be wrong without a wrapper, so 'wrapper: false' cannot overrule these reasons.
    if len({group.type.name for group in groups}) > 1 or any(group.tiling_key is not None for group in groups):
        return Wrapping.FULL
    if any(_must_name_halves(plan, group.type) for group in groups):
        return Wrapping.FULL
    if any(type_needs_wrapper(kernel, group.type) for group in groups):
        return Wrapping.TYPE_ONLY if kernel.keys.wrapper is False else Wrapping.FULL

    if kernel.keys.wrapper is False:
        return Wrapping.NONE
    for group in groups:
        declared = declarations[group.source]
        if is_embedded and _launcher_needs_wrapper(plan, group):
            return Wrapping.FULL
        if declared.synchronises and _lacks_ffts(plan, group, declared):
            return Wrapping.FULL
    return Wrapping.NONE


def warn_if_overruled(kernel: ResolvedKernel, wrapping: Wrapping) -> None:
    """On the CPU every kernel has a wrapper. The key is then meant for the project's chips, so nothing is said."""
    plan = kernel.plan
    is_overruled = kernel.keys.wrapper is False and wrapping is Wrapping.FULL
    if is_overruled and not backend_for(plan.config).always_wraps_entries:
        message = f"'wrapper: false' has no effect on '{plan.target.name}', whose entries need a wrapper to name them"
        fix = "Remove the key. Tiling keys, entries of several types and some compilers' mixed kernels always need one."
        plan.warn(message, plan.target.at, fix)


def wrapper_features(
    kernel: ResolvedKernel, group: EntryGroup, declared: KernelDeclarations, is_embedded: bool
) -> WrapperFeatures:
    """A wrapper that is only there for tiling keys or for the loader leaves the kernel's parameters as they were."""
    macros = kernel.macros(group.source)
    has_workspace = "HAVE_WORKSPACE" in macros
    follows_vendor = is_embedded or bool(kernel.keys.wrapper) or has_workspace
    wants_ffts = follows_vendor or declared.synchronises
    return WrapperFeatures(
        ffts=wants_ffts and _lacks_ffts(kernel.plan, group, declared),
        dump=_needs_dump_buffer(kernel, group.source),
        workspace=has_workspace,
        tiling_after_workspace="HAVE_TILING" in macros,
        ending=True,
    )


def text_after_keys(plan: Plan, groups: Sequence[EntryGroup]) -> str:
    """Some loaders refuse an image in which two functions end in one number, so a key that repeats gets a letter."""
    if not backend_for(plan.config).makes_device_images:
        return ""
    entry_counts: Counter[int] = Counter()
    for group in groups:
        if group.tiling_key is not None:
            entry_counts[group.tiling_key] += len(group.entries)
    if any(count > 1 for count in entry_counts.values()):
        return "k"
    return ""


def _needs_dump_buffer(kernel: ResolvedKernel, source: str) -> bool:
    """Where the toolchain has no lines to prepare a buffer, the runtime has one of its own."""
    return kernel.settings(source).dump and "dump" in kernel.plan.toolchain.wrapper


def _prints_or_has_workspace(kernel: ResolvedKernel, source: str) -> bool:
    return _needs_dump_buffer(kernel, source) or "HAVE_WORKSPACE" in kernel.macros(source)


def _must_name_halves(plan: Plan, kernel_type: KernelType) -> bool:
    return len(kernel_type.cores) > 1 and not compiler_can_add_suffix(plan, kernel_type)


def _must_record_type(kernel_type: KernelType) -> bool:
    """With no metadata, the loader knows a mixed entry only by its two halves, and then takes its default ratio."""
    return bool(kernel_type.suffixes) and kernel_type.ratio != DEFAULT_RATIO


def _launcher_needs_wrapper(plan: Plan, group: EntryGroup) -> bool:
    """As in the vendor's libraries, an entry gets metadata and closing lines. A launcher also needs each size."""
    if "end" in plan.toolchain.wrapper:
        return True
    return bool(group.type.suffixes) or any(map(unsized_parameters, group.entries))


def _lacks_ffts(plan: Plan, group: EntryGroup, declared: KernelDeclarations) -> bool:
    """Tell whether the cores need the FFTS address to wait for each other, and the source does not set it."""
    return group.type.cross_core and "ffts" in plan.toolchain.wrapper and not declared.sets_ffts
