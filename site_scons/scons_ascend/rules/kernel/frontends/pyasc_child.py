"""Has pyasc turn one @asc.jit function into Ascend C, and stops pyasc before it runs the device compiler.

    python pyasc_child.py SOURCE OUTPUT DEPFILE REQUEST_JSON IMPORT_FOLDER...

It runs in whichever interpreter has pyasc, so it imports nothing of scons_ascend. pyasc itself is imported
inside the functions, because its environment variables must be set first.
"""

from __future__ import annotations

import ast
import inspect
import json
import os
import re
import sys
import sysconfig
import traceback
import types
import typing
from importlib import import_module
from typing import Any, NamedTuple, TypedDict

_DTYPES = ("float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
_DTYPE_ALIASES = {"half": "float16", "float": "float32", "double": "float64", "int": "int32", "bool": "int8"}
#: A short name such as fp16 or u8, and the word that its prefix stands for.
_SHORT_DTYPE = re.compile(r"(?P<prefix>fp|f|i|ui|u)(?P<bits>\d+)")
_SHORT_DTYPE_PREFIXES = {"fp": "float", "f": "float", "i": "int", "ui": "uint", "u": "uint"}

_POINTER_SPELLINGS = (
    re.compile(r"\*(?P<element>\w+)"),  # *fp16
    re.compile(r"(?P<element>\w+)(?:\*|\[\])"),  # half* or half[]
    re.compile(r"(?:ptr|pointer|tensor)[:<\[(](?P<element>\w+)[>\])]?"),  # ptr:half or tensor<half>
)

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


class KernelArguments(NamedTuple):
    #: pyasc's type for each parameter that gets its value at run time.
    runtime_types: dict[str, Any]
    #: The value of each ConstExpr parameter.
    constants: dict[str, Any]


class SourceError(Exception):
    """An error that the user can mend. `place` is "file" or "file:line"."""

    def __init__(self, place: str, message: str, fix: str = "") -> None:
        lines = [f"{place}: error: {message}", *fix.splitlines()]
        super().__init__("\n  ".join(lines))


def main(source: str, output: str, depfile: str, request_json: str, *import_folders: str) -> None:
    try:
        text = _ascend_c_of(source, output, json.loads(request_json), import_folders)
        with open(output, "w", encoding="utf-8") as file:
            file.write(text)
        _write_depfile(depfile)
    except SourceError as error:
        sys.exit(str(error))
    except (Exception, SystemExit) as error:
        sys.exit(str(_as_source_error(error, source)))


def _ascend_c_of(source: str, output: str, request: Request, import_folders: tuple[str, ...]) -> str:
    # Python puts this script's folder first. The modules there must not hide those of pyasc or the user.
    del sys.path[0]
    _start_pyasc(source, request["socs"])
    sys.path[:0] = [os.path.abspath(folder) for folder in import_folders]
    # Python trusts bytecode if its source has the same size and the same time in seconds. A quick edit can keep both,
    # so Python is sent to a folder that has no bytecode.
    sys.pycache_prefix = os.path.join(os.path.dirname(os.path.abspath(output)), "no bytecode")

    module = _load_module(source)
    kernel = _choose_kernel(module, source, request["function"])
    arguments = _kernel_arguments(kernel, module, request["arguments"])
    return _translate(kernel, arguments, request)


def _start_pyasc(source: str, socs: list[str]) -> None:
    # pyasc wants to find a compiler and a linker, but it is stopped before it runs them.
    os.environ["PYASC_COMPILER"] = sys.executable
    os.environ["PYASC_LINKER"] = sys.executable
    # Our own wrapper of the entry sets up printing.
    os.environ["ASCENDC_DUMP"] = "false"
    try:
        config = import_module("asc.runtime.config")
    except ImportError as error:
        fix = "Run: pip install 'scons-ascend[pyasc]'\nOr name an interpreter that has it in SCONS_ASCEND_PYASC_PYTHON."
        raise SourceError(source, f"{sys.executable} cannot import pyasc: {error}", fix) from None

    platforms = {platform.value: platform for platform in config.Platform}
    known_socs = [soc for soc in socs if soc in platforms]
    config.set_platform(config.Backend.Model, platforms[known_socs[0]], check=False)


def _load_module(source: str) -> types.ModuleType:
    name = os.path.splitext(os.path.basename(source))[0]
    if name in sys.modules:
        name += "_kernel"
    module = types.ModuleType(name)
    module.__file__ = os.path.abspath(source)
    sys.modules[name] = module
    with open(source, "rb") as file:
        code = compile(file.read(), module.__file__, "exec", dont_inherit=True)
    exec(code, vars(module))
    return module


# Choosing the function.


def _choose_kernel(module: types.ModuleType, source: str, wanted: str) -> Any:
    """Return the wanted function. If none is named, return the file's only one that no other calls."""
    jit_class = import_module("asc.runtime.jit").JITFunction
    defined_here = {}
    for name, value in vars(module).items():
        if not isinstance(value, jit_class):
            continue
        if name == wanted:
            return value
        if value.fn.__module__ == module.__name__:
            defined_here[name] = value
    if not defined_here:
        raise SourceError(source, "this file has no @asc.jit function", "Put @asc.jit on the kernel.")

    used_names = _names_used_in(list(defined_here.values()))
    kernel_names = [name for name in defined_here if name not in used_names]
    fix = f"Choose with 'pyasc: {{function: ...}}' from: {', '.join(kernel_names)}"
    if wanted:
        raise SourceError(source, f"this file has no @asc.jit function '{wanted}'", fix)
    if len(kernel_names) != 1:
        raise SourceError(source, "this file has several kernels", fix)
    return defined_here[kernel_names[0]]


def _names_used_in(functions: list[Any]) -> set[str]:
    names = set()
    for function in functions:
        for node in ast.walk(function.node):
            if isinstance(node, ast.Name):
                names.add(node.id)
    return names


# Giving each parameter a type or a value.


def _kernel_arguments(kernel: Any, module: types.ModuleType, given: dict[str, str]) -> KernelArguments:
    """Combine the manifest's `arguments` with the kernel's annotations."""
    parameters = list(inspect.signature(kernel.fn).parameters)
    annotations = import_module("asc.common.compat").get_annotations(kernel.fn)
    for name in given:
        if name not in parameters:
            fix = f"Correct 'arguments' in the manifest. The parameters are: {', '.join(parameters)}"
            raise SourceError(_place_of(kernel), f"'{kernel.__name__}' has no parameter '{name}'", fix)

    runtime_types = {}
    values = {}
    for name in parameters:
        annotation = annotations.get(name)
        text = given.get(name)
        if _is_const_expr(annotation):
            if text is None:
                raise _no_value_error(kernel, name)
            values[name] = _constant_value(text, typing.get_args(annotation))
        else:
            runtime_types[name] = _runtime_type(text, annotation, module)
            if runtime_types[name] is None:
                raise _no_type_error(kernel, name, text)

    try:
        _runtime_values, constants = kernel.split_args(values, annotations)
    except RuntimeError as error:
        raise SourceError(_place_of(kernel), str(error), "Correct 'arguments' in the manifest.") from None
    return KernelArguments(runtime_types, constants)


def _is_const_expr(annotation: Any) -> bool:
    """Recognise both `ConstExpr` and `ConstExpr[int]`."""
    const_expr = import_module("asc.language.core.constexpr").ConstExpr
    return annotation is const_expr or typing.get_origin(annotation) is const_expr


def _no_value_error(kernel: Any, parameter: str) -> SourceError:
    fix = f"Add it to the kernel: 'pyasc: {{arguments: {{{parameter}: 128}}}}'."
    return SourceError(_place_of(kernel), f"the constant '{parameter}' of '{kernel.__name__}' has no value", fix)


def _no_type_error(kernel: Any, parameter: str, given_text: str | None) -> SourceError:
    problem = "has no type" if given_text is None else f"cannot have the type '{given_text}'"
    fix = (
        f"Write 'pyasc: {{arguments: {{{parameter}: float32*}}}}' for a pointer, or int32 for a number.\n"
        f"The types are {', '.join(_DTYPES)}. Only an asc.ConstExpr parameter takes a value."
    )
    return SourceError(_place_of(kernel), f"the parameter '{parameter}' of '{kernel.__name__}' {problem}", fix)


def _constant_value(text: str, annotated_types: tuple[Any, ...]) -> Any:
    """Read the text as a Python literal, or else as the name of a dtype, or else as a string."""
    if annotated_types == (str,):
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _dtype(text) or text
    if annotated_types == (float,) and type(value) is int:
        return float(value)
    return value


def _dtype(text: str) -> Any:
    """Return pyasc's dtype for a name such as "torch.float16", "uint8_t" or "fp32". Return None for other text."""
    name = re.sub(r"^(asc|torch|numpy|np)\.", "", text.lower())
    name = name.removesuffix("_t")
    short = _SHORT_DTYPE.fullmatch(name)
    if short:
        name = _SHORT_DTYPE_PREFIXES[short["prefix"]] + short["bits"]
    name = _DTYPE_ALIASES.get(name, name)
    if name not in _DTYPES:
        return None
    return import_module("asc.language.core.dtype").DataType(name)


def _runtime_type(text: str | None, annotation: Any, module: types.ModuleType) -> Any:
    """Return pyasc's type for the manifest's text or, if there is none, for the annotation. None means unknown."""
    specialization = import_module("asc.codegen.specialization")
    struct_class = import_module("asc.language.core.struct").Struct

    python_type = annotation if text is None else getattr(module, text, None)
    if isinstance(python_type, type) and issubclass(python_type, struct_class):
        return specialization.StructArgType(python_type)

    if text is None:
        if annotation is not int and annotation is not float and annotation is not bool:
            return None
        text = annotation.__name__
    text = re.sub(r"\b(const|__gm__)\b|\s", "", text)
    element = _pointer_element(text)
    dtype = _dtype(element or text)
    if dtype is None:
        return None
    if element or annotation is import_module("asc").GlobalAddress:
        return specialization.PointerArgType(dtype)
    return specialization.PlainArgType(dtype)


def _pointer_element(text: str) -> str | None:
    """If the text spells a pointer, return the type that it points at."""
    for spelling in _POINTER_SPELLINGS:
        match = spelling.fullmatch(text.lower())
        if match:
            return match["element"]
    return None


# Translating.


def _translate(kernel: Any, arguments: KernelArguments, request: Request) -> str:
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
        raise _as_source_error(error, _place_of(kernel)) from None

    # The build's scan must see the decorator's type, so that it finds a manifest that disagrees.
    decorator_type = kernel.default_options.get("kernel_type")
    if decorator_type:
        line_directive = f"#line {_line_of(kernel)} {json.dumps(_file_of(kernel), ensure_ascii=False)}\n"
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
            print(f"{_place_of(kernel)}: warning: the decorator's {option} has no effect on this build")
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


# Finding places in the user's files.


def _shown_path(path: str) -> str:
    return os.path.abspath(path).removeprefix(os.getcwd() + "/")


def _file_of(function: Any) -> str:
    """Return the file of a JITFunction or a FunctionVisitor. Both have `location` and `src`."""
    return _shown_path(function.location.filename)


def _line_of(function: Any) -> int:
    """Return the line of the `def`. The function's source lines start earlier, at its decorator."""
    first_line: int = function.location.line_offset
    for number, line in enumerate(function.src, start=first_line):
        if line.lstrip().startswith("def "):
            return number
    return first_line


def _place_of(function: Any) -> str:
    return f"{_file_of(function)}:{_line_of(function)}"


def _as_source_error(error: BaseException, default_place: str) -> SourceError:
    """Point at the innermost line of the user's code that an exception came through."""
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        return SourceError(f"{_shown_path(error.filename)}:{error.lineno}", f"SyntaxError: {error.msg}")

    place = default_place
    for frame, line in traceback.walk_tb(error.__traceback__):
        place = _place_in_user_code(frame, line) or place
    # pyasc's own errors have an `error_message`.
    message = getattr(error, "error_message", None) or f"{type(error).__name__}: {error}"
    return SourceError(place, message)


def _place_in_user_code(frame: types.FrameType, line: int) -> str | None:
    # pyasc does not run a kernel's body. Its FunctionVisitor walks the syntax tree, where the `def` is line 1.
    visitor = frame.f_locals.get("self")
    node: Any = frame.f_locals.get("node")
    if type(visitor).__name__ == "FunctionVisitor" and hasattr(node, "lineno"):
        return f"{_file_of(visitor)}:{_line_of(visitor) + node.lineno - 1}"

    # Code with no file has a name such as "<frozen importlib._bootstrap>".
    other_code = (__file__, "<", sysconfig.get_path("stdlib"))
    pyasc_folders = tuple(getattr(sys.modules.get("asc"), "__path__", ()))
    file = frame.f_code.co_filename
    if file.startswith(other_code + pyasc_folders):
        return None
    return f"{_shown_path(file)}:{line}"


# Listing what was read.


def _write_depfile(path: str) -> None:
    escaped_names = []
    for name in _imported_files():
        escaped = re.sub(r"([ \t#])", r"\\\1", name)
        escaped_names.append(escaped.replace("$", "$$"))
    with open(path, "wb") as file:
        file.write(os.fsencode(f"kernel: {' '.join(escaped_names)}\n"))


def _imported_files() -> list[str]:
    """List the user's modules and pyasc's. Those of Python itself and of NumPy do not affect the text."""
    files = set()
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        # This reads __dict__, because getattr could make a lazy module load itself.
        path = getattr(module, "__dict__", {}).get("__file__")
        if package in ("numpy", "__main__") or not isinstance(path, str):
            continue
        if os.path.isfile(path) and not _is_standard_library(path):
            files.add(_shown_path(path))
    return sorted(files)


def _is_standard_library(path: str) -> bool:
    # Installed packages may lie inside the folder of the standard library.
    if "/site-packages/" in path or "/dist-packages/" in path:
        return False
    return path.startswith((sysconfig.get_path("stdlib") + "/", sysconfig.get_path("platstdlib") + "/"))


if __name__ == "__main__":
    main(*sys.argv[1:])
