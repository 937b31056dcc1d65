"""Turning a preprocessed file with kernels and <<<>>> launches into C++ for the CPU.

native/cpu/include/scons_ascend/chevrons.h shows the result. Every line stays where it is.
"""

from __future__ import annotations

import bisect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.edits import LINE_BREAK, Edit, apply_edits, blank, insertion
from scons_ascend.formats.cxx.kernel_functions import (
    KernelFunction,
    TypeMark,
    find_kernels,
    type_attributes,
    type_macros,
)
from scons_ascend.formats.cxx.launch_cores import CoreChooser, Ratio, core_tests
from scons_ascend.formats.cxx.launches import Launch, find_launches, never_closed
from scons_ascend.formats.cxx.line_markers import Preprocessed
from scons_ascend.formats.cxx.tokens import Tokenizer


def rewrite(
    text: str,
    name_of: Callable[[str], str | None],
    default_type: str | None,
    ratios: Mapping[str, Ratio],
) -> str:
    """Return the text as plain C++.

    ``name_of`` has a name for each of the user's files, and None for any other file.
    ``default_type`` is for kernels that declare no type.
    ``ratios`` has the cube and vector cores of each type, and (0, 0) for one core with both units.
    """
    source = Preprocessed(text, "<source>")
    tokenizer = Tokenizer(source)
    kernels = checked_kernels(tokenizer)
    macros = type_macros(tokenizer.code)
    tests = core_tests(source, name_of)

    edits = list(keyword_edits(tokenizer.code, macros))
    chooser = CoreChooser(source, kernels, macros, tests, default_type, ratios)
    edits += _body_edits(kernels, chooser)
    if tests:
        edits += _constexpr_edits(tokenizer)
    edits += launch_edits(tokenizer, kernels)
    return apply_edits(text, edits)


def checked_kernels(tokenizer: Tokenizer) -> list[KernelFunction]:
    kernels = []
    for kernel in find_kernels(tokenizer):
        # No compiler for the CPU gives the other entry keyword a meaning.
        if kernel.keyword.text != "__global__":
            continue
        if kernel.unclosed is not None:
            raise never_closed(tokenizer, kernel.unclosed)
        if kernel.name is None:
            at = tokenizer.source.position(kernel.keyword.start)
            raise AscendError("__global__ must be followed by a function", at)
        kernels.append(kernel)
    return kernels


def keyword_edits(code: str, macros: Sequence[TypeMark]) -> Iterator[Edit]:
    """Blank the words that only the vendor's compiler knows."""
    for match in re.finditer(r"\b__(?:global|gm)__\b", code):
        yield blank(code, *match.span())
    for mark in (*type_attributes(code, range(len(code))), *macros):
        yield blank(code, mark.span.start, mark.span.stop)


def _body_edits(kernels: Sequence[KernelFunction], chooser: CoreChooser) -> Iterator[Edit]:
    """Turn each kernel's body into a lambda that runs once for each core."""
    for index, kernel in enumerate(kernels):
        if kernel.name and kernel.body:
            cubes, vectors = chooser.ratio_of(index)
            call = f'::scons_ascend::run_kernel("{kernel.name.text}", {cubes}, {vectors}, '
            yield insertion(kernel.body.start, f"{{ {call}[=]() mutable -> void ")
            yield insertion(kernel.body.stop, "); }")


def _constexpr_edits(tokenizer: Tokenizer) -> Iterator[Edit]:
    """Make a plain "if" of each "if constexpr" that tests the core. Without a core macro, only the run can tell."""
    code = tokenizer.code
    tests = [match.start() for match in re.finditer("scons_ascend_core_type", code)]
    for match in re.finditer(r"\bif\s+(constexpr)\s*\(", code):
        parenthesis = match.end() - 1
        end = tokenizer.after_closing(parenthesis)
        if end is None:
            raise never_closed(tokenizer, parenthesis)
        tests_before_condition = bisect.bisect(tests, parenthesis)
        tests_before_end = bisect.bisect_left(tests, end)
        if tests_before_end > tests_before_condition:
            yield blank(code, *match.span(1))


def launch_edits(tokenizer: Tokenizer, kernels: Sequence[KernelFunction]) -> Iterator[Edit]:
    """Turn f<<<values>>>(x) into (Chevrons(values), f(x))."""
    launches = list(find_launches(tokenizer))
    _check_callees(tokenizer, launches, kernels)
    for launch in launches:
        written = tokenizer.source.text[launch.values.start : launch.values.stop]
        values = re.sub(rf"{LINE_BREAK}|\b__gm__\b", " ", written)
        yield insertion(launch.callee.start, f"(::scons_ascend::Chevrons({values}), ")
        yield Edit(launch.chevrons.start, launch.chevrons.stop, "")
        yield insertion(launch.end, ")")


def _check_callees(tokenizer: Tokenizer, launches: Sequence[Launch], kernels: Sequence[KernelFunction]) -> None:
    """Refuse the launch of an ordinary function. Any other unknown callee may be a pointer to a kernel."""
    kernel_names = {kernel.name.text for kernel in kernels if kernel.name}
    void_functions = set(re.findall(r"void\s+(\w+)\s*\(", tokenizer.code))
    for launch in launches:
        callee = tokenizer.code[launch.callee.start : launch.callee.stop]
        before_template_arguments = callee.partition("<")[0]
        name = before_template_arguments.rpartition("::")[2].strip()
        if name in void_functions and name not in kernel_names:
            at = tokenizer.source.position(launch.chevrons.start)
            raise AscendError(f"'{name}' is launched, but is no kernel", at, "Declare it __global__.")
