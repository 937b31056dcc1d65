"""Finding out what a kernel's Ascend C sources declare: by a skim where that is enough, else by the preprocessor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scons_ascend.formats.cxx import declarations
from scons_ascend.formats.cxx.declarations import Survey
from scons_ascend.model import Command, Step
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.common.prescan import Skim, skim
from scons_ascend.rules.kernel.resolved import Recipe
from scons_ascend.workspace.configuration import SUPPORT


def skim_all(recipe: Recipe, files: Sequence[str]) -> dict[str, Skim]:
    plan = recipe.plan
    tool = command_lines.tool_for(plan, "compile")._replace(system_dirs=())
    skims = {}
    for source in files:
        settings = recipe.settings(source)
        words = [*command_lines.define_flags(settings.defines), *settings.flags, *settings.device_flags]
        folders = [f"-I{folder}" for folder in command_lines.include_dirs(plan, settings)]
        skims[source] = skim(source, command_lines.search_path(plan, tool, folders + words), words, plan.memory)
    sources.wait_for_headers(plan, skims.values())
    return skims


def plain_surveys(skims: Mapping[str, Skim]) -> dict[str, Survey] | None:
    """Return what the skims found, unless only the preprocessor can tell."""
    plain = {source: found.plain for source, found in skims.items() if found.plain}
    names = [entry.name for found in plain.values() for entry in found.entries]
    # A name that is there twice may be under #if and #else.
    return plain if len(plain) == len(skims) and len(set(names)) == len(names) else None


def scan_all(recipe: Recipe, skims: Mapping[str, Skim]) -> dict[str, Survey]:
    """Add a scan for each source, and return their findings."""
    plan = recipe.plan
    outputs = {source: plan.add(_scan(recipe, source, found)).outputs[0] for source, found in skims.items()}
    plan.wait(outputs.values())
    surveys = {}
    for source, output in outputs.items():
        try:
            surveys[source] = declarations.from_json(plan.memory.read(output) or b"", plan.setup.roots.shown)
        except (ValueError, TypeError):
            # The scan has yet to run, so the plan is a forecast.
            surveys[source] = Survey()
    return surveys


def _scan(recipe: Recipe, source: str, skimmed: Skim) -> Step:
    plan, given = recipe.plan, recipe.given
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
        flags = [*command_lines.device_flags(plan, settings, core, given, None), "-include", f"{SUPPORT}/scan.h"]
        files = {
            "source": command_lines.as_argument(source),
            "output": f"{stem}.{core}.ii",
            "depfile": f"{stem}.{core}.d",
        }
        values = {"arch": plan.toolchain.cores[core].arch, "opt_level": settings.opt_level}
        views += command_lines.commands(plan, "preprocess", {**files, **values, "flags": flags})
        searches[command_lines.search_path(plan, tool, flags)] = None
    per_core = any(unit in layer.values for layer in recipe.layers(source) for unit in ("cube", "vec"))
    return Step(
        "scan",
        plan.target.name,
        f"{plan.target.name} {plan.setup.roots.shown(recipe.origin(source))}",
        (f"{stem}.json",),
        inputs=(source, *command_lines.named_files(plan, recipe.settings(source).flags)),
        after=tuple(plan.foreign),
        commands=tuple(views),
        temps=tuple(f"{stem}.{core}{suffix}" for core in cores for suffix in (".ii", ".d")),
        search=tuple(folder for search in searches for folder in search),
        detail={
            "cores": cores,
            "types": {} if given else {name: kind.cores for name, kind in plan.toolchain.types.items()},
            # An entry may then exist for one core alone, and no other core's view would hint at it.
            "views_differ": not given and (per_core or skimmed.may_test_the_core),
        },
    )
