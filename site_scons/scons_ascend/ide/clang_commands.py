"""A compile step as a command line that stock clangd understands."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.files.io import digest_of
from scons_ascend.formats.cxx.declarations import read_source
from scons_ascend.model import KernelType
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.rules.library.compile_actions import CompileWithPrecompiled
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge
from scons_ascend.workspace.workspace import Workspace

#: Tells our entries from those of other tools. clangd refuses an entry with a key that it does not know.
MARK = "-DSCONS_ASCEND_EDITOR="
#: CUDA is the one language in which clang parses <<<>>>. An installed CUDA would change the name of the launch hook.
_CUDA = (
    *("-x", "cuda", "--cuda-host-only", "-nocudainc", "-nocudalib", f"--cuda-path={NATIVE}/editor"),
    *("-Xclang", "-fcuda-allow-variadic-functions", "-include", f"{NATIVE}/editor/launch.h"),
)
_ALWAYS = ("-ferror-limit=0", "-Wno-unknown-warning-option")
_DEVICE = (
    *("-include", f"{NATIVE}/editor/device.h", "-isystem", f"{NATIVE}/editor/toolkit"),
    *("-Xclang", "-fnative-half-type", "-Xclang", "-fnative-half-arguments-and-returns"),
    # The device compiler is a clang 15, and accepts this. From clang 19 on it is an error by default.
    "-Wno-missing-template-arg-list-after-template-kw",
)
_FOLDERS = ("-I", "-iquote", "-isystem", "-idirafter")
_WITH_VALUE = re.compile(rf"({'|'.join(_FOLDERS)}|-include|-imacros|-D|-U|--sysroot)=?(.*)", re.DOTALL)
#: The other flags that change what a parser sees, and that any clang knows.
_KEPT = re.compile(
    r"-std=.*|-O\w?|-pthread|-w|-W(?!error|fatal|[alp],).*|-m(arch=.*|avx.*|sse.*|fma|f16c)"
    r"|-f(no-)?(exceptions|rtti|(un)?signed-char|char8_t|fast-math|ms-extensions)"
)
_PASSED_ON = ("-Xclang", "-Xlinker", "-Xassembler", "-mllvm", "-o", "-MF", "-x")
#: What the build puts around a source for its own purposes.
_PRIVATE = tuple(f"{NATIVE}/{name}" for name in ("layout.h", "scan.h", "cpu/include/scons_ascend/chevrons.h"))


def compile_of(step: Step) -> Compile:
    assert isinstance(step.action, Compile)
    return step.action


def mark(workspace: Workspace) -> str:
    """The value tells which build folder's view an entry belongs to."""
    return f"{MARK}0x1{digest_of(os.path.relpath(workspace.variables.build_dir, workspace.root))[:6]}"


def provisional_folder(workspace: Workspace) -> str:
    return f"{workspace.variables.build_dir}/ide/include"


def core_rank(plan: Plan, core: str) -> int:
    """Sort the core that core= asks for first."""
    return core != plan.config.workspace.variables.core if "cube" in plan.toolchain.cores else 0


def guessed_type(plan: Plan, sources: Iterable[str]) -> KernelType:
    """Return the type that the sources' text declares, or else one that has the core which core= asks for."""
    types = plan.toolchain.types
    named = [d.type for path in sources for d in read_source(text_of(path, plan.tracker), path).all_types()]
    kinds = [types[name] for name in named if name in types] or list(types.values())
    return min(kinds, key=lambda kind: min(core_rank(plan, core) for core in kind.cores))


def arguments(plan: Plan, step: Step) -> list[str]:
    """Return the command, less the file."""
    workspace, toolchain = plan.config.workspace, plan.toolchain
    flags = list(_understood(plan, step))
    own = [mark(workspace), *_ALWAYS]
    if compile_of(step).view == "host":
        language = "c" if compile_of(step).source.endswith(".c") else "c++"
        return ["clang" if language == "c" else "clang++", "-x", language, *own, *flags]
    if not toolchain.needs_toolkit:
        return ["clang++", *(("-x", "c++") if compile_of(step).view in toolchain.cores else _CUDA), *own, *flags]
    core = compile_of(step).view if compile_of(step).view in toolchain.cores else _core_of_single_source(plan, step)
    own += command_lines.option(plan, step.commands[0].tool, "editor")
    own += [f"-D{macro}" for macro in toolchain.cores[core].macros]
    if compile_of(step).view == "asc":
        assert plan.config.toolkit
        # The ASC driver supplies these by itself. Without the macro, DT_FLOAT and its like clash with host headers.
        own += ["-D__NPU_DEVICE__", *command_lines.define_flags(toolchain.defines)]
        flags += [
            w for folder in plan.config.toolkit.include_dirs if os.path.isdir(folder) for w in ("-isystem", folder)
        ]
    return ["clang++", *_CUDA, *_DEVICE, *own, *flags]


def _core_of_single_source(plan: Plan, step: Step) -> str:
    given = merge(TargetKeys, active_layers(plan.target, plan.config, compile_of(step).source)).type
    kind = plan.toolchain.types.get(given.text if given else "") or guessed_type(plan, [compile_of(step).source])
    return min(kind.cores, key=lambda core: core_rank(plan, core))


def _understood(plan: Plan, step: Step) -> Iterator[str]:
    config, tool = plan.config, step.commands[0].tool
    dropped = command_lines.option(plan, tool, "scan")
    words = _expanded(plan, step.commands[0].args)
    for word in words:
        if word in _PASSED_ON:
            next(words, None)
        elif (match := _WITH_VALUE.fullmatch(word)) and word not in dropped:
            yield from _with_value(plan, step, match[1], match[2] or next(words, ""))
        elif _KEPT.fullmatch(word):
            yield word
    # The editor may have been started without these.
    for name, flag in (("CPATH", "-I"), ("CPLUS_INCLUDE_PATH", "-isystem")):
        for folder in filter(None, config.compiler_variables.get(name, "").split(":")):
            yield from _with_value(plan, step, flag, folder)


def _with_value(plan: Plan, step: Step, flag: str, value: str) -> list[str]:
    config, workspace = plan.config, plan.config.workspace
    if flag in ("-D", "-U"):
        return [flag + value]
    if flag not in _FOLDERS:
        if isinstance(step.action, CompileWithPrecompiled) and value == step.action.included_name:
            return [flag, step.action.precompiled]
        is_private = value == compile_of(step).source or value.startswith(f"{plan.gen}/") or value in _PRIVATE
        return [] if is_private else [flag, value]
    folder = os.path.normpath(os.path.join(workspace.root, value))
    if folder == config.layout.include:
        os.makedirs(folder, exist_ok=True)
        return [flag, folder, flag, provisional_folder(workspace)]
    if folder.startswith((f"{NATIVE}/", *([f"{config.toolkit.root}/"] if config.toolkit else []))):
        return ["-isystem", folder] if os.path.isdir(folder) else []
    return [flag, folder]


def _expanded(plan: Plan, words: Iterable[str], depth: int = 0) -> Iterator[str]:
    """Write out response files, which may hold flags that clangd would refuse."""
    for word in words:
        if not word.startswith("@"):
            yield word
        elif depth < 8:
            with suppress(ValueError):
                yield from _expanded(plan, shlex.split(text_of(word[1:], plan.tracker)), depth + 1)
