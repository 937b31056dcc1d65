"""Making some functions of the toolkit's headers tell the machine model what no intrinsic shows.

The calls go into the preprocessed text. The functions that they call are in hooks.h and printing.h of native/emu.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from scons_ascend.formats.cxx.edits import Edit, insertion
from scons_ascend.formats.cxx.parameters import read_parameters
from scons_ascend.formats.cxx.tokens import Tokenizer

_EMU = "::scons_ascend::emu"
_SIGNALLING = "const ::scons_ascend::machine::Signalling scons_ascend_signalling;"
#: For each function, the statement that its body is to begin with. A number stands for the name of a parameter.
_OPENING_STATEMENTS = {
    r"LocalTensor<\w+>::GetValue": _EMU + "::read_element(*this, {0});",
    r"LocalTensor<\w+>::SetValue": _EMU + "::write_element(*this, {0});",
    r"LocalTensor<\w+>::operator\(\)": _EMU + "::refer_to_element(*this, {0});",
    r"GlobalTensor<\w+>::GetValue": _EMU + "::read_element(*this, {0});",
    r"GlobalTensor<\w+>::SetValue": _EMU + "::write_element(*this, {0});",
    r"GlobalTensor<\w+>::operator\(\)": _EMU + "::refer_to_element(*this, {0});",
    r"TPipe::ResetPool": _EMU + "::forget_buffers();",
    # In these, cores signal each other with copies.
    r"void PostMessage(?=\([^()]*\bKfcMsg\b)": _SIGNALLING,
    r"void (?:InitDetermineComputeWorkspace|WaitPreBlock|NotifyNextBlock)Calc": _SIGNALLING,
    r"void scalar_printf_impl": "return " + _EMU + "::print({2}, {1}, {3}...);",
    r"void DumpTensor(?:Local|GM)2GMImpl": "return " + _EMU + "::dump({0}, {1}, {2});",
    # Only the device compiler can tell a kernel's printf from the host's.
    r"void printf_impl": "if (!" + _EMU + "::is_on_core) return " + _EMU + "::print_on_host({0}, {1}...);",
}
_BODY_START = re.compile(r"\s*(?:const\s*)?\{")
_BUFFER_FUNCTION = r"::InitBuffer"
#: How that function records the size of a buffer. It has set the address by then, and calls the memory "pool".
_BUFFER_SIZE = re.compile(r"(?P<buffer>\w+)->dataLen = \w+;")


class _Definition(NamedTuple):
    parameter_names: list[str]
    #: What stands between the braces.
    body: range


def hook_edits(tokenizer: Tokenizer) -> Iterator[Edit]:
    for name, statement in _OPENING_STATEMENTS.items():
        needed = len(set(re.findall(r"\{\d\}", statement)))
        for definition in _definitions(tokenizer, name):
            if len(definition.parameter_names) >= needed:
                yield insertion(definition.body.start, statement.format(*definition.parameter_names))
    for definition in _definitions(tokenizer, _BUFFER_FUNCTION):
        yield from _buffer_edits(tokenizer.code, definition.body)


def _definitions(tokenizer: Tokenizer, name: str) -> Iterator[_Definition]:
    for match in re.finditer(rf"{name}\s*\(", tokenizer.code):
        parameters_end = tokenizer.group_end(match.end() - 1)
        if opening := _BODY_START.match(tokenizer.code, parameters_end):
            parameters = read_parameters(tokenizer, range(match.end(), parameters_end - 1))
            body = range(opening.end(), tokenizer.group_end(opening.end() - 1) - 1)
            yield _Definition([parameter.name for parameter in parameters], body)


def _buffer_edits(code: str, body: range) -> Iterator[Edit]:
    for size in _BUFFER_SIZE.finditer(code, body.start, body.stop):
        before = code[body.start : size.start()]
        buffer = size["buffer"]
        if re.search(r"\bpool =", before) and f"{buffer}->address =" in before:
            yield insertion(size.end(), f"{_EMU}::add_buffer(pool, {buffer}->address, {buffer}->dataLen);")
