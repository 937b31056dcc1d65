"""Turning a preprocessed file with kernels and <<<>>> launches into one text for the host and one for each core.

The toolkit's headers fix the kind of core when they are compiled, so the cores cannot share a text.
native/emu/include/scons_ascend/emu/views.h shows what a kernel becomes in each.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from scons_ascend.formats.cxx.declarations import MATRIX_NAMES, SYNCHRONISING_NAMES
from scons_ascend.formats.cxx.device_dialect import as_plain_cxx
from scons_ascend.formats.cxx.edits import Edit, apply_edits, blank, insertion
from scons_ascend.formats.cxx.kernel_functions import TYPE_KEYWORDS, KernelFunction, type_macros
from scons_ascend.formats.cxx.launch_cores import ONE_CORE, CoreChooser, Ratio, core_tests
from scons_ascend.formats.cxx.launch_syntax import checked_kernels, keyword_edits, launch_edits
from scons_ascend.formats.cxx.lexer import has_word
from scons_ascend.formats.cxx.line_markers import Folded, Preprocessed, select_files
from scons_ascend.formats.cxx.parameters import Parameter, read_parameters
from scons_ascend.formats.cxx.tokens import Tokenizer

#: The kinds of core, in the order of a ratio.
_CORES = ("cube", "vec")
#: Marks the parameter that begins with the system's workspace.
_WORKSPACE_KEYWORD = "__kfc_workspace__"
_EMU = "::scons_ascend::emu"


class _Kernel(NamedTuple):
    name: str
    body: range
    #: Those that have a name.
    parameters: list[Parameter]
    ratio: Ratio

    def runs_on(self, core: str) -> bool:
        return self.ratio[_CORES.index(core)] > 0

    @property
    def captures(self) -> str:
        """Naming each parameter gives the lambda the same layout in every view."""
        return ", ".join(each.name + "..." * each.type.endswith("...") for each in self.parameters)


class LaunchViews:
    """The texts that can be made from the file as it was preprocessed for one core."""

    def __init__(
        self,
        text: str,
        file_name: str,
        name_of: Callable[[str], str | None],
        default_type: str | None,
        ratios: Mapping[str, Ratio],
    ) -> None:
        """``file_name`` tells this file's kernels from equally named ones. ``launch_syntax.rewrite`` has the rest."""
        name_of = cache(name_of)
        # Nearly all of the text is the toolkit's and the system's, and has no kernel.
        self._folded = Folded(as_plain_cxx(text), lambda path, part: bool(name_of(path)) or _has_launch_syntax(part))
        text = self._folded.text
        file_hash = hashlib.sha256(os.fsencode(file_name)).hexdigest()[:16]
        self._identity = f"{_EMU}::identity_of(0x{file_hash}u, __PRETTY_FUNCTION__)"
        self._users_code = select_files(text, name_of).statements
        source = Preprocessed(text, "<source>")
        tokenizer = Tokenizer(source)
        functions = checked_kernels(tokenizer)
        macros = type_macros(tokenizer.code)
        chooser = CoreChooser(source, functions, macros, core_tests(source, name_of), default_type, ratios)
        self._kernels = []
        for index, function in enumerate(functions):
            if function.name and function.body:
                parameters = _named_parameters(tokenizer, function)
                ratio = self._split_ratio(chooser.ratio_of(index))
                self._kernels.append(_Kernel(function.name.text, function.body, parameters, ratio))

        code = tokenizer.code
        self._shared_edits = [*keyword_edits(code, macros), *launch_edits(tokenizer, functions)]
        self._shared_edits += [blank(code, *mark.span()) for mark in re.finditer(_WORKSPACE_KEYWORD, code)]

    def needs(self, core: str) -> bool:
        return any(kernel.runs_on(core) for kernel in self._kernels)

    def for_host(self) -> str:
        edits = []
        for kernel in self._kernels:
            cubes, vectors = kernel.ratio
            function = f"{_EMU}::launch<{self._identity}, {cubes}, {vectors}>"
            body = f'{{ {function}("{kernel.name}", [{kernel.captures}] {{}}); }}'
            edits.append(Edit(kernel.body.start, kernel.body.stop, body))
        return self._with_edits(edits)

    def for_core(self, core: str) -> str:
        edits: list[Edit] = []
        for kernel in self._kernels:
            if kernel.runs_on(core):
                edits += self._body_edits(kernel, core)
            else:
                edits.append(Edit(kernel.body.start, kernel.body.stop, "{}"))
        return self._with_edits(edits)

    def _with_edits(self, body_edits: list[Edit]) -> str:
        return self._folded.unfolded(apply_edits(self._folded.text, [*self._shared_edits, *body_edits]))

    def _body_edits(self, kernel: _Kernel, core: str) -> Iterator[Edit]:
        opening = f"{{ {_EMU}::offer<{self._identity}>([{kernel.captures}]() mutable {{ "
        yield insertion(kernel.body.start, opening + self._workspace_statements(kernel, core))
        yield insertion(kernel.body.stop, " }); }")

    def _workspace_statements(self, kernel: _Kernel, core: str) -> str:
        """Do what the device compiler does for the marked parameter. The kernel then sees only its own part."""
        statements = ""
        for parameter in kernel.parameters:
            if _WORKSPACE_KEYWORD not in parameter.type:
                continue
            statements += f"::AscendC::SetSysWorkspaceForce({parameter.name}); "
            if core == "cube" and has_word(self._users_code, ["KfcServer"]):
                statements += f"::AscendC::clearWorkspace({parameter.name}); "
            statements += f"{parameter.name} = ::AscendC::GetUserWorkspace({parameter.name}); "
        return statements

    def _split_ratio(self, ratio: Ratio) -> Ratio:
        """These chips have no core with both units, so the file's words decide for a kernel that has no type."""
        if ratio != ONE_CORE:
            return ratio
        if not has_word(self._users_code, MATRIX_NAMES):
            return (0, 1)
        return (1, 2) if has_word(self._users_code, SYNCHRONISING_NAMES) else (1, 0)


def _has_launch_syntax(text: str) -> bool:
    return any(word in text for word in ("__global__", "<<<", "KERNEL_TASK_TYPE", *TYPE_KEYWORDS))


def _named_parameters(tokenizer: Tokenizer, function: KernelFunction) -> list[Parameter]:
    written = tokenizer.code[function.parameters.start : function.parameters.stop]
    return [each for each in read_parameters(tokenizer, function.parameters) if has_word(written, [each.name])]
