"""Finding out what a kernel's Ascend C sources declare: by a skim where that is enough, else by the preprocessor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scons_ascend import NATIVE
from scons_ascend.engine.step import Step
from scons_ascend.formats.cxx import declarations
from scons_ascend.formats.cxx.declarations import KernelDeclarations
from scons_ascend.model import Command
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.common.prescan import Prescan, prescan
from scons_ascend.rules.kernel import pass_flags
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.rules.kernel.scan_action import Scan


def prescan_all(recipe: ResolvedKernel, files: Sequence[str]) -> dict[str, Prescan]:
    plan = recipe.plan
    tool = command_lines.tool_for(plan, "compile")._replace(system_dirs=())
    prescans = {}
    for source in files:
        settings = recipe.settings(source)
        words = [*command_lines.define_flags(settings.defines), *settings.flags, *settings.device_flags]
        folders = [f"-I{folder}" for folder in command_lines.include_dirs(plan, settings)]
        prescans[source] = prescan(source, command_lines.search_path(plan, tool, folders + words), words, plan.tracker)
    sources.wait_for_headers(plan, prescans.values())
    return prescans


def plain_surveys(prescans: Mapping[str, Prescan]) -> dict[str, KernelDeclarations] | None:
    """Return what the skims found, unless only the preprocessor can tell."""
    plain = {source: found.plain for source, found in prescans.items() if found.plain}
    names = [entry.name for found in plain.values() for entry in found.entries]
    # A name that is there twice may be under #if and #else.
    return plain if len(plain) == len(prescans) and len(set(names)) == len(names) else None


def scan_all(recipe: ResolvedKernel, prescans: Mapping[str, Prescan]) -> dict[str, KernelDeclarations]:
    """Add a scan for each source, and return their findings."""
    plan = recipe.plan
    outputs = {source: plan.add(_scan(recipe, source, found)).outputs[0] for source, found in prescans.items()}
    plan.wait_for(outputs.values())
    surveys = {}
    for source, output in outputs.items():
        try:
            surveys[source] = declarations.from_json(plan.tracker.read(output) or b"", plan.config.roots.shown)
        except (ValueError, TypeError):
            # The scan has yet to run, so the plan is a forecast.
            surveys[source] = KernelDeclarations()
    return surveys


def _scan(recipe: ResolvedKernel, source: str, skimmed: Prescan) -> Step:
    plan, given = recipe.plan, recipe.manifest_type
    stem = f"{plan.obj}/{plan.stem(recipe.origin(source))}"
    tool = command_lines.tool_for(plan, "preprocess")
    cores = list(given.cores if given else plan.toolchain.cores)
    if not given and "cube" in cores:
        # Most kernels need the vector core's view and no other.
        cores.sort(key=lambda core: (core != "vec", core != "cube"))
    views: list[Command] = []
    searches: dict[tuple[str, ...], None] = {}
    for core in cores:
        settings = recipe.settings(source, core)
        flags = [*pass_flags.device_flags(plan, settings, core, given, None), "-include", f"{NATIVE}/scan.h"]
        files = {
            "source": command_lines.as_argument(source),
            "output": f"{stem}.{core}.ii",
            "depfile": f"{stem}.{core}.d",
        }
        values = {"arch": plan.toolchain.cores[core].arch, "opt_level": settings.opt_level}
        views += command_lines.commands(plan, "preprocess", {**files, **values, "flags": flags})
        searches[command_lines.search_path(plan, tool, flags)] = None
    per_core = any(unit in layer.values for layer in recipe.layers(source) for unit in ("cube", "vec"))
    types = {}
    if not given:
        types = {name: kind.cores for name, kind in plan.toolchain.types.items()}
    # An entry may then exist for one core alone, and no other core's view would hint at it.
    views_differ = not given and (per_core or skimmed.may_test_the_core)
    return Step(
        Scan(tuple(cores), types, views_differ),
        plan.target.name,
        f"{plan.target.display_name} {plan.config.roots.shown(recipe.origin(source))}",
        (f"{stem}.json",),
        inputs=(source, *command_lines.named_files(plan, recipe.settings(source).flags)),
        after=tuple(plan.external),
        commands=tuple(views),
        depfiles=tuple(f"{stem}.{core}.d" for core in cores),
        temps=tuple(f"{stem}.{core}.ii" for core in cores),
        search=tuple(folder for search in searches for folder in search),
    )
