"""The plan of a library, a Python module or a program: first its objects, and then its links."""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.model import Target
from scons_ascend.rules.common import sources
from scons_ascend.rules.common.machine_model import machine_model_objects
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.library import dependencies
from scons_ascend.rules.library.acl_options import compile_acl_options
from scons_ascend.rules.library.compile_step import CompileContext
from scons_ascend.rules.library.embed import embed_kernels
from scons_ascend.rules.library.flows import flow_of
from scons_ascend.rules.library.host_objects import compile_generated, compile_host_sources
from scons_ascend.rules.library.link_library import LinkInputs, add_archive_step, add_link_step
from scons_ascend.rules.library.products import linked_files
from scons_ascend.rules.library.single_source_cpu import compile_for_cpu
from scons_ascend.rules.library.single_source_emu import compile_for_emulation
from scons_ascend.rules.library.single_source_npu import compile_for_npu
from scons_ascend.rules.library.used_packages import common_abi, used_packages
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge

_PLATFORM_SOURCE = f"{NATIVE}/emu/src/platform.cpp"


def plan_library(plan: Plan) -> None:
    target = plan.target
    layers = active_layers(target, plan.config)
    keys = merge(TargetKeys, layers)

    kernels = dependencies.embedded_kernels(plan, keys)
    libraries = dependencies.linked_libraries(plan, keys)
    kernel_names = [kernel.name for kernel in kernels]
    # The lowest library comes first. Each then finds its own planned already, so a long chain does not recurse.
    library_names = [library.target.name for library in reversed(libraries)]
    plan.use(kernel_names + library_names)
    generated_folders = sources.needed_folders(plan, keys.needs, keys.sources + keys.host_sources)
    packages = used_packages(plan, keys, libraries)

    context = CompileContext(
        plan=plan,
        generated_folders=tuple(generated_folders),
        generated_headers=dependencies.generated_headers(plan, kernels, libraries),
        packages=packages.own,
        abi=common_abi(plan, packages),
    )
    objects = _compile_all(context, keys, kernels)
    if not objects:
        if target.kind == "program" and not libraries:
            fix = "Add 'sources' or 'host_sources'."
            raise AscendError(f"'{target.name}' has no sources", target.at, fix)
        objects.append(_compile_placeholder(context))

    if plan.toolchain.is_emulation:
        objects.append(compile_generated(context, _PLATFORM_SOURCE, "platform"))

    link_inputs = LinkInputs(
        objects=objects,
        keys=keys,
        settings=merge(Settings, layers),
        libraries=libraries,
        packages=packages,
    )
    for form, output in linked_files(target, plan.layout).items():
        if form == "static":
            add_archive_step(plan, output, objects)
        else:
            add_link_step(plan, form, output, link_inputs)


def _compile_all(context: CompileContext, keys: TargetKeys, kernels: Sequence[Target]) -> list[str]:
    """Add the steps for all objects, and return those in the order of the link."""
    plan = context.plan
    objects = embed_kernels(context, kernels)
    if keys.acl_options is not None:
        objects.append(compile_acl_options(context, keys.acl_options))

    host_sources = sources.find_code(plan, keys.host_sources, context.generated_folders)
    objects += compile_host_sources(context, list(host_sources), keys.precompiled_header)

    single_sources = sources.find_code(plan, keys.sources, context.generated_folders)
    for source in single_sources:
        flow = flow_of(plan, keys)
        if plan.toolchain.is_emulation:
            objects.append(compile_for_emulation(context, source))
        elif flow == "host":
            objects.append(compile_for_cpu(context, source))
        else:
            objects.append(compile_for_npu(context, source, flow))
    if single_sources:
        objects += machine_model_objects(plan)
    return objects


def _compile_placeholder(context: CompileContext) -> str:
    """All kernels of a library may be skipped on this SoC. Its users must still be able to link."""
    source = f"{context.plan.gen}/empty.cpp"
    text = "// This library has nothing for this SoC.\n"
    add_write_step(context.plan, "placeholder", {source: text})
    return compile_generated(context, source, "empty")
