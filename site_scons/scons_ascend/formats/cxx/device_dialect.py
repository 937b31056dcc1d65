"""Turning the device compiler's dialect, in preprocessed text, into C++ that g++ and clang read.

Most of its keywords are macros in native/emu. These are the parts that no macro can serve. The toolkit's headers make
the text several megabytes long, so each pattern here starts with a fixed word, which is quick to search for.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from scons_ascend.formats.cxx.edits import Edit, apply_edits, blank, insertion
from scons_ascend.formats.cxx.launches import find_launches
from scons_ascend.formats.cxx.line_markers import Preprocessed
from scons_ascend.formats.cxx.qualifiers import QUALIFIER
from scons_ascend.formats.cxx.tokens import Token, Tokenizer, group_template_arguments
from scons_ascend.formats.cxx.toolkit_hooks import hook_edits

_UB_KEYWORD = re.compile(r"__ubuf__\b(?<!\w__ubuf__)")
_UB_ARRAY = re.compile(r"(?P<keyword>__ubuf__)\s[\w\s:]+?\s(?P<name>\w+)\s*(?:\[[^;\]]+\]\s*)+;")
#: How far before the keyword the start of a cast may be. Line markers can stand between the two.
_CAST_REACH = 400
_CAST_START = re.compile(r"(?:\b(?P<named>reinterpret_cast)\s*<|(?P<before>\w*)\s*\()[\s\w:]*$")
#: A parenthesis after any other word opens a call or a list of parameters.
_WORDS_BEFORE_CASTS = ("", "return", "else", "do")
#: The words that are ruled out may follow a list of parameters.
_OPERAND_START = re.compile(r"\s*(?!(?:const|volatile|mutable|noexcept|override|final|__attribute__)\b)(?:[\w(&*]|::)")
_CORE_VARIABLE = re.compile(r"\[\[\s*(?:block_local|workgroup_local)\s*\]\]")
_CORE_FUNCTION = re.compile(rf"{QUALIFIER}(?=\s*[A-Za-z_~])")
_REGISTER_READ = re.compile(
    r'asm(?:__)?\s+\w+\s*\(\s*"(?:MOV|mov) %0, (?P<register>SYS_CNT|pc)\b[^"]*"'
    r'\s*:\s*"[^"]*"\s*\((?P<variable>\w+)\)[\s:]*\)'
)
_REGISTER_FUNCTIONS = {"SYS_CNT": "::get_sys_cnt", "pc": "::get_pc"}
_FAILED_ASSERT = re.compile(r"__assert_fail\b(?<!\w__assert_fail)")


def as_plain_cxx(text: str) -> str:
    tokenizer = Tokenizer(Preprocessed(text, "<source>"))
    return apply_edits(text, _dialect_edits(tokenizer))


def kernel_as_plain_cxx(text: str) -> str:
    """A kernel's file may hold a host function that launches it. Nothing calls that, so its launches are left out."""
    tokenizer = Tokenizer(Preprocessed(text, "<source>"))
    edits = _dialect_edits(tokenizer)
    for launch in find_launches(tokenizer):
        edits.append(insertion(launch.callee.start, "void()"))
        edits.append(blank(tokenizer.code, launch.callee.start, launch.end))
    return apply_edits(text, edits)


def _dialect_edits(tokenizer: Tokenizer) -> list[Edit]:
    code = tokenizer.code
    edits = list(hook_edits(tokenizer))
    for keyword in _UB_KEYWORD.finditer(code):
        if array := _UB_ARRAY.match(code, keyword.start()):
            edits += _array_edits(array)
        else:
            edits.append(blank(code, *keyword.span()))
            edits += _cast_edits(tokenizer, keyword.start())
    for attribute in _CORE_VARIABLE.finditer(code):
        # Each core has a thread.
        edits.append(Edit(*attribute.span(), "thread_local"))
    for attribute in _CORE_FUNCTION.finditer(code):
        edits.append(blank(code, *attribute.span()))
    edits += _register_edits(tokenizer)
    for call in _FAILED_ASSERT.finditer(code):
        # The toolkit and the C library each have this function, and only the device compiler can choose.
        if _text_before(code, call.start()).rstrip().endswith(":"):
            edits.append(Edit(*call.span(), "scons_ascend::emu::fail_assertion"))
    return edits


def _register_edits(tokenizer: Tokenizer) -> Iterator[Edit]:
    """Assembly that reads a register becomes a call of the intrinsic that does the same."""
    code = tokenizer.code
    for assembly in _REGISTER_READ.finditer(tokenizer.source.text):
        is_code = code.startswith("asm", assembly.start())
        if not is_code:
            continue
        start = assembly.start()
        if code.endswith("__", 0, start):
            start -= len("__")
        function = _REGISTER_FUNCTIONS[assembly["register"]]
        yield Edit(start, assembly.end(), f"{assembly['variable']} = {function}()")


def _text_before(code: str, offset: int) -> str:
    return code[max(0, offset - _CAST_REACH) : offset]


def _array_edits(declaration: re.Match[str]) -> Iterator[Edit]:
    """An array in UB becomes a reference to a place that each core takes once."""
    name = declaration["name"]
    yield Edit(*declaration.span("keyword"), "typedef")
    yield insertion(declaration.end("name"), "_in_ub")
    yield insertion(declaration.end(), f" thread_local auto& {name} = ::scons_ascend::emu::ub_array<{name}_in_ub>();")


def _cast_edits(tokenizer: Tokenizer, keyword: int) -> Iterator[Edit]:
    """An address in UB is a small number. A cast to a pointer into UB is made to give one that can be dereferenced."""
    code = tokenizer.code
    bracket = max(code.rfind("(", 0, keyword), code.rfind("<", 0, keyword))
    window_start = max(0, bracket - _CAST_REACH)
    start = _CAST_START.search(code, _last_word_start(code, window_start, bracket), keyword)
    if not start:
        return
    if start["named"]:
        if _is_plain_pointer(_template_argument(tokenizer, keyword)):
            yield Edit(*start.span("named"), "::scons_ascend::emu::ub_cast")
    elif start["before"] in _WORDS_BEFORE_CASTS:
        end = tokenizer.group_end(bracket)
        inside = list(tokenizer.groups(bracket + 1, end - 1))
        if _is_plain_pointer(inside) and _OPERAND_START.match(code, end):
            # A second cast binds to the operand just as the first does, so the operand's end need not be found.
            yield insertion(end, "(::scons_ascend::emu::UbAddress)")


def _last_word_start(code: str, start: int, end: int) -> int:
    """Return where the word begins that stands right before ``end``, apart from spaces. With no word, it is ``end``."""
    before = code[start:end].rstrip()
    word = re.match(r"\w*", before[::-1])
    assert word
    return start + len(before) - len(word[0]) if word[0] else end


def _template_argument(tokenizer: Tokenizer, start: int) -> list[Token]:
    """Return the tokens from an offset up to the > that closes the list in which it stands."""
    tokens = []
    depth = 1
    for token in tokenizer.groups(start, len(tokenizer.code)):
        if token.text == "<":
            depth += 1
        elif token.text == ">":
            depth -= 1
        if depth == 0 or token.text == ";":
            break
        tokens.append(token)
    return tokens


def _is_plain_pointer(type_tokens: list[Token]) -> bool:
    """A pointer to a pointer into UB is itself no address in UB."""
    texts = [token.text for token in group_template_arguments(type_tokens, is_declaration=False)]
    texts = [text for text in texts if text not in ("const", "volatile", "__restrict", "__restrict__")]
    return texts[-1:] == ["*"] and texts.count("*") == 1 and "," not in texts
