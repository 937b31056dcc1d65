"""Choosing the cores on which the CPU runs each kernel of a file that has <<<>>> launches."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from scons_ascend.errors import AscendError, suggest
from scons_ascend.formats.cxx.kernel_functions import KernelFunction, TypeMark, index_of_body, type_attributes
from scons_ascend.formats.cxx.lexer import Source

#: Cube and vector cores per block.
Ratio = tuple[int, int]
#: One core that has both units.
ONE_CORE: Ratio = (0, 0)
_CUBE_ONLY: Ratio = (1, 0)
_VECTOR_ONLY: Ratio = (0, 1)
#: For a kernel that has no type, and asks which core it is on.
_MIXED: Ratio = (1, 2)
_CORE_TEST = re.compile(r"\b(?:scons_ascend_core_type|g_coreType)\b")


def core_tests(source: Source, name_of: Callable[[str], str | None]) -> list[int]:
    """Return the offsets at which the user's files ask which core they run on."""
    offsets = [match.start() for match in _CORE_TEST.finditer(source.statements)]
    return [offset for offset in offsets if name_of(source.position(offset).file)]


class CoreChooser:
    """Finds the type of each kernel in one file, and from that its cores."""

    def __init__(
        self,
        source: Source,
        kernels: Sequence[KernelFunction],
        macros: Iterable[TypeMark],
        tests: Iterable[int],
        default_type: str | None,
        ratios: Mapping[str, Ratio],
    ) -> None:
        """``tests`` are those of ``core_tests``. ``default_type`` is for kernels that declare none."""
        self._source = source
        self._kernels = kernels
        self._default_type = default_type
        self._ratios = ratios
        # The next two hold indices of kernels.
        # None stands for the code outside every kernel, which counts for all of them.
        self._core_testers = {index_of_body(kernels, offset) for offset in tests}
        self._macros: dict[int | None, list[TypeMark]] = {}
        for macro in macros:
            # A launch has tiling key 0, so types for other keys do not count.
            if macro.key in (None, 0):
                self._macros.setdefault(index_of_body(kernels, macro.span.start), []).append(macro)
        self._types_by_name: dict[str, TypeMark | None] = {}
        self._shared_type: TypeMark | None = None

    def ratio_of(self, index: int) -> Ratio:
        """Return the cores of the kernel that has this index."""
        kernel = self._kernels[index]
        tests_core = index in self._core_testers or None in self._core_testers
        default = self._default_ratio(kernel)
        declared = self._declared_type(index)
        if declared is None:
            if default:
                return default
            return _MIXED if tests_core else ONE_CORE
        ratio = self._ratios[declared.type]
        # A file whose type has one core is compiled for that core, which fixes the answer of each test.
        file_has_one_core = default in (_CUBE_ONLY, _VECTOR_ONLY)
        if tests_core and file_has_one_core and default != ratio:
            conflict = f"but this file has type {self._default_type}"
            message = f"'{_name(kernel)}' is {declared.type} and tests its core, {conflict}"
            raise self._error(message, declared, "Remove 'type', or move the kernel to another file.")
        return ratio

    def _default_ratio(self, kernel: KernelFunction) -> Ratio | None:
        if not self._default_type:
            return None
        if self._default_type not in self._ratios:
            message = f"the CPU cannot launch a kernel of type {self._default_type} with <<<>>>"
            at = self._source.position(kernel.head.stop)
            raise AscendError(message, at, suggest(self._default_type, self._ratios))
        return self._ratios[self._default_type]

    def _declared_type(self, index: int) -> TypeMark | None:
        """The kernel's own type comes first, then that of its prototypes, then one from outside any kernel."""
        kernel = self._kernels[index]
        name = _name(kernel)
        if own := self._attributes(kernel) + self._macros.get(index, []):
            return self._agreed_type(name, own)
        if name not in self._types_by_name:
            attributes = []
            for prototype in self._prototypes.get(name, ()):
                attributes += self._attributes(prototype)
            self._types_by_name[name] = self._agreed_type(name, attributes)
        if from_prototypes := self._types_by_name[name]:
            return from_prototypes
        if self._shared_type is None:
            self._shared_type = self._agreed_type(name, self._macros.get(None, []))
        return self._shared_type

    @cached_property
    def _prototypes(self) -> dict[str, list[KernelFunction]]:
        by_name: dict[str, list[KernelFunction]] = {}
        for kernel in self._kernels:
            if not kernel.body:
                by_name.setdefault(_name(kernel), []).append(kernel)
        return by_name

    def _attributes(self, kernel: KernelFunction) -> list[TypeMark]:
        code = self._source.statements
        attributes = type_attributes(code, kernel.head)
        for attribute in attributes:
            if not attribute.is_readable or attribute.type not in self._ratios:
                without_last_bracket = code[attribute.span.start : attribute.span.stop - 1]
                _, _, counts = without_last_bracket.partition("(")
                message = f"__mix__({' '.join(counts.split())}) is no pair of cube and vector core counts"
                raise self._error(message, attribute, "Write (1, 2), (1, 1), (1, 0) or (0, 1).")
        return attributes

    def _agreed_type(self, name: str, marks: Sequence[TypeMark]) -> TypeMark | None:
        """Return the type that some marks give to a kernel. Those for its tiling key come before the others."""
        for_key = [mark for mark in marks if mark.key is not None]
        deciding = for_key or marks
        if not deciding:
            return None
        first = deciding[0]
        for mark in deciding:
            if mark.type not in self._ratios:
                message = f"the CPU cannot run '{name}', a kernel of type {mark.type}"
                raise self._error(message, mark, suggest(mark.type, self._ratios))
            if self._ratios[mark.type] != self._ratios[first.type]:
                first_at = self._source.position(first.span.start)
                message = f"the type is {mark.type} here, but {first.type} at {first_at}"
                raise self._error(message, mark, "Keep one, or choose between them with #if.")
        return first

    def _error(self, message: str, mark: TypeMark, fix: str) -> AscendError:
        return AscendError(message, self._source.position(mark.span.start), fix)


def _name(kernel: KernelFunction) -> str:
    assert kernel.name
    return kernel.name.text
