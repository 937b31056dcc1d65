"""The steps of one operator's folder for an NPU."""

from __future__ import annotations

import os

from scons_ascend.errors import AscendError, Position
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.operator.backend import SharedCode
from scons_ascend.rules.operator.contribution import Contribution
from scons_ascend.rules.operator.folder import code_of
from scons_ascend.rules.operator.host_code import HostCode
from scons_ascend.rules.operator.npu.definitions import Definitions, plan_definitions
from scons_ascend.rules.operator.npu.kernel_steps import KernelSteps
from scons_ascend.rules.operator.npu.layouts import add_layouts_step
from scons_ascend.rules.operator.npu.tools import OperatorTools
from scons_ascend.rules.operator.resolved import Operator

#: The names under which an operator lists its objects for the package's libraries.
TILING = "tiling"
PROTO = "proto"
API = "api"


class OperatorSteps:
    def __init__(self, operator: Operator, tools: OperatorTools, host: HostCode, shared: SharedCode) -> None:
        self._operator = operator
        self._plan = operator.plan
        self._tools = tools
        self._host = host
        self._shared = shared
        #: For each path in the package's tree, the file to copy there.
        self._files: dict[str, str] = {}

    def add_all(self) -> Contribution:
        files = self._operator.files
        # Only op_build runs these objects, once, so optimising them would be wasted time.
        definition_objects = [self._host.compile(path, "definition", opt_level="0") for path in files.definitions]
        # A definition that names its functions needs them. Otherwise they wait until the SoC is known to be wanted.
        functions = self._compile_functions() if files.registering_definitions else []
        objects = [*definition_objects, *functions, *self._shared.archives]
        library = self._host.link("definitions.so", objects, self._tools.definition_link_flags())
        definitions = plan_definitions(self._plan, self._tools, library, self._operator.api())
        if not definitions.types:
            return Contribution()
        self._refuse_second_api(definitions)
        self._operator.cmake.warn_of_other_types(self._plan, [each.name for each in definitions.types])
        types = {each.name: self._file_that_defines(each.name) for each in definitions.types}

        functions = functions or self._compile_functions()
        tiling_objects = [*functions, *self._compile_registering_definitions(TILING, "-DOP_TILING_LIB")]
        library = self._host.link(
            "tiling.so", [*tiling_objects, *self._shared.objects], self._tools.registry_link_flags()
        )
        registering_objects = [*definition_objects, *functions, *self._shared.objects]
        layouts = add_layouts_step(self._plan, self._tools, library, registering_objects, types)

        api_objects, generated_proto_objects = self._compile_api_and_proto(definitions)
        proto_objects = [*functions, *self._compile_registering_definitions(PROTO, "-DOP_PROTO_LIB")]
        kernels = KernelSteps(self._operator, self._tools, library, layouts).add_all(definitions)
        return kernels._replace(
            types=types,
            files={**self._files, **kernels.files},
            objects={TILING: tiling_objects, PROTO: [*proto_objects, *generated_proto_objects], API: api_objects},
        )

    def _refuse_second_api(self, definitions: Definitions) -> None:
        """Otherwise only the package's link would tell, after all kernels have been compiled."""
        files = self._operator.files
        for path in (*files.api_sources, *files.api_headers):
            name = os.path.basename(path)
            if name in definitions.sources:
                message = f"op_build also writes {name}, so '{self._operator.name}' would have its API twice"
                fix = "Set 'api: none' to keep this file, or leave it out with a '!' pattern in 'host_sources'."
                raise AscendError(message, Position(path), fix)

    def _compile_functions(self) -> list[str]:
        return [self._host.compile(path, more_flags=["-DOP_TILING_LIB"]) for path in self._operator.files.functions]

    def _compile_registering_definitions(self, role: str, define: str) -> list[str]:
        """OP_ADD registers something else for each library.

        A definition with no functions stays out, because it would register empty ones over the real ones.
        """
        return [self._host.compile(path, role, [define]) for path in self._operator.files.registering_definitions]

    def _file_that_defines(self, operator_type: str) -> str:
        for path in self._operator.files.definitions:
            if f"OP_ADD({operator_type})" in "".join(code_of(self._plan, path).split()):
                return path
        return self._operator.files.definitions[0]

    def _compile_api_and_proto(self, definitions: Definitions) -> tuple[list[str], list[str]]:
        folder = f"{self._plan.gen}/host"
        texts = {f"{folder}/{name}": text for name, text in definitions.sources.items()}
        add_write_step(self._plan, "API and proto sources", texts)
        api_sources = list(self._operator.files.api_sources)
        proto_objects = []
        for path in texts:
            name = os.path.basename(path)
            if name.startswith("aclnn") and name.endswith(".h"):
                self._files[f"op_api/include/{name}"] = path
            elif name.startswith("aclnn"):
                api_sources.append(path)
            elif name.endswith(".h"):
                self._files[f"op_proto/inc/{name}"] = path
            else:
                proto_objects.append(self._host.compile(path, PROTO, ["-DOP_PROTO_LIB"], after=list(texts)))
        for path in self._operator.files.api_headers:
            self._files[f"op_api/include/{os.path.basename(path)}"] = path
        api_objects = [self._host.compile(path, API, ["-I", folder], after=list(texts)) for path in api_sources]
        return api_objects, proto_objects
