"""Reading a function's list of parameters."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.formats.cxx.tokens import Token, Tokenizer, group_template_arguments, split_at_commas

#: Words that say more about a type, and are no type alone.
_QUALIFIERS = ("const", "volatile", "struct", "class", "enum", "union", "typename", "__restrict")
_BUILT_IN_TYPES = ("unsigned", "signed", "int", "long", "short", "char", "float", "double")


class Parameter(NamedTuple):
    type: str
    name: str
    #: What launchers pass for it, if the caller does not.
    supplied: str = ""


def read_parameters(tokenizer: Tokenizer, within: range) -> tuple[Parameter, ...]:
    """``within`` is what stands between the parentheses. A parameter with no name is called by its place."""
    tokens = group_template_arguments(tokenizer.groups(within.start, within.stop), is_declaration=True)
    parameters = []
    for index, part in enumerate(split_at_commas(tokens)):
        declaration = _without_attributes(tokenizer, _without_default(part))
        if _spelling(tokenizer, declaration) not in ("", "void"):
            parameters.append(_parameter(tokenizer, declaration, f"arg{index}"))
    return tuple(parameters)


def _parameter(tokenizer: Tokenizer, declaration: list[Token], default_name: str) -> Parameter:
    is_array = declaration[-1].text == "["
    before_brackets = declaration[:-1] if is_array else declaration
    if not _ends_with_name(before_brackets):
        return Parameter(_spelling(tokenizer, declaration), default_name)
    *type_tokens, name = before_brackets
    type_text = _spelling(tokenizer, type_tokens)
    if is_array:
        type_text += "*"
    return Parameter(type_text, name.text)


def _ends_with_name(tokens: Sequence[Token]) -> bool:
    if len(tokens) < 2:
        return False
    *before, last = tokens
    if not last.is_word or last.text in (*_QUALIFIERS, *_BUILT_IN_TYPES, "__restrict__") or before[-1].text == "::":
        return False
    # In "const Shape" the last word is the type.
    return any(token.is_word and not _is_qualifier(token.text) for token in before)


def _is_qualifier(word: str) -> bool:
    return word in _QUALIFIERS or (word.startswith("__") and word.endswith("__"))


def _without_default(tokens: list[Token]) -> list[Token]:
    for index, token in enumerate(tokens):
        if token.text == "=":
            return tokens[:index]
    return tokens


def _without_attributes(tokenizer: Tokenizer, tokens: Sequence[Token]) -> list[Token]:
    """Drop [[...]] and __attribute__((unused)). Other attributes may belong to the type, as cce_global does."""
    kept: list[Token] = []
    for token in tokens:
        text = tokenizer.code[token.start : token.end]
        follows_attribute = bool(kept) and kept[-1].text == "__attribute__"
        if follows_attribute and "unused" in text and re.fullmatch(r"\(\(\s*\w+\s*\)\)", text):
            kept.pop()
        elif not text.startswith("[["):
            kept.append(token)
    return kept


def _spelling(tokenizer: Tokenizer, tokens: Sequence[Token]) -> str:
    """Return tokens as they are written, on one line and without comments."""
    pieces = []
    previous_end = 0
    for token in tokens:
        if token.start > previous_end:
            pieces.append(" ")
        pieces.append(tokenizer.source.with_literals(tokenizer.code[token.start : token.end], token.start))
        previous_end = token.end
    return " ".join("".join(pieces).split())
