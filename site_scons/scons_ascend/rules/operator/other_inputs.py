"""What 'affected' and the CI keys cannot see in the declaration of an operator."""

from __future__ import annotations

import os
from collections.abc import Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.target_kind import OtherInputs
from scons_ascend.model import SettingsLayer
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.operator.cmake_settings import CMAKE_FILES, read_cmake_settings
from scons_ascend.rules.operator.keys import OperatorKeys
from scons_ascend.rules.operator.resolved import own_include_dirs
from scons_ascend.rules.operator.siblings import sibling_includes
from scons_ascend.workspace.settings import Settings, merge


def other_inputs(plan: Plan, layers: Sequence[SettingsLayer]) -> OtherInputs:
    folder = plan.target.get("operator_folder")
    include_dirs = own_include_dirs(folder)
    files = []
    flags = []
    if any(layer.values.get("from_cmake") for layer in layers):
        files += [os.path.normpath(os.path.join(folder, name)) for name in CMAKE_FILES]
        if plan.config.soc.line in plan.toolchain.packages:
            cmake = read_cmake_settings(plan, folder, merge(OperatorKeys, layers).cmake_variables)
            include_dirs += cmake.host_include_dirs
            for group in cmake.kernel_options:
                flags += group.options
                include_dirs += command_lines.values_after(group.options, "-I")
    siblings = sibling_includes(plan, folder, merge(Settings, layers).include_dirs)
    return OtherInputs(files=files, flags=flags, sources=list(siblings.values()), include_dirs=include_dirs)
