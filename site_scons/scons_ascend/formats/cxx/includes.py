"""The files that a C++ file asks the preprocessor for, whatever the conditions around them.

Call ``includes_in(Source.from_file(text))``. The includes that bring in code have ``is_header``.
"""

import re
from typing import NamedTuple

from scons_ascend.formats.cxx.lexer import Directive, Source

_INCLUDE_DIRECTIVES = ("include", "include_next", "import", "embed")
_NAME = re.compile(r'"([^"\n]+)"|<([^<>\n]+)>|(\w*)')
_SPACE = re.compile(r"[ \t\f\v]*")
# These two are seldom needed, so they are compiled on first use.
_TEST = r"__has_include(_next)?\s*\("
_FILE_NAME = r'"([^"\n]+)"|<([\w./+-]+)>|(?<![\w./+-])([\w./+-]+\.[a-zA-Z]+)\b'


class Include(NamedTuple):
    """An #include, #include_next, #import, #embed or __has_include."""

    #: Empty if a macro computes it.
    name: str
    #: A quoted name is first sought beside the file that has it. A computed name may turn out to be quoted.
    quoted: bool = True
    #: Whether this is __has_include, which leaves no trace in a depfile.
    is_test: bool = False
    #: Whether this is a _next form, which goes on past a file that it finds.
    is_next: bool = False
    #: Whether this is #embed, whose file holds data and not code.
    is_data: bool = False
    #: Whether it is under an #if other than the file's include guard.
    is_conditional: bool = False
    #: The macro that computes the name.
    macro: str = ""

    @property
    def is_header(self) -> bool:
        """Tell whether the name is known, and the compiler reads that file as code."""
        return bool(self.name) and not self.is_test and not self.is_data


class Define(NamedTuple):
    name: str
    #: All that follows the name, with the parameters if there are any.
    value: str


def includes_in(source: Source) -> list[Include]:
    """Return a file's includes in the order in which they are written."""
    source = _up_to_last_include(source)
    guard = _include_guard(source)
    has_tests = "__has_include" in source.code
    found = []
    # For each #if that is open, whether it or one around it is a real condition.
    conditions = [False]
    for directive in source.directives:
        if directive.name in _INCLUDE_DIRECTIVES:
            found.append(_directive_include(source, directive, conditions[-1]))
        elif has_tests:
            found += _tests(source, directive, conditions[-1])

        if directive.name in ("if", "ifdef", "ifndef"):
            conditions.append(directive is not guard)
        elif directive.name in ("else", "elif", "elifdef", "elifndef") and len(conditions) > 1:
            conditions[-1] = True
        elif directive.name == "endif" and len(conditions) > 1:
            conditions.pop()
    return found


def defines_in(source: Source) -> list[Define]:
    found = []
    for directive in source.directives:
        if directive.name == "define":
            argument = source.argument(directive)
            if name := re.match(r"\w+", argument):
                found.append(Define(name[0], argument[name.end() :].strip()))
    return found


def include_named_by(value: str) -> Include | None:
    """Return what a macro with this value includes, or None if the value is not a plain name."""
    match = _NAME.fullmatch(value.strip())
    if not match:
        return None
    quoted, angled, _ = match.groups()
    if not quoted and not angled:
        return None
    return Include(quoted or angled, quoted=bool(quoted))


def names_in_macros(source: Source) -> set[str]:
    """Guess what a computed name may come to: whatever looks like a file name in a #define or an #if."""
    names = set()
    for directive in source.directives:
        if directive.name in ("define", "if", "elif"):
            for quoted, angled, bare in re.findall(_FILE_NAME, source.argument(directive)):
                names.add(quoted or angled or bare)
    return names


def _up_to_last_include(source: Source) -> Source:
    """Cut off the lines that cannot hold an include. In most headers that is nearly all of them."""
    text = source.text
    last_word = max(text.rfind("include"), text.rfind("import"), text.rfind("embed"))
    line_end = text.find("\n", last_word + 1)
    beginning = Source(text[: line_end + 1])
    # If the last line break is within a comment, a directive may go on after it.
    if beginning.code.endswith("\n"):
        return beginning
    return source


def _include_guard(source: Source) -> Directive | None:
    """Return the #ifndef that the file begins with, if the next directive defines its macro."""
    if len(source.directives) < 2:
        return None
    test, define = source.directives[:2]
    if test.name != "ifndef" or define.name != "define" or source.code[: test.start].strip():
        return None
    if source.argument(test).split()[:1] != source.argument(define).split()[:1]:
        return None
    return test


def _directive_include(source: Source, directive: Directive, is_conditional: bool) -> Include:
    name, quoted, macro = _name_at(source, directive.argument_start)
    return Include(
        name,
        quoted,
        is_next=directive.name == "include_next",
        is_data=directive.name == "embed",
        is_conditional=is_conditional,
        macro=macro,
    )


def _tests(source: Source, directive: Directive, is_conditional: bool) -> list[Include]:
    """Return each __has_include in a directive."""
    found = []
    for match in re.compile(_TEST).finditer(source.code, directive.argument_start, directive.end):
        name, quoted, macro = _name_at(source, match.end())
        is_next = bool(match[1])
        found.append(Include(name, quoted, is_test=True, is_next=is_next, is_conditional=is_conditional, macro=macro))
    return found


def _name_at(source: Source, offset: int) -> tuple[str, bool, str]:
    """Read the name of a file. Return the name, whether it may be quoted, and the macro that stands for it."""
    space = _SPACE.match(source.code, offset)
    assert space
    # A file name is no ordinary literal: a backslash or a // in it means nothing special.
    match = _NAME.match(source.text, space.end())
    assert match
    quoted, angled, macro = match.groups("")
    return quoted or angled, not angled, macro
