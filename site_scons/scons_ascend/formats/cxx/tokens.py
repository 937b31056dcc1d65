"""Splitting statements into tokens, and grouping those by their brackets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from scons_ascend.formats.cxx.lexer import Source

#: The text of the token that stands for a whole list of template arguments.
TEMPLATE_ARGUMENTS = "<...>"

# There is no token for >>, because it may close two lists of template arguments.
_TOKEN = re.compile(r'\w+|"+|::|->|<=>|<<|[<>=!]=|\S')
_BRACKET_PAIRS = {"(": r"[()]", "[": r"[\[\]]", "{": r"[{}]"}
#: The words that may follow an inner list of template arguments, within the outer one.
_INNER_WORDS = ("const", "volatile", "and", "or")


class Token:
    """A word or a sign. A group in brackets has the text of its opening bracket, and ends after the closing one."""

    __slots__ = ("end", "start", "text")

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text = text
        self.start = start
        self.end = end

    @property
    def is_word(self) -> bool:
        return self.text.isidentifier()


class Tokenizer:
    """Reads the statements of a source, and skips its comments and directives."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.code = source.statements
        self._after_closing: dict[int, int | None] = {}

    def tokens(self, start: int, end: int) -> Iterator[Token]:
        """Yield the tokens between two offsets. Each bracket is a token."""
        for match in _TOKEN.finditer(self.code, start, end):
            yield Token(match[0], match.start(), match.end())

    def groups(self, start: int, end: int) -> Iterator[Token]:
        """Like ``tokens``, but a pair of brackets with all that it holds is one token."""
        while match := _TOKEN.search(self.code, start, end):
            start = match.end()
            if match[0] in _BRACKET_PAIRS:
                start = min(self.group_end(match.start()), end)
            yield Token(match[0], match.start(), start)

    def group_end(self, opening: int) -> int:
        """Return the offset after the bracket that closes the one at ``opening``, or else the end of the text."""
        return self.after_closing(opening) or len(self.code)

    def after_closing(self, opening: int) -> int | None:
        """Return the offset after the bracket that closes the one at ``opening``, if there is one."""
        if opening not in self._after_closing:
            self._match_brackets(opening)
        return self._after_closing[opening]

    def _match_brackets(self, opening: int) -> None:
        """Pair a bracket, and the brackets of its kind within it, so that no text is searched twice."""
        bracket = self.code[opening]
        open_offsets = []
        for match in re.compile(_BRACKET_PAIRS[bracket]).finditer(self.code, opening):
            if match[0] == bracket:
                open_offsets.append(match.start())
                continue
            self._after_closing[open_offsets.pop()] = match.end()
            if not open_offsets:
                return
        for offset in open_offsets:
            self._after_closing[offset] = None


def group_template_arguments(tokens: Iterable[Token], is_declaration: bool) -> list[Token]:
    """Make one token of each list of template arguments. ``tokens`` are those of ``Tokenizer.groups``.

    Only a compiler knows which names are templates. Here a < after a name opens a list if a later > closes it.
    """
    grouped: list[Token] = []
    openings: list[int] = []
    for token in tokens:
        previous = grouped[-1] if grouped else Token("", 0, 0)
        if is_declaration and openings and previous.text == TEMPLATE_ARGUMENTS and _may_be_declared(token):
            # In "Tile<N < 4> tile" the name shows that the type has ended, so the inner < was a comparison.
            _group_from(grouped, openings[0], previous.end)
            openings.clear()

        if token.text == ">" and openings:
            _group_from(grouped, openings.pop(), token.end)
            continue
        if token.text == "<" and previous.is_word:
            openings.append(len(grouped))
        elif token.text == "=":
            # No template argument has a lone =. A default value follows, in which < may compare.
            openings.clear()
            is_declaration = False
        grouped.append(token)
    return grouped


def split_at_commas(tokens: Iterable[Token]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def integer_value(text: str) -> int | None:
    """Return the value of an integer literal, which may stand in parentheses."""
    digits = text.replace("'", "").strip("() \t\n").rstrip("uUlL")
    if not digits.isascii() or not digits.isalnum() or len(digits) > len("0b") + 64:
        return None
    is_octal = digits.startswith("0") and digits.isdigit()
    try:
        return int(digits, 8 if is_octal else 0)
    except ValueError:
        return None


def _may_be_declared(token: Token) -> bool:
    return token.is_word and token.text not in _INNER_WORDS and not token.text.startswith("__")


def _group_from(grouped: list[Token], index: int, end: int) -> None:
    grouped[index:] = [Token(TEMPLATE_ARGUMENTS, grouped[index].start, end)]
