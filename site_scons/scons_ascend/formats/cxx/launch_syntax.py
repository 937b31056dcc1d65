"""Turning a preprocessed file with kernels and <<<>>> launches into C++ for the CPU.

native/cpu/include/scons_ascend/chevrons.h shows the result. Every line stays where it is.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.formats.cxx.declarations import LINE_MARKER, unescape

#: Cube and vector cores per block. With neither, one core has both units.
_CORES = {
    **dict.fromkeys(("aiv_only", "mix_aiv_1_0", "mix_aiv_hard_sync"), (0, 1)),
    **dict.fromkeys(("aic_only", "mix_aic_1_0", "mix_aic_hard_sync"), (1, 0)),
    "mix_aic_1_1": (1, 1),
    "mix_aic_1_2": (1, 2),
    "aicore": (0, 0),
}
_ATTRIBUTES = {"vector": "aiv_only", "cube": "aic_only", "0,1": "mix_aiv_1_0"}

_NOISE = re.compile(
    r"""^#.*|//.*|/\*(?s:.*?)\*/|R"([^\s()\\"]{0,16})\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
    r"|\b\d\w*(?:'\w+)+",
    re.MULTILINE,
)
_KEYWORD = re.compile(r"\b__(?:(vector|cube)|global|gm)__\b|\b__mix__\s*\(([^()]*)\)")
_TYPE_MACRO = re.compile(r"\bauto\s+__enable_feature_for_compile_(\w+)\s*=([^;]*)")
_CORE_TEST = re.compile(r"\b(?:scons_ascend_core_type|g_coreType)\b")
_OPENING = re.compile(r"\boperator\s*<<|(<<\s*<)")
_CLOSING = re.compile(r"(>\s*>\s*>)\s*\(|[(\[{,;]")
_BRACKET = re.compile(r"[()\[\]{}]")
_NOT_NAMES = ("return", "else", "do", "if", "while", "for", "switch", "constexpr", "throw", "co_return")


class _Kernel(NamedTuple):
    """``head`` runs up to the body, which is empty for a prototype."""

    name: str
    head: range
    body: range


class _Type(NamedTuple):
    name: str
    offset: int
    for_key: bool = False


def rewrite(text: str, name_of: Callable[[str], str | None], default_type: str | None) -> str:
    """``name_of`` has a name for each of the user's files. ``default_type`` is for kernels that declare none."""
    source = _Source(text, name_of, default_type)
    pieces, position = [], 0
    for start, end, new in sorted(source.edits(), key=lambda edit: edit[:2]):
        if start >= position:  # otherwise it lies in text that has been moved
            pieces += [text[position:start], new, *re.findall(r"\n(?:#.*)?", text[start:end])]
            position = end
    return "".join(pieces) + text[position:]


class _Source:
    def __init__(self, text: str, name_of: Callable[[str], str | None], default_type: str | None) -> None:
        self._text, self._name_of, self._default = text, name_of, default_type
        #: The text with zeros for its literals and blanks for its line markers, at the same offsets.
        self._code = _NOISE.sub(lambda match: (" " if match[0][0] in "#/" else "0") * len(match[0]), text)
        self._kernels = [self._kernel(match.start()) for match in re.finditer(r"__global__\b", self._code)]
        self._macros = list(_TYPE_MACRO.finditer(self._code))
        self._tests = [m.start() for m in _CORE_TEST.finditer(self._code) if self._name_of(self._at(m.start()).file)]

    def edits(self) -> Iterator[tuple[int, int, str]]:
        """Yield each span to replace, and its new text."""
        for match in (*_KEYWORD.finditer(self._code), *self._macros):
            yield match.start(), match.end(), " " * len(match[0].partition("\n")[0])
        for kernel in (kernel for kernel in self._kernels if kernel.body):
            cubes, vecs = self._cores(kernel)
            opening = f'{{ ::scons_ascend::run_kernel("{kernel.name}", {cubes}, {vecs}, [=]() mutable -> void '
            yield kernel.body.start, kernel.body.start, opening
            yield kernel.body.stop, kernel.body.stop, "); }"
        # Without a core macro, which core this is shows only at run time.
        for match in re.finditer(r"\bif\s+(constexpr)\s*\(", self._code) if self._tests else ():
            if "scons_ascend_core_type" in self._code[match.end() : self._after(match.end() - 1)]:
                yield *match.span(1), " " * len(match[1])
        for match in _OPENING.finditer(self._code):
            if match[1]:
                yield from self._launch(match.start(), match.end())

    def _at(self, offset: int) -> Position:
        end = offset
        while (start := self._text.rfind("\n#", 0, end) + 1) or end:
            if marker := LINE_MARKER.match(self._text, start):
                return Position(unescape(marker[2]), int(marker[1]) + self._text.count("\n", marker.end(), offset))
            end = max(start - 1, 0)
        return Position("<source>", self._text.count("\n", 0, offset) + 1)

    def _after(self, start: int) -> int:
        """Return the offset after the bracket that closes the one at ``start``."""
        depth = 0
        for match in _BRACKET.finditer(self._code, start):
            depth += 1 if match[0] in "([{" else -1
            if depth == 0:
                return match.end()
        raise AscendError(f"this '{self._code[start]}' is never closed", self._at(start))

    def _kernel(self, keyword: int) -> _Kernel:
        name, position = "", keyword
        pattern = re.compile(r"(?:(\w+)\s*(?:<[^(){};]*>\s*)?)?\(|[{;]")
        while (match := pattern.search(self._code, position)) and match[0] not in ("{", ";"):
            name = name or ("" if re.fullmatch(r"__\w+__|alignas", match[1] or "") else match[1] or "")
            position = self._after(match.end() - 1)
        if not match or not name:
            raise AscendError("__global__ must be followed by a function", self._at(keyword))
        head = range(max(self._code.rfind(mark, 0, keyword) for mark in ";{}") + 1, match.start())
        return _Kernel(name, head, range(head.stop, self._after(head.stop) if match[0] == "{" else head.stop))

    def _is_shared(self, offset: int) -> bool:
        return not any(offset in kernel.body for kernel in self._kernels)

    def _attribute_types(self, kernel: _Kernel) -> Iterator[_Type]:
        for match in _KEYWORD.finditer(self._code, kernel.head.start, kernel.head.stop):
            if word := match[1] or re.sub(r"[\suU]", "", match[2] or ""):
                name = _ATTRIBUTES.get(word, f"mix_aic_{word.replace(',', '_')}")
                if name not in _CORES:
                    message = f"__mix__({' '.join(match[2].split())}) is no pair of cube and vector core counts"
                    raise AscendError(message, self._at(match.start()), "Write (1, 2), (1, 1), (1, 0) or (0, 1).")
                yield _Type(name, match.start())

    def _macro_types(self, is_wanted: Callable[[int], bool]) -> Iterator[_Type]:
        """A launch has tiling key 0, so types for other keys do not count."""
        for match in self._macros:
            if is_wanted(match.start()) and re.fullmatch(r"default|0+[uUlL]*", match[1]):
                name = re.sub(r"(?s).*KERNEL_TYPE_|\W", "", match[2]).lower()
                yield _Type(name, match.start(), match[1] != "default")

    def _declared(self, kernel: _Kernel) -> _Type | None:
        prototypes = [other for other in self._kernels if other.name == kernel.name and not other.body]
        found = (
            [*self._attribute_types(kernel), *self._macro_types(kernel.body.__contains__)]
            or [declared for prototype in prototypes for declared in self._attribute_types(prototype)]
            or list(self._macro_types(self._is_shared))
        )
        found = [declared for declared in found if declared.for_key] or found
        for declared in found:
            if declared.name not in _CORES:
                message = f"the CPU cannot run '{kernel.name}', a kernel of type {declared.name}"
                raise AscendError(message, self._at(declared.offset), suggest(declared.name, _CORES))
            if _CORES[declared.name] != _CORES[found[0].name]:
                message = f"the type is {declared.name} here, but {found[0].name} at {self._at(found[0].offset)}"
                raise AscendError(message, self._at(declared.offset), "Keep one, or choose between them with #if.")
        return found[0] if found else None

    def _cores(self, kernel: _Kernel) -> tuple[int, int]:
        tests_core = any(offset in kernel.body or self._is_shared(offset) for offset in self._tests)
        if self._default and self._default not in _CORES:
            message = f"the CPU cannot launch a kernel of type {self._default} with <<<>>>"
            raise AscendError(message, self._at(kernel.head.stop), suggest(self._default, _CORES))
        default = _CORES[self._default] if self._default else None
        if not (declared := self._declared(kernel)):
            return default or ((1, 2) if tests_core else (0, 0))
        if tests_core and default and sum(default) == 1 and default != _CORES[declared.name]:
            message = f"'{kernel.name}' is {declared.name} and tests its core, but this file has type {self._default}"
            raise AscendError(message, self._at(declared.offset), "Remove 'type', or move the kernel to another file.")
        return _CORES[declared.name]

    def _launch(self, start: int, position: int) -> Iterator[tuple[int, int, str]]:
        first, count = position, 1
        while (match := _CLOSING.search(self._code, position)) and not match[1] and match[0] != ";":
            position = match.end() if match[0] == "," else self._after(match.start())
            # The commas of a template's arguments do not count.
            inside = re.sub(r"->|<<|>>|[<>]=", "", self._code[first:position])
            count += match[0] == "," and inside.count("<") <= inside.count(">")
        if not match or not match[1] or not self._code[first : match.start()].strip():
            raise AscendError("this launch is incomplete", self._at(start), "Write f<<<blocks, l2, stream>>>(...).")
        if count > 3:
            message = f"this launch has {count} values in <<<>>>, and SIMT launches are outside the CPU subset"
            raise AscendError(message, self._at(start), "Write f<<<blocks, l2, stream>>>(...).")
        callee = self._callee(start)
        name = re.sub(r"(?s)<.*", "", self._code[callee:start]).rpartition("::")[2].strip()
        is_kernel = any(kernel.name == name for kernel in self._kernels)
        if not is_kernel and name.isidentifier() and re.search(rf"void\s+{name}\s*\(", self._code):
            raise AscendError(f"'{name}' is launched, but is no kernel", self._at(start), "Declare it __global__.")
        values = re.sub(r"\n(?:#.*)?|\b__gm__\b", " ", self._text[first : match.start()])
        yield callee, callee, f"(::scons_ascend::Chevrons({values}), "
        yield start, match.end(1), ""
        end = self._after(match.end() - 1)
        yield end, end, ")"

    def _callee(self, end: int) -> int:
        """Return where the expression that ends at ``end`` begins."""
        floor = max(self._code.rfind(";", 0, end), 0)
        tokens = list(re.compile(r"\w+|::|->|<<|[<>]=|\S").finditer(self._code, floor, end))
        start = end

        def last() -> str:
            return tokens[-1][0] if tokens else ";"

        def ends_operand() -> bool:
            return last() in (">", "]") or (last().isidentifier() and last() not in _NOT_NAMES)

        while ends_operand() or last() == ")":
            closing = last()
            start = _pop_group(tokens) if closing in (">", ")", "]") else tokens.pop().start()
            if closing in (">", "]") or (closing == ")" and ends_operand()):
                continue
            if last() == "template":
                tokens.pop()
            if last() not in ("::", ".", "->"):
                break
            start = (joint := tokens.pop()).start()
            if joint[0] == "::" and not ends_operand():
                break
        if start in (end, -1):
            raise AscendError("no kernel's name stands before this <<<", self._at(end))
        return start


def _pop_group(tokens: list[re.Match[str]]) -> int:
    """Take a bracketed group off the end, and return its offset or -1. Within other brackets, < and > compare."""
    angles = others = 0
    while tokens:
        token = tokens.pop()
        others += (token[0] in ")]}") - (token[0] in "([{")
        angles += 0 if others else (token[0] == ">") - (token[0] == "<")
        if not angles and not others:
            return token.start()
    return -1
