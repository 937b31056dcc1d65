"""Planning the two builders that do one step of a kernel each: CceObject compiles, and AicoreLink links."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, suggest
from scons_ascend.manifest.project import name_for_output
from scons_ascend.model import Located
from scons_ascend.rules.kernel.image_link import link_image
from scons_ascend.rules.kernel.kernel_pass import Pass
from scons_ascend.rules.kernel.kernel_types import kernel_type
from scons_ascend.rules.kernel.passes import add_compile_steps, list_passes
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.rules.kernel.source_analysis import analyse_sources
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge

_CUBE_AND_VEC = ("cube", "vec")


def plan_object(plan: Plan) -> Pass:
    """Plan a CceObject, and return its one pass."""
    kernel = ResolvedKernel(plan)
    if kernel.ir_language():
        fix = "Use AscendKernel for this source."
        raise AscendError("a CceObject compiles Ascend C, not IR", plan.target.at, fix)

    analysis = analyse_sources(kernel)
    passes = list_passes(kernel, analysis, is_whole_image=False)
    core = plan.target.get("core")
    if core:
        passes = _passes_for_core(plan, passes, core)
    if len(passes) != 1:
        message = f"a CceObject is one compiler pass, and this one needs {len(passes)}"
        fix = "Give it one source and core='cube' or core='vec'. AscendKernel takes several sources and tiling keys."
        raise AscendError(message, plan.target.at, fix)

    only_pass = passes[0]._replace(output=plan.target.get("output"))
    add_compile_steps(kernel, analysis, [only_pass])
    return only_pass


def _passes_for_core(plan: Plan, passes: list[Pass], core: Located) -> list[Pass]:
    wanted = core.text.lower()
    if wanted not in (*_CUBE_AND_VEC, *plan.toolchain.cores):
        raise AscendError(f"there is no core '{core.text}'", core.at, suggest(core.text, plan.toolchain.cores))

    # On a family with one kind of core, that core stands for both the cube and the vector core.
    chosen = [each for each in passes if each.core == wanted or len(each.group.type.cores) == 1]
    if chosen:
        first = chosen[0]
        if first.core in _CUBE_AND_VEC and first.core != wanted:
            raise AscendError(f"a kernel of type {first.group.type.name} has no {core.text} pass", core.at)
    return chosen


def plan_image(plan: Plan) -> None:
    """Plan an AicoreLink. Its objects are CceObjects, or files from elsewhere."""
    layers = active_layers(plan.target, plan.config)
    object_targets = []
    other_objects = []
    for path in dict.fromkeys(plan.target.get("objects", ())):
        name = name_for_output(path)
        if name in plan.project:
            object_targets.append(name)
        else:
            other_objects.append(path)
    plan.use(object_targets)
    plan.wait_for_external(other_objects)

    stated_type = merge(TargetKeys, layers).type
    if not object_targets and not stated_type:
        fix = "Pass type='aiv_only' or another."
        raise AscendError("nothing tells the type of this image", plan.target.at, fix)

    # Each object is planned once more here, only to learn its entries.
    passes = []
    for name in object_targets:
        passes.append(plan_object(Plan(plan.project.target(name), plan.context)))
    image_type = None
    if stated_type:
        image_type = kernel_type(plan, stated_type.text, stated_type.at)
    link_image(plan, merge(Settings, layers), passes, other_objects, image_type)
