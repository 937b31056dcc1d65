"""Whether a kernel gets a generated wrapper, and what that wrapper does. wrapper_source.py writes its text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.formats.cxx.declarations import KernelDeclarations
from scons_ascend.model import KernelType
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.kernel.entry_signature import unsized_parameters
from scons_ascend.rules.kernel.kernel_pass import EntryGroup, WrapperFeatures
from scons_ascend.rules.kernel.pass_flags import compiler_adds_suffix
from scons_ascend.rules.kernel.resolved import ResolvedKernel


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


def sources_need_wrapper(
    kernel: ResolvedKernel,
    groups: Sequence[EntryGroup],
    declarations: Mapping[str, KernelDeclarations],
    is_embedded: bool,
) -> bool:
    """Look for the reasons that a scan shows."""
    plan = kernel.plan
    groups = [group for group in groups if group.entries]

    # The image would be wrong without a wrapper, so 'wrapper: false' cannot overrule these two reasons.
    if len({group.type.name for group in groups}) > 1:
        return True
    if any(_must_name_halves(plan, group.type) for group in groups):
        return True

    if kernel.keys.wrapper is False:
        return False
    if is_embedded:
        return any(map(_launcher_needs_wrapper, groups))
    for group in groups:
        declared = declarations[group.source]
        if declared.synchronises and _lacks_ffts(plan, group, declared):
            return True
    return False


def wrapper_features(
    kernel: ResolvedKernel, group: EntryGroup, declared: KernelDeclarations, is_embedded: bool
) -> WrapperFeatures:
    """A wrapper that is only there for tiling keys, printing or names leaves the kernel's launch as it was."""
    macros = kernel.macros(group.source)
    has_workspace = "HAVE_WORKSPACE" in macros
    follows_vendor = is_embedded or bool(kernel.keys.wrapper) or has_workspace
    wants_ffts = follows_vendor or declared.synchronises
    return WrapperFeatures(
        ffts=wants_ffts and _lacks_ffts(kernel.plan, group, declared),
        dump=kernel.settings(group.source).dump,
        workspace=has_workspace,
        tiling_after_workspace="HAVE_TILING" in macros,
        ending=follows_vendor,
    )


def _prints_or_has_workspace(kernel: ResolvedKernel, source: str) -> bool:
    return kernel.settings(source).dump or "HAVE_WORKSPACE" in kernel.macros(source)


def _must_name_halves(plan: Plan, kernel_type: KernelType) -> bool:
    return len(kernel_type.cores) > 1 and not compiler_adds_suffix(plan, kernel_type)


def _launcher_needs_wrapper(group: EntryGroup) -> bool:
    """A launcher needs metadata for a mixed entry, and the size of each parameter."""
    return bool(group.type.suffixes) or any(map(unsized_parameters, group.entries))


def _lacks_ffts(plan: Plan, group: EntryGroup, declared: KernelDeclarations) -> bool:
    """Tell whether the cores need the FFTS address to wait for each other, and the source does not set it."""
    return group.type.cross_core and "ffts" in plan.toolchain.wrapper and not declared.sets_ffts
