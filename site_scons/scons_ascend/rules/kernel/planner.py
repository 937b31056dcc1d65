"""Planning a kernel, and the two primitives that are its halves: CceObject and AicoreLink."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, suggest
from scons_ascend.manifest.project import name_for_output
from scons_ascend.rules.kernel import kernel_types
from scons_ascend.rules.kernel.check import add_check
from scons_ascend.rules.kernel.frontends import llvm, mlir
from scons_ascend.rules.kernel.image_link import link_image
from scons_ascend.rules.kernel.kernel_pass import Pass
from scons_ascend.rules.kernel.passes import Passes
from scons_ascend.rules.kernel.products import embedded_kernels
from scons_ascend.rules.kernel.resolved import ResolvedKernel, front_end_of
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge, with_core

#: The front ends that bypass Ascend C.
_FROM_IR = {"mlir": mlir.plan_passes, "llvm": llvm.plan_passes}


def plan_kernel(plan: Plan) -> None:
    embedded = plan.target.name in embedded_kernels(plan.config)
    recipe = ResolvedKernel(plan)
    if language := _ir_language(recipe):
        passes = _FROM_IR[language](recipe)
    else:
        kernel = Passes(recipe, embedded)
        passes = kernel.all()
        kernel.compile(passes)
    cores = dict.fromkeys(core for one in passes for core in one.group.type.cores)
    link_image(plan, merge(Settings, with_core(active_layers(plan.target, plan.config), cores)), passes, ())
    if embedded:
        from scons_ascend.rules.kernel.launch_headers import add_launch_headers

        add_launch_headers(plan)
    if recipe.keys.check:
        add_check(plan, recipe.keys.check)


def _ir_language(recipe: ResolvedKernel) -> str:
    """Return 'mlir' or 'llvm' for a kernel in one of those, and refuse what they cannot be combined with."""
    languages = {source: front_end_of(source) for source in recipe.sources}
    language = next((name for name in languages.values() if name in _FROM_IR), "")
    name, contents = recipe.plan.target.name, recipe.keys
    for source in (source for source in languages if language and languages[source] != language):
        raise AscendError(f"'{name}' mixes IR with {source}", recipe.sources[source].at, "Make it two kernels.")
    if language and (contents.tiling_keys or contents.wrapper):
        message = f"'{name}' is built from IR, which takes neither 'tiling_keys' nor 'wrapper'"
        raise AscendError(message, recipe.plan.target.at, "Remove the key.")
    return language


def plan_object(plan: Plan) -> Pass:
    """Plan a CceObject."""
    recipe = ResolvedKernel(plan)
    if _ir_language(recipe):
        raise AscendError("a CceObject compiles Ascend C, not IR", plan.target.at, "Use AscendKernel for this source.")
    kernel = Passes(recipe)
    word = plan.target.get("core")
    passes = kernel.all()
    # On a family with one kind of core, that core stands for both.
    wanted = [one for one in passes if not word or one.core == word.text.lower() or len(one.group.type.cores) == 1]
    if word and word.text.lower() not in ("cube", "vec", *plan.toolchain.cores):
        raise AscendError(f"there is no core '{word.text}'", word.at, suggest(word.text, plan.toolchain.cores))
    if word and wanted and wanted[0].core in ("cube", "vec") and wanted[0].core != word.text.lower():
        raise AscendError(f"a kernel of type {wanted[0].group.type.name} has no {word.text} pass", word.at)
    if len(wanted) != 1:
        fix = "Give it one source and core='cube' or core='vec'. AscendKernel takes several sources and tiling keys."
        raise AscendError(f"a CceObject is one compiler pass, and this one needs {len(wanted)}", plan.target.at, fix)
    one = wanted[0]._replace(output=plan.target.get("output"))
    kernel.compile([one])
    return one


def plan_image(plan: Plan) -> None:
    """Plan an AicoreLink. Its objects are CceObjects, or files from elsewhere."""
    layers = active_layers(plan.target, plan.config)
    names = {path: name_for_output(path) for path in plan.target.get("objects", ())}
    others = [path for path, name in names.items() if name not in plan.project]
    ours = [name for path, name in names.items() if path not in others]
    plan.use(ours)
    plan.wait_for_external(others)
    given = merge(TargetKeys, layers).type
    if not ours and not given:
        raise AscendError("nothing tells the type of this image", plan.target.at, "Pass type='aiv_only' or another.")
    passes = [plan_object(Plan(plan.project.target(name), plan.context)) for name in ours]
    link_image(plan, merge(Settings, layers), passes, others, kernel_types.kernel_type(plan, *given) if given else None)
