"""Running pyasc on one function, up to its Ascend C text."""

from __future__ import annotations

import json
from importlib import import_module
from typing import Any, TypedDict

from .arguments import KernelArguments
from .places import as_source_error, file_of, line_of, place_of

#: Options of the decorator that only pyasc's own compile step reads, and the manifest's keys for them.
_COMPILER_OPTIONS = {
    "bisheng_options": "flags",
    "debug": "debug",
    "opt_level": "opt_level",
    "auto_sync": "auto_sync",
    "auto_sync_log": "auto_sync_log",
}


class Request(TypedDict):
    """What the build asks for. It comes as REQUEST_JSON."""

    #: The names of suitable SoCs. The first one that pyasc knows is used.
    socs: list[str]
    #: The function to translate. If this is empty, the file must have only one kernel.
    function: str
    #: The manifest's text for each parameter: a type, or the value of a constant.
    arguments: dict[str, str]
    #: Values for pyasc's CompileOptions.
    options: dict[str, Any]
    #: The kernel type that the manifest sets, or an empty string.
    type: str


def translate(kernel: Any, arguments: KernelArguments, request: Request) -> str:
    asc = import_module("asc")
    options = _compile_options(kernel, request)
    specialization_class = import_module("asc.codegen.specialization").Specialization
    specialization = specialization_class(arguments.runtime_types, arguments.constants)
    try:
        lowered = kernel._run_codegen(specialization, asc.CodegenOptions())
        compiler = kernel.compiler(options)
        # This step would run the device compiler on the Ascend C text. We take the text instead.
        compiler.run_compilation = lambda text, *_: text
        text: str = compiler.run(lowered, kernel.__name__)
    except Exception as error:
        raise as_source_error(error, place_of(kernel)) from None

    # The build's scan must see the decorator's type, so that it finds a manifest that disagrees.
    decorator_type = kernel.default_options.get("kernel_type")
    if decorator_type:
        line_directive = f"#line {line_of(kernel)} {json.dumps(file_of(kernel), ensure_ascii=False)}\n"
        return text + _for_scan_only(line_directive + _type_declaration(decorator_type))
    if request["type"]:
        return text
    # Neither the decorator nor the manifest gives a type, so pyasc's own choice counts.
    return text + _for_scan_only(_type_declaration(options.kernel_type))


def _compile_options(kernel: Any, request: Request) -> Any:
    """Return pyasc's CompileOptions: those of the decorator, and over them those of the manifest."""
    values = dict(kernel.default_options)
    for option, manifest_key in _COMPILER_OPTIONS.items():
        if option in values:
            print(f"{place_of(kernel)}: warning: the decorator's {option} has no effect on this build")
            print(f"  Set '{manifest_key}' in the manifest.")
            del values[option]
    values.update(request["options"])
    if request["type"]:
        kernel_types = import_module("asc.runtime.config").KernelType
        # The CPU has one type that pyasc lacks. It becomes None.
        values["kernel_type"] = getattr(kernel_types, request["type"].upper(), None)
    return kernel.extract_kwargs(import_module("asc").CompileOptions, values)


def _type_declaration(kernel_type: Any) -> str:
    """Return the line that the build's scan reads in the same way as KERNEL_TASK_TYPE_DEFAULT."""
    return f"auto __enable_feature_for_compile_default = KERNEL_TYPE_{kernel_type.name};\n"


def _for_scan_only(lines: str) -> str:
    return f"\n#ifdef __CHECK_FEATURE_AT_PRECOMPILE\n{lines}#endif\n"
