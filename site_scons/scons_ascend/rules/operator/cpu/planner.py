"""The back end for operator packages that run on the CPU."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence

from scons_ascend import NATIVE
from scons_ascend.formats import cpu_package, ops_info
from scons_ascend.formats.operator_names import snake_case
from scons_ascend.formats.operator_package import KERNEL_FOLDER
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.kernel.image_link import sanitizer_link_flags
from scons_ascend.rules.operator.backend import PackageBackend, SharedCode
from scons_ascend.rules.operator.contribution import Contribution
from scons_ascend.rules.operator.cpu.binary import BinarySteps
from scons_ascend.rules.operator.cpu.description import DefinedType, plan_description
from scons_ascend.rules.operator.cpu.signatures import Signature, signatures_of
from scons_ascend.rules.operator.cpu.tiling_structs import KnownStructs
from scons_ascend.rules.operator.host_code import HostCode
from scons_ascend.rules.operator.resolved import Operator, users_layers
from scons_ascend.rules.operator.siblings import add_forwarding_headers, sibling_includes
from scons_ascend.rules.operator.tree import add_tree_step
from scons_ascend.workspace.settings import Settings, merge

#: The names under which an operator lists its objects for the package's library.
_HOST_CODE = "host code"
_C_API = "C API"


class CpuPackages(PackageBackend):
    """Host code is built with this package's subset of the host API."""

    #: The file through which Python calls host code, and its own flags.
    c_api_source = f"{NATIVE}/operator/src/c_api.cpp"
    c_api_flags: tuple[str, ...] = ("-O0",)

    def host_api_flags(self) -> list[str]:
        # With hidden symbols, each library keeps its own registry of operators.
        return ["-I", f"{NATIVE}/operator/include", "-fvisibility=hidden"]

    def host_api_link_flags(self) -> list[str]:
        return []

    def known_structs(self) -> KnownStructs:
        return KnownStructs()

    def plan_operator(self, operator: Operator, host: HostCode, shared: SharedCode) -> Contribution:
        plan = self.plan
        objects = [host.compile(path) for path in (*operator.files.definitions, *operator.files.functions)]
        # Without the operator's own folders this compile is the same for all operators, so the cache serves the others.
        c_api = HostCode(plan, self.host_api_flags(), (), ()).compile(self.c_api_source, more_flags=self.c_api_flags)
        library = host.link("host_code.so", [*objects, c_api, *shared.archives], self._link_flags())
        types = plan_description(plan, library, operator.files.definitions, self._is_sanitized())
        if not types:
            return Contribution()
        operator.cmake.warn_of_other_types(plan, [each.name for each in types])

        ops_info_file = f"{plan.obj}/ops-info.json"
        described = {each.name: ops_info.as_json(each.definition, each.options) for each in types}
        add_write_step(plan, "ops-info", {ops_info_file: json.dumps(described)})
        return self._plan_binaries(operator, types)._replace(
            types={each.name: each.at.file for each in types},
            ops_info=ops_info_file,
            objects={_HOST_CODE: objects, _C_API: [c_api]},
        )

    def plan_package(self, host: HostCode, contributions: Sequence[Contribution], shared: SharedCode) -> None:
        objects = [*contributions[0].objects[_C_API], *shared.objects]
        for contribution in contributions:
            objects += contribution.objects[_HOST_CODE]
        flags = self._link_flags()
        if not self._is_sanitized():
            flags += command_lines.option(self.plan, command_lines.tool_for(self.plan, "host_link"), "plain_link")
        library = host.link("liboptiling.so", objects, flags)

        platform = self.plan.toolchain.packages[self.plan.config.soc.line].platform
        settings = cpu_package.CpuSettings(dict(platform or {}), self._is_sanitized())
        texts = {cpu_package.SETTINGS_FILE: cpu_package.settings_text(settings)}
        add_tree_step(self.plan, contributions, {cpu_package.LIBRARY_FILE: library}, texts)

    def _plan_binaries(self, operator: Operator, types: Sequence[DefinedType]) -> Contribution:
        plan = self.plan
        forwarding = add_forwarding_headers(plan, sibling_includes(plan, operator.folder, operator.include_dirs("")))
        plan.wait_for(forwarding.paths)

        types_by_name = {each.name: each for each in types}
        signatures = []
        for each in types:
            signatures += signatures_of(each.name, each.definition)
        binaries = []
        for signature, part in zip(signatures, _short_names(signatures), strict=True):
            defined = types_by_name[signature.operator_type]
            binaries.append(BinarySteps(operator, defined, signature, part, forwarding.flags))
        plan.wait_for([binary.add_scan() for binary in binaries])

        soc = plan.toolchain.packages[plan.config.soc.line].soc
        files = {}
        binary_types = {}
        known_structs = self.known_structs()
        for signature, binary in zip(signatures, binaries, strict=True):
            if image := binary.add_image(known_structs):
                stem = f"{KERNEL_FOLDER}/{soc}/{snake_case(signature.operator_type)}/{signature.name}"
                files[stem + plan.toolchain.image_suffix] = image.image
                files[f"{stem}.json"] = image.json
                binary_types[f"{stem}.json"] = signature.operator_type
        operator.require_wanted_keys({str(key) for binary in binaries for key in binary.tiling_keys})
        return Contribution(files=files, binary_types=binary_types)

    def _is_sanitized(self) -> bool:
        return merge(Settings, users_layers(self.plan, ())).sanitize

    def _link_flags(self) -> list[str]:
        flags = self.host_api_link_flags()
        if self._is_sanitized():
            flags += sanitizer_link_flags(self.plan, command_lines.tool_for(self.plan, "host_link"))
        return flags


def _short_names(signatures: Sequence[Signature]) -> list[str]:
    """Name each binary by its dtypes. Where that is not enough, the end of its hash is added."""
    names = ["_".join(dict.fromkeys(each.combination.dtypes)) for each in signatures]
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{name}_{signature.name[-8:]}"
        for name, signature in zip(names, signatures, strict=True)
    ]
