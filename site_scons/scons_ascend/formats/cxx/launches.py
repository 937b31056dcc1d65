"""Finding the parts of each launch, which is written callee<<<values>>>(arguments)."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.tokens import Token, Tokenizer, group_template_arguments, split_at_commas

# The first alternative passes over "operator<< <T>", which is no launch.
_OPENING = re.compile(r"\boperator\s*<<|(?P<launch><<\s*<)")
_CLOSING = re.compile(r"(?P<chevrons>>\s*>\s*>)\s*\(")
_KEYWORDS = ("return", "else", "do", "if", "while", "for", "switch", "constexpr", "throw", "co_return")
_MAX_VALUES = 3
_FIX = "Write f<<<blocks, l2, stream>>>(...)."


class Launch(NamedTuple):
    """Each range holds offsets in the source."""

    callee: range
    #: From <<< to >>>, with both.
    chevrons: range
    #: What stands between <<< and >>>.
    values: range
    #: The offset after the parenthesis that closes the arguments.
    end: int


def find_launches(tokenizer: Tokenizer) -> Iterator[Launch]:
    position = 0
    previous_end = 0
    while opening := _OPENING.search(tokenizer.code, position):
        position = opening.end()
        if opening["launch"]:
            launch = _read_launch(tokenizer, opening, previous_end)
            yield launch
            position = previous_end = launch.chevrons.stop


def never_closed(tokenizer: Tokenizer, opening: int) -> AscendError:
    return AscendError(f"this '{tokenizer.code[opening]}' is never closed", tokenizer.source.position(opening))


def _read_launch(tokenizer: Tokenizer, opening: re.Match[str], floor: int) -> Launch:
    start = opening.start()
    values, closing = _values(tokenizer, opening.end())
    if not values or not closing:
        raise AscendError("this launch is incomplete", tokenizer.source.position(start), _FIX)
    count = len(split_at_commas(group_template_arguments(values, is_declaration=False)))
    if count > _MAX_VALUES:
        message = f"this launch has {count} values in <<<>>>, and SIMT launches are outside the CPU subset"
        raise AscendError(message, tokenizer.source.position(start), _FIX)

    statement_start = max(floor, tokenizer.code.rfind(";", floor, start))
    callee_start = _take_callee(list(tokenizer.tokens(statement_start, start)))
    if callee_start is None:
        raise AscendError("no kernel's name stands before this <<<", tokenizer.source.position(start))

    parenthesis = closing.end() - 1
    end = tokenizer.after_closing(parenthesis)
    if end is None:
        raise never_closed(tokenizer, parenthesis)
    return Launch(
        callee=range(callee_start, start),
        chevrons=range(start, closing.end("chevrons")),
        values=range(opening.end(), closing.start()),
        end=end,
    )


def _values(tokenizer: Tokenizer, start: int) -> tuple[list[Token], re.Match[str] | None]:
    """Return the tokens after <<<, and the >>> that follows them in the same statement."""
    values: list[Token] = []
    for token in tokenizer.groups(start, len(tokenizer.code)):
        if closing := _CLOSING.match(tokenizer.code, token.start):
            return values, closing
        if token.text == ";":
            break
        if token.text in ("(", "[", "{") and tokenizer.after_closing(token.start) is None:
            raise never_closed(tokenizer, token.start)
        values.append(token)
    return values, None


def _take_callee(tokens: list[Token]) -> int | None:
    """Take an expression such as a::b<T>, table[i].f or pick(1) off the end of some tokens. Return its offset."""
    start = None
    while _ends_with_operand(tokens) or _last(tokens) == ")":
        last = _last(tokens)
        start = _take_group(tokens) if last in (">", ")", "]") else tokens.pop().start
        is_suffix = last in (">", "]") or (last == ")" and _ends_with_operand(tokens))
        if is_suffix:
            continue
        if _last(tokens) == "template":
            tokens.pop()
        if _last(tokens) not in ("::", ".", "->"):
            break
        operator = tokens.pop()
        start = operator.start
        # A :: with no name before it stands for the global namespace.
        if operator.text == "::" and not _ends_with_operand(tokens):
            break
    return start


def _take_group(tokens: list[Token]) -> int | None:
    """Take a group in brackets off the end, and return its offset. Within other brackets, < and > compare."""
    angle_depth = 0
    other_depth = 0
    while tokens:
        token = tokens.pop()
        if token.text in (")", "]", "}"):
            other_depth += 1
        elif token.text in ("(", "[", "{"):
            other_depth -= 1
        elif token.text == ">" and other_depth == 0:
            angle_depth += 1
        elif token.text == "<" and other_depth == 0:
            angle_depth -= 1
        if angle_depth == 0 and other_depth == 0:
            return token.start
    return None


def _last(tokens: list[Token]) -> str:
    return tokens[-1].text if tokens else ""


def _ends_with_operand(tokens: list[Token]) -> bool:
    last = _last(tokens)
    return last in (">", "]") or (last.isidentifier() and last not in _KEYWORDS)
