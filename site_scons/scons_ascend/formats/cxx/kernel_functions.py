"""Finding the __global__ functions of a source, their namespaces, and what gives them their types."""

import bisect
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scons_ascend.formats.cxx.lexer import has_word
from scons_ascend.formats.cxx.tokens import (
    TEMPLATE_ARGUMENTS,
    Token,
    Tokenizer,
    group_template_arguments,
    integer_value,
)

#: The vendor's compiler defines __global__ as the attribute cce_kernel.
ENTRY_KEYWORD = re.compile(r"\b(?:__global__|cce_kernel)\b")
TYPE_KEYWORDS = ("__vector__", "__cube__", "__mix__")

# Plain kernels seldom need these three, so they are compiled on first use.
_TYPE_ATTRIBUTE = r"\b__(?P<core>vector|cube)__\b|\b__mix__\s*\((?P<counts>[^()]*)\)"
# A type macro as the preprocessor expands it, or else as it is written.
_TYPE_MACRO = r"""(?x)
      \b (?:auto\s+)? __enable_feature_for_compile_(?P<feature>\w+) \s* = (?P<value>[^;]*)
    | \b KERNEL_TASK_TYPE (?: _DEFAULT \s* \( | \s* \( \s* (?P<key>\w+) \s* , ) (?P<argument>[^;(){}]*) \)?
"""
_SCOPE_EDGE = r"\bnamespace\b(?P<head>[^{};]*)(?P<opening>\{)?|[{}]"
_ATTRIBUTE_TYPES = {"vector": "aiv_only", "cube": "aic_only", "0,1": "mix_aiv_1_0"}
#: Besides __words__, these are followed by parentheses and are not the function's name.
_SPECIFIERS = ("alignas", "_Pragma", "__attribute", "decltype")


class KernelFunction(NamedTuple):
    """What follows an entry keyword. Each range holds offsets in the source."""

    keyword: Token
    #: None if the keyword is not followed by a function.
    name: Token | None
    #: From the start of the declaration up to the body or the semicolon.
    head: range
    #: What stands between the parentheses.
    parameters: range
    #: With its braces. It is empty for a prototype.
    body: range
    #: The offset of a bracket that is never closed.
    unclosed: int | None


class TypeMark(NamedTuple):
    """An attribute or a macro that gives a kernel type."""

    type: str
    #: False if it is not written as a type, such as __mix__(A, B). ``type`` then has what is written.
    is_readable: bool
    #: The tiling key that it is for, if only one. It is text if it is no number.
    key: int | str | None
    span: range


def find_kernels(tokenizer: Tokenizer) -> list[KernelFunction]:
    """Return the definitions and prototypes, in the order of the source."""
    kernels = []
    position = 0
    while match := ENTRY_KEYWORD.search(tokenizer.code, position):
        keyword = Token(match[0], match.start(), match.end())
        kernel = _read_kernel(tokenizer, keyword, _declaration_start(tokenizer.code, position, keyword.start))
        kernels.append(kernel)
        position = kernel.body.stop
    return kernels


def index_of_body(kernels: Sequence[KernelFunction], offset: int) -> int | None:
    """Return the index of the kernel whose body holds an offset."""
    index = bisect.bisect_right(kernels, offset, key=lambda kernel: kernel.body.start) - 1
    if index >= 0 and offset in kernels[index].body:
        return index
    return None


def namespaces_of(tokenizer: Tokenizer, kernels: Sequence[KernelFunction]) -> list[str]:
    """Return the namespace of each kernel."""
    if "namespace" not in tokenizer.code:
        return ["" for _ in kernels]
    found = []
    # The names of the namespaces that are open, and for each open brace how many of those are outside it.
    names: list[str] = []
    outer_counts = []
    position = 0
    for kernel in kernels:
        for edge in re.compile(_SCOPE_EDGE).finditer(tokenizer.code, position, kernel.keyword.start):
            if edge[0] == "{" or edge["opening"]:
                outer_counts.append(len(names))
            if edge["opening"]:
                names += _namespace_names(tokenizer, *edge.span("head"))
            elif edge[0] == "}" and outer_counts:
                del names[outer_counts.pop() :]
        found.append("::".join(names))
        position = kernel.body.stop
    return found


def type_attributes(code: str, within: range) -> list[TypeMark]:
    """Return each __vector__, __cube__ and __mix__ in a part of the code."""
    if not has_word(code[within.start : within.stop], TYPE_KEYWORDS):
        return []
    return list(map(_attribute_mark, re.compile(_TYPE_ATTRIBUTE).finditer(code, within.start, within.stop)))


def type_macros(code: str) -> list[TypeMark]:
    """Return each KERNEL_TASK_TYPE and KERNEL_TASK_TYPE_DEFAULT.

    The toolkit marks other features, such as printf, in the same way. Those marks are not readable as a type.
    """
    if "__enable_feature_for_compile_" not in code and "KERNEL_TASK_TYPE" not in code:
        return []
    return list(map(_macro_mark, re.finditer(_TYPE_MACRO, code)))


def _attribute_mark(match: re.Match[str]) -> TypeMark:
    span = range(*match.span())
    if match["core"]:
        return TypeMark(_ATTRIBUTE_TYPES[match["core"]], True, None, span)
    counts = [integer_value(count) for count in match["counts"].split(",")]
    if len(counts) != 2 or None in counts:
        return TypeMark(match["counts"], False, None, span)
    cubes, vectors = counts
    return TypeMark(_ATTRIBUTE_TYPES.get(f"{cubes},{vectors}", f"mix_aic_{cubes}_{vectors}"), True, None, span)


def _macro_mark(match: re.Match[str]) -> TypeMark:
    span = range(*match.span())
    key = _macro_key(match["feature"] or match["key"] or "default")
    value = match["value"] or match["argument"] or ""
    names = re.findall(r"\bKERNEL_TYPE_(\w+)", value)
    if len(names) != 1:
        return TypeMark(re.sub(r"\W", "", value).lower(), False, key, span)
    return TypeMark(names[0].lower(), True, key, span)


def _macro_key(word: str) -> int | str | None:
    if word == "default":
        return None
    number = integer_value(word)
    return word if number is None else number


def _declaration_start(code: str, floor: int, keyword: int) -> int:
    """Return the offset after the statement or brace that comes before a keyword, and at least ``floor``."""
    floor = max(floor, code.rfind(";", floor, keyword) + 1)
    end = keyword
    while True:
        opening = code.rfind("{", floor, end)
        closing = code.rfind("}", max(opening, floor), end)
        # The braces of "template <Options options = Options{}>" end nothing.
        is_in_list = closing >= 0 and code[closing + 1 : end].lstrip().startswith((",", ">", ")"))
        if not is_in_list or opening < 0:
            return max(floor, opening + 1, closing + 1)
        end = opening


def _read_kernel(tokenizer: Tokenizer, keyword: Token, start: int) -> KernelFunction:
    head_tokens = []
    body = range(len(tokenizer.code), len(tokenizer.code))
    has_end = False
    unclosed = None
    for token in tokenizer.groups(keyword.end, len(tokenizer.code)):
        if token.text in ("(", "[", "{") and tokenizer.after_closing(token.start) is None:
            unclosed = token.start
        if token.text in ("{", ";"):
            has_end = True
            body = range(token.start, token.end if token.text == "{" else token.start)
            break
        head_tokens.append(token)

    head = range(start, body.start)
    if has_end:
        for name, parentheses in _calls(head_tokens):
            if not _is_specifier(name.text):
                parameters = range(parentheses.start + 1, parentheses.end - 1)
                return KernelFunction(keyword, name, head, parameters, body, unclosed)
    return KernelFunction(keyword, None, head, range(0), body, unclosed)


def _calls(tokens: Sequence[Token]) -> Iterator[tuple[Token, Token]]:
    """Yield each word that parentheses follow, and those parentheses. Template arguments may stand between."""
    word = None
    for token in group_template_arguments(tokens, is_declaration=True):
        if token.text == "(" and word:
            yield word, token
        if token.is_word:
            word = token
        elif token.text != TEMPLATE_ARGUMENTS:
            word = None


def _is_specifier(word: str) -> bool:
    return word in _SPECIFIERS or (word.startswith("__") and word.endswith("__"))


def _namespace_names(tokenizer: Tokenizer, start: int, end: int) -> list[str]:
    """Return the names between the word "namespace" and its brace, without attributes and the word "inline"."""
    names = []
    expects_name = True
    for token in tokenizer.groups(start, end):
        if token.text == "::":
            expects_name = True
        elif expects_name and token.is_word and token.text not in ("inline", "__attribute__"):
            names.append(token.text)
            expects_name = False
    return names
