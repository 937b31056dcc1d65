"""The back end for operator packages that run on an NPU."""

from __future__ import annotations

import platform
from collections.abc import Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.rules.operator.backend import PackageBackend, SharedCode
from scons_ascend.rules.operator.contribution import Contribution
from scons_ascend.rules.operator.host_code import HostCode
from scons_ascend.rules.operator.npu.installer import add_installer_step
from scons_ascend.rules.operator.npu.operator_steps import API, PROTO, TILING, OperatorSteps
from scons_ascend.rules.operator.npu.tools import OperatorTools
from scons_ascend.rules.operator.resolved import Operator
from scons_ascend.rules.operator.tree import add_tree_step

_TILING_FOLDER = "op_impl/ai_core/tbe/op_tiling"
_SET_ENV = """\
# Source this file, and CANN finds the operators of this package wherever the package lies.
_package=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ASCEND_CUSTOM_OPP_PATH="$_package${ASCEND_CUSTOM_OPP_PATH:+:$ASCEND_CUSTOM_OPP_PATH}"
export LD_LIBRARY_PATH="$_package/op_api/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
unset _package
"""


class NpuPackages(PackageBackend):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        if plan.config.toolkit is None:
            message = (
                f"the steps of '{plan.target.name}' come from the toolkit's own tools, so paper=1 cannot show them"
            )
            raise AscendError(message, plan.target.at, "Leave paper=1 out.")
        self._tools = OperatorTools(plan, plan.config.toolkit)

    def host_api_flags(self) -> list[str]:
        return self._tools.host_flags()

    def plan_operator(self, operator: Operator, host: HostCode, shared: SharedCode) -> Contribution:
        return OperatorSteps(operator, self._tools, host, shared).add_all()

    def add_editor_steps(self) -> None:
        from scons_ascend.rules.operator.npu.editor import add_recorded_kernel_steps

        add_recorded_kernel_steps(self.plan)

    def plan_package(self, host: HostCode, contributions: Sequence[Contribution], shared: SharedCode) -> None:
        registry_flags = self._tools.registry_link_flags()
        libraries = f"lib/linux/{platform.machine()}"
        # The loader seeks these libraries by their names.
        tiling = host.link(
            "libcust_opmaster_rt2.0.so", [*_objects(contributions, TILING), *shared.objects], registry_flags
        )
        proto = host.link(
            "libcust_opsproto_rt2.0.so", [*_objects(contributions, PROTO), *shared.objects], registry_flags
        )
        files = {
            f"{_TILING_FOLDER}/{libraries}/libcust_opmaster_rt2.0.so": tiling,
            f"{_TILING_FOLDER}/liboptiling.so": tiling,
            f"op_proto/{libraries}/libcust_opsproto_rt2.0.so": proto,
        }
        if api_objects := _objects(contributions, API):
            flags = ["-Wl,-soname,libcust_opapi.so", *self._tools.api_link_flags()]
            files["op_api/lib/libcust_opapi.so"] = host.link(
                "libcust_opapi.so", [*api_objects, *shared.archives], flags
            )
        tree_step = add_tree_step(self.plan, contributions, files, texts={"bin/set_env.bash": _SET_ENV})
        if self.plan.target.get("installer"):
            add_installer_step(self.plan, self._tools, tree_step)


def _objects(contributions: Sequence[Contribution], library: str) -> list[str]:
    objects: list[str] = []
    for contribution in contributions:
        objects += contribution.objects.get(library, ())
    return objects
