"""Whether a kernel gets generated entries, and which files then make up a pass. wrapper.py has their text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.formats.cxx import parameter_types
from scons_ascend.formats.cxx.declarations import KernelDeclarations
from scons_ascend.model import KernelType
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.kernel import wrapper_source
from scons_ascend.rules.kernel.kernel_types import EntryGroup, WrapperFeatures
from scons_ascend.rules.kernel.resolved import ResolvedKernel


def manifest_calls_for_it(recipe: ResolvedKernel) -> bool:
    """The reasons for a wrapper that are known before any source is read."""
    contents = recipe.contents
    if backend_for(recipe.plan.config).always_wraps_entries or contents.tiling_keys or contents.wrapper:
        return True
    if recipe.given and _must_name_halves(recipe.plan, recipe.given):
        return True
    return contents.wrapper is None and any(
        recipe.settings(source).dump or "HAVE_WORKSPACE" in recipe.macros(source) for source in recipe.sources
    )


def sources_call_for_it(
    recipe: ResolvedKernel, parts: Sequence[EntryGroup], surveys: Mapping[str, KernelDeclarations], embedded: bool
) -> bool:
    """The reasons that a scan brings. 'wrapper: false' overrules only those that leave a sound image."""
    plan, parts = recipe.plan, [part for part in parts if part.entries]
    if len({part.type.name for part in parts}) > 1 or any(_must_name_halves(plan, part.type) for part in parts):
        return True
    if recipe.contents.wrapper is False:
        return False
    if embedded:
        # A generated launcher needs the size of each parameter, and metadata for a mixed entry.
        return any(part.type.suffixes or _has_unknown_types(part) for part in parts)
    return any(surveys[part.source].synchronises and _needs_ffts(plan, part, surveys[part.source]) for part in parts)


def needs(recipe: ResolvedKernel, part: EntryGroup, survey: KernelDeclarations, embedded: bool) -> WrapperFeatures:
    """A wrapper that is only there for tiling keys, printing or names leaves the kernel's launch as it was."""
    macros = recipe.macros(part.source)
    like_vendors = embedded or bool(recipe.contents.wrapper) or "HAVE_WORKSPACE" in macros
    return WrapperFeatures(
        ffts=_needs_ffts(recipe.plan, part, survey) and (like_vendors or survey.synchronises),
        dump=recipe.settings(part.source).dump,
        workspace=0 if "HAVE_WORKSPACE" not in macros else 2 if "HAVE_TILING" in macros else 1,
        ending=like_vendors,
    )


def files(
    plan: Plan, part: EntryGroup, core: str, stem: str, survey: KernelDeclarations, needed: WrapperFeatures
) -> tuple[list[str], dict[str, str]]:
    """Return the files of a wrapped pass in the order in which they are read, and the text of the generated ones."""
    texts = {}
    if opening := wrapper_source.opening(plan, survey.entries, part.key):
        texts[f"{stem}.h"] = opening
    order = [*[f"{NATIVE}/layout.h"] * _has_unknown_types(part), *texts, part.source, f"{stem}.cpp"]
    return order, {**texts, f"{stem}.cpp": wrapper_source.closing(plan, part, core, needed)}


def _must_name_halves(plan: Plan, kind: KernelType) -> bool:
    return len(kind.cores) > 1 and not command_lines.compiler_adds_suffix(plan, kind)


def _needs_ffts(plan: Plan, part: EntryGroup, survey: KernelDeclarations) -> bool:
    return part.type.cross_core and "ffts" in plan.toolchain.wrapper and not survey.sets_ffts


def _has_unknown_types(part: EntryGroup) -> bool:
    return not all(parameter_types.is_known(parameter) for entry in part.entries for parameter in entry.parameters)
