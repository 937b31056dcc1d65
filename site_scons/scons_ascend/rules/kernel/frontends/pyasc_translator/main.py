"""Starting pyasc, loading the user's file, and choosing the function to translate."""

from __future__ import annotations

import ast
import json
import os
import sys
import types
from importlib import import_module
from typing import Any

from .arguments import kernel_arguments
from .depfile import write_depfile
from .places import SourceError, as_source_error
from .translation import Request, translate


def main(source: str, output: str, depfile: str, request_json: str, *import_folders: str) -> None:
    try:
        text = _ascend_c_of(source, output, json.loads(request_json), import_folders)
        with open(output, "w", encoding="utf-8") as file:
            file.write(text)
        write_depfile(depfile)
    except SourceError as error:
        sys.exit(str(error))
    except (Exception, SystemExit) as error:
        sys.exit(str(as_source_error(error, source)))


def _ascend_c_of(source: str, output: str, request: Request, import_folders: tuple[str, ...]) -> str:
    _start_pyasc(source, request["socs"])
    sys.path[:0] = [os.path.abspath(folder) for folder in import_folders]
    # Python trusts bytecode if its source has the same size and the same time in seconds. A quick edit can keep both,
    # so Python is sent to a folder that has no bytecode.
    sys.pycache_prefix = os.path.join(os.path.dirname(os.path.abspath(output)), "no bytecode")

    module = _load_module(source)
    kernel = _choose_kernel(module, source, request["function"])
    arguments = kernel_arguments(kernel, module, request["arguments"])
    return translate(kernel, arguments, request)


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
