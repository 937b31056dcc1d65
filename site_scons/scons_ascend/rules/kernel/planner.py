"""Planning a kernel: its passes, its link and its launch headers.

A module that a plain kernel does not need is imported where it is used, so that a build after a small edit starts fast.
"""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.rules.kernel.image_link import link_image
from scons_ascend.rules.kernel.kernel_pass import Pass
from scons_ascend.rules.kernel.passes import add_compile_steps, list_passes
from scons_ascend.rules.kernel.products import embedded_kernels
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.rules.kernel.source_analysis import analyse_sources
from scons_ascend.workspace.settings import Settings, active_layers, merge, with_core


def plan_kernel(plan: Plan) -> None:
    is_embedded = plan.target.name in embedded_kernels(plan.config)
    kernel = ResolvedKernel(plan)
    passes = _plan_passes(kernel, is_embedded)
    link_image(plan, _link_settings(plan, passes), passes)
    if is_embedded:
        from scons_ascend.rules.kernel.launch_headers import add_launch_headers

        add_launch_headers(plan)


def _plan_passes(kernel: ResolvedKernel, is_embedded: bool) -> Sequence[Pass]:
    language = kernel.ir_language()
    if language == "mlir":
        from scons_ascend.rules.kernel.frontends import mlir

        return mlir.plan_passes(kernel)
    if language == "llvm":
        from scons_ascend.rules.kernel.frontends import llvm

        return llvm.plan_passes(kernel)

    analysis = analyse_sources(kernel, is_embedded)
    passes = list_passes(kernel, analysis)
    add_compile_steps(kernel, analysis, passes)
    return passes


def _link_settings(plan: Plan, passes: Sequence[Pass]) -> Settings:
    """The settings of every core that the kernel uses count for its link."""
    cores: list[str] = []
    for kernel_pass in passes:
        for core in kernel_pass.group.type.cores:
            if core not in cores:
                cores.append(core)
    return merge(Settings, with_core(active_layers(plan.target, plan.config), cores))
