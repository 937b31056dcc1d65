"""Has pyasc turn one @asc.jit function into Ascend C, and stops it short of the device compiler.

    python pyasc_child.py SOURCE OUTPUT DEPFILE REQUEST_JSON IMPORT_FOLDER...

It runs in whichever interpreter has pyasc, so it imports nothing of scons_ascend.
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
from typing import Any

_ALIASES = {"half": "float16", "float": "float32", "double": "float64", "int": "int32", "bool": "int8"}
_DTYPES = ("float16", "float32", "float64", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)))
_POINTER = re.compile(r"\*(\w+)|(\w+)(?:\*|\[\])|(?:ptr|pointer|tensor)[:<\[(](\w+)[>\])]?")
#: Options of the decorator that only pyasc's own compile step reads, and the manifest's keys for them.
_COMPILER_OPTIONS = {"bisheng_options": "flags", **{n: n for n in ("debug", "opt_level", "auto_sync", "auto_sync_log")}}


class Fault(Exception):
    """Its arguments are the place, the message and the fix."""


def main(source: str, output: str, depfile: str, request_json: str, *folders: str) -> None:
    request = json.loads(request_json)
    del sys.path[0]
    _start_pyasc(source, request["socs"])
    sys.path[:0] = map(os.path.abspath, folders)
    # Python trusts bytecode whose source has the same size and second, so none may be found for the user's modules.
    sys.pycache_prefix = os.path.join(os.path.dirname(os.path.abspath(output)), "no bytecode")
    module = _load(source)
    kernel = _choose(module, source, request["function"])
    text = _translate(kernel, _bind(kernel, module, request["arguments"]), request)
    with open(output, "w", encoding="utf-8") as file:
        file.write(text)
    with open(depfile, "wb") as rule:
        names = (re.sub(r"([ \t#])", r"\\\1", name).replace("$", "$$") for name in _imported_files())
        rule.write(os.fsencode(f"kernel: {' '.join(names)}\n"))


def _start_pyasc(source: str, socs: list[str]) -> None:
    # pyasc wants to find these programs, but will not get as far as running them. The entry's wrapper sets up printing.
    os.environ.update(PYASC_COMPILER=sys.executable, PYASC_LINKER=sys.executable, ASCENDC_DUMP="false")
    try:
        config = import_module("asc.runtime.config")
    except ImportError as error:
        fix = "Run: pip install 'scons-ascend[pyasc]'\nOr name an interpreter that has it in SCONS_ASCEND_PYASC_PYTHON."
        raise Fault(source, f"{sys.executable} cannot import pyasc: {error}", fix) from None
    known = {platform.value: platform for platform in config.Platform}
    config.set_platform(config.Backend.Model, next(known[soc] for soc in socs if soc in known), check=False)


def _load(source: str) -> types.ModuleType:
    name = os.path.splitext(os.path.basename(source))[0]
    module = types.ModuleType(name if name not in sys.modules else f"{name}_kernel")
    module.__file__ = os.path.abspath(source)
    sys.modules[module.__name__] = module
    with open(source, "rb") as file:
        exec(compile(file.read(), module.__file__, "exec", dont_inherit=True), vars(module))
    return module


def _choose(module: types.ModuleType, source: str, name: str) -> Any:
    """Return the named function, or the file's only one that no other calls."""
    jit = import_module("asc.runtime.jit").JITFunction
    found = {key: value for key, value in vars(module).items() if isinstance(value, jit)}
    if name in found:
        return found[name]
    own = {key: value for key, value in found.items() if value.fn.__module__ == module.__name__}
    called = {node.id for value in own.values() for node in ast.walk(value.node) if isinstance(node, ast.Name)}
    kernels = [key for key in own if key not in called]
    if len(kernels) == 1 and not name:
        return own[kernels[0]]
    if not own:
        raise Fault(source, "this file has no @asc.jit function", "Put @asc.jit on the kernel.")
    problem = f"has no @asc.jit function '{name}'" if name else "has several kernels"
    raise Fault(source, f"this file {problem}", f"Choose with 'pyasc: {{function: ...}}' from: {', '.join(kernels)}")


def _bind(kernel: Any, module: types.ModuleType, given: dict[str, str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the types of the run-time parameters, and the values of the ConstExpr ones."""
    constant = import_module("asc.language.core.constexpr").ConstExpr
    parameters = list(inspect.signature(kernel.fn).parameters)
    annotations = import_module("asc.common.compat").get_annotations(kernel.fn)
    for name in given:
        if name not in parameters:
            fix = f"Correct 'arguments' in the manifest. The parameters are: {', '.join(parameters)}"
            raise Fault(_place(kernel), f"'{kernel.__name__}' has no parameter '{name}'", fix)
    kinds, values = {}, {}
    for name in parameters:
        annotation = annotations.get(name)
        if (typing.get_origin(annotation) or annotation) is constant:
            if name not in given:
                fix = f"Add it to the kernel: 'pyasc: {{arguments: {{{name}: 128}}}}'."
                raise Fault(_place(kernel), f"the constant '{name}' of '{kernel.__name__}' has no value", fix)
            values[name] = _value(given[name], typing.get_args(annotation))
        elif kind := _argument_type(given.get(name), annotation, module):
            kinds[name] = kind
        else:
            problem = f"cannot have the type '{given[name]}'" if name in given else "has no type"
            fix = (
                f"Write 'pyasc: {{arguments: {{{name}: float32*}}}}' for a pointer, or int32 for a number.\n"
                f"The types are {', '.join(_DTYPES)}. Only an asc.ConstExpr parameter takes a value."
            )
            raise Fault(_place(kernel), f"the parameter '{name}' of '{kernel.__name__}' {problem}", fix)
    try:
        return kinds, kernel.split_args(values, annotations)[1]
    except RuntimeError as error:
        raise Fault(_place(kernel), str(error), "Correct 'arguments' in the manifest.") from None


def _value(text: str, allowed: tuple[Any, ...]) -> Any:
    if allowed == (str,):
        return text
    try:
        value = ast.literal_eval(text.capitalize() if text.lower() in ("true", "false") else text)
    except (ValueError, SyntaxError):
        return _dtype(text) or text
    return float(value) if allowed == (float,) and type(value) is int else value


def _dtype(text: str) -> Any:
    name = re.sub(r"^(asc|torch|numpy|np)\.|_t$", "", text.lower())
    name = re.sub(r"^(fp?|i|ui?)(?=\d)", lambda short: {"f": "float", "i": "int", "u": "uint"}[short[0][0]], name)
    name = _ALIASES.get(name, name)
    return import_module("asc.language.core.dtype").DataType(name) if name in _DTYPES else None


def _argument_type(text: str | None, annotation: Any, module: types.ModuleType) -> Any:
    """Return pyasc's type for the manifest's text or, where that is missing, for the annotation."""
    asc, spec = import_module("asc"), import_module("asc.codegen.specialization")
    named = annotation if text is None else getattr(module, text, None)
    if isinstance(named, type) and issubclass(named, import_module("asc.language.core.struct").Struct):
        return spec.StructArgType(named)
    if text is None:
        text = annotation.__name__ if any(annotation is plain for plain in (int, float, bool)) else ""
    text = re.sub(r"\b(const|__gm__)\b|\s", "", text)
    pointer = _POINTER.fullmatch(text.lower())
    dtype = _dtype(next(filter(None, pointer.groups())) if pointer else text)
    return dtype and (spec.PointerArgType if pointer or annotation is asc.GlobalAddress else spec.PlainArgType)(dtype)


def _translate(kernel: Any, arguments: tuple[dict[str, Any], dict[str, Any]], request: dict[str, Any]) -> str:
    asc, defaults = import_module("asc"), dict(kernel.default_options)
    for name in (name for name in _COMPILER_OPTIONS if name in defaults):
        note = f"Set '{_COMPILER_OPTIONS[name]}' in the manifest."
        print(f"{_place(kernel)}: warning: the decorator's {name} has no effect on this build\n  {note}")
        del defaults[name]
    own_type = defaults.get("kernel_type")
    defaults.update(request["options"])
    if request["type"]:
        # The CPU has one type that pyasc lacks.
        defaults["kernel_type"] = getattr(import_module("asc.runtime.config").KernelType, request["type"].upper(), None)
    options = kernel.extract_kwargs(asc.CompileOptions, defaults)
    specialization = import_module("asc.codegen.specialization").Specialization(*arguments)
    try:
        lowered = kernel._run_codegen(specialization, asc.CodegenOptions())
        compiler = kernel.compiler(options)
        compiler.run_compilation = lambda text, *_: text
        text: str = compiler.run(lowered, kernel.__name__)
    except Exception as error:
        raise _fault(error, _place(kernel)) from None
    if request["type"] and not own_type:
        return text
    # The build's scan reads this as it reads KERNEL_TASK_TYPE_DEFAULT, and so finds a manifest that disagrees.
    file, _, line = _place(kernel).rpartition(":")
    lines = [f"#line {line} {json.dumps(file, ensure_ascii=False)}"] if own_type else []
    lines += [f"auto __enable_feature_for_compile_default = KERNEL_TYPE_{(own_type or options.kernel_type).name};"]
    return "\n".join([text, "#ifdef __CHECK_FEATURE_AT_PRECOMPILE", *lines, "#endif", ""])


def _shown(path: str) -> str:
    return os.path.abspath(path).removeprefix(os.getcwd() + "/")


def _def_line(lines: list[str], first: int) -> int:
    """Python counts a function from its decorator, and pyasc from its 'def'."""
    return first + next((index for index, line in enumerate(lines) if line.lstrip().startswith("def ")), 0)


def _place(kernel: Any) -> str:
    return f"{_shown(kernel.location.filename)}:{_def_line(kernel.src, kernel.location.line_offset)}"


def _fault(error: BaseException, place: str) -> Fault:
    """Find the innermost line of the user's that an exception came through."""
    message = getattr(error, "error_message", None) or f"{type(error).__name__}: {error}"
    theirs = (__file__, "<", sysconfig.get_path("stdlib"), *getattr(sys.modules.get("asc"), "__path__", ()))
    for frame, line in traceback.walk_tb(error.__traceback__):
        visitor = frame.f_locals.get("self")
        if type(visitor).__name__ == "FunctionVisitor" and hasattr(frame.f_locals.get("node"), "lineno"):
            start = _def_line(visitor.src, visitor.location.line_offset)  # type: ignore[union-attr]
            place = f"{_shown(visitor.location.filename)}:{start + frame.f_locals['node'].lineno - 1}"  # type: ignore[union-attr]
        elif not frame.f_code.co_filename.startswith(theirs):
            place = f"{_shown(frame.f_code.co_filename)}:{line}"
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        place, message = f"{_shown(error.filename)}:{error.lineno}", f"SyntaxError: {error.msg}"
    return Fault(place, message, "")


def _imported_files() -> list[str]:
    """List the user's modules and pyasc's. Those of Python itself and of NumPy do not shape the text."""
    files = set()
    standard = (sysconfig.get_path("stdlib") + "/", sysconfig.get_path("platstdlib") + "/")
    for name, module in list(sys.modules.items()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(path, str) and os.path.isfile(path) and name.partition(".")[0] not in ("numpy", "__main__"):
            is_standard = path.startswith(standard) and not re.search(r"/(site|dist)-packages/", path)
            files.update([] if is_standard else [_shown(path)])
    return sorted(files)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (Exception, SystemExit) as caught:
        where, what, advice = (caught if isinstance(caught, Fault) else _fault(caught, sys.argv[1])).args
        sys.exit("\n  ".join([f"{where}: error: {what}", *advice.splitlines()]))
