"""What a kernel's image should hold, as far as the planner knows. The link compares the image with it."""

from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.formats.kernel_json import BuildFacts, JsonEntry
from scons_ascend.model import KernelType, LoaderRules
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.kernel.entry_signature import function_name, launched_parameters
from scons_ascend.rules.kernel.kernel_pass import Pass
from scons_ascend.workspace.settings import Settings


class TypedEntry(NamedTuple):
    """An entry as the JSON describes it, and the whole record of its kernel type."""

    json: JsonEntry
    type: KernelType


class ExpectedImage(NamedTuple):
    entries: tuple[TypedEntry, ...]
    #: Whether the preprocessor found the entries, so that a missing one is an error.
    needs_every_entry: bool
    #: The type of an entry that only the image shows.
    type: KernelType
    #: What the symbol of every entry starts with.
    symbol_prefix: str
    build: BuildFacts
    loader: LoaderRules
    #: Whether the chip has separate cube and vector cores.
    has_split_cores: bool


def expected_image(plan: Plan, settings: Settings, passes: Sequence[Pass], image_type: KernelType) -> ExpectedImage:
    return ExpectedImage(
        entries=_entries(passes),
        needs_every_entry=bool(passes) and all(each.is_scanned for each in passes),
        type=image_type,
        symbol_prefix=plan.toolchain.entry_prefix,
        build=_build_facts(plan, settings),
        loader=plan.toolchain.loader,
        has_split_cores="cube" in plan.toolchain.cores,
    )


def _entries(passes: Sequence[Pass]) -> tuple[TypedEntry, ...]:
    """A mixed entry is in two passes, and is listed once."""
    by_function = {}
    for kernel_pass in passes:
        group = kernel_pass.group
        for entry in group.entries:
            described = JsonEntry(
                name=entry.name,
                function=function_name(entry, group.tiling_key, kernel_pass.wrapper),
                tiling_key=group.tiling_key,
                type=group.type.name,
                type_from=entry.type_from,
                parameters=launched_parameters(entry, kernel_pass.wrapper),
            )
            by_function[described.function] = TypedEntry(described, group.type)
    return tuple(by_function.values())


def _build_facts(plan: Plan, settings: Settings) -> BuildFacts:
    soc = plan.config.soc
    all_socs = plan.config.workspace.catalog().socs.values()
    same_family = [other.name for other in all_socs if other.family == soc.family]
    return BuildFacts(
        soc=soc.name,
        device=backend_for(plan.config).makes_device_images,
        runs_on=tuple(sorted(same_family)),
        defines=dict(settings.defines),
        sanitize=settings.sanitize,
    )
