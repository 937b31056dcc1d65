"""The make rule in which a compiler or a linker lists the files that it read, and the flags that ask for one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from itertools import islice

#: The colon after a rule's target. A colon with no space after it is part of a file name.
_RULE_COLON = re.compile(r":(?: |$)")
#: A file name ends at a space or a tab, unless a backslash escapes it.
_ESCAPED_NAME = re.compile(r"(?:\\[ \t#]|[^ \t])+")
_ESCAPED_CHARACTER = re.compile(r"\\([ \t#:])")

_SWITCHES = (
    *("-M", "-MM", "-MD", "-MMD", "-MG", "-MP", "-MV"),
    *("--dependencies", "--user-dependencies", "--write-dependencies", "--write-user-dependencies"),
    "--print-missing-file-dependencies",
)
_FLAGS_WITH_VALUE = ("-MF", "-MT", "-MQ")
#: Handed straight to the preprocessor, -MD and -MMD take the name of the file too.
_PREPROCESSOR_FLAGS_WITH_VALUE = ("-MD", "-MMD", *_FLAGS_WITH_VALUE)
#: The word after one of these is meant for another program.
_FOR_OTHER_PROGRAMS = ("-Xlinker", "-Xassembler", "-Xclang", "-mllvm")


def split_depfile_flags(flags: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return a compiler's other flags, and those that say whether, where or how it writes a depfile."""
    others = []
    found = []
    remaining = iter(flags)
    # The preprocessor's words may be spread over several flags, so a value may follow in the next one.
    awaits_value = False
    for flag in remaining:
        if flag in _FOR_OTHER_PROGRAMS:
            others += [flag, *islice(remaining, 1)]
        elif flag in _FLAGS_WITH_VALUE:
            found += [flag, *islice(remaining, 1)]
        elif _is_depfile_flag(flag):
            found.append(flag)
        elif flag == "-Xpreprocessor" or flag.startswith("-Wp,"):
            words = flag.split(",")[1:] or list(islice(remaining, 1))
            other_words = []
            for word in words:
                if awaits_value or _is_depfile_flag(word):
                    found.append(word)
                    awaits_value = not awaits_value and word in _PREPROCESSOR_FLAGS_WITH_VALUE
                else:
                    other_words.append(word)
            others += _for_preprocessor(flag, other_words)
        else:
            others.append(flag)
    return others, found


def _is_depfile_flag(flag: str) -> bool:
    return flag in _SWITCHES or flag.startswith(_FLAGS_WITH_VALUE)


def _for_preprocessor(original_flag: str, words: list[str]) -> list[str]:
    """Hand words to the preprocessor in the way that the original flag did."""
    if not words:
        return []
    if original_flag == "-Xpreprocessor":
        return [original_flag, *words]
    return [",".join(["-Wp", *words])]


def read_linker_depfile(path: str) -> list[str]:
    """Return the files that still exist. With -flto, a linker also lists temporary ones.

    GNU linkers do not escape the spaces in a name, so the first rule cannot be split. But every linker follows it
    with an empty rule for each file.
    """
    try:
        with open(path, "rb", buffering=0) as file:
            text = os.fsdecode(file.read())
    except OSError:
        return []
    _, *empty_rules = text.split("\n\n")
    names = []
    for rule in dict.fromkeys(empty_rules):
        name = rule.rstrip("\n").removesuffix(":")
        if not os.path.isfile(name):
            name = _unescaped(name)
        if os.path.isfile(name):
            names.append(_without_leading_dot(name))
    return list(dict.fromkeys(names))


def linker_depfile_text(files: Iterable[str]) -> str:
    """Write as much of a linker's depfile as ``read_linker_depfile`` needs: an empty rule for each file."""
    return "output:\n" + "".join(f"\n{file}:\n" for file in files)


def read_depfile(path: str) -> list[str] | None:
    """Return the files in order, without repeats. Return None if there is no rule to read."""
    try:
        with open(path, "rb", buffering=0) as file:
            text = os.fsdecode(file.read())
    except OSError:
        return None

    has_rule = False
    names: list[str] = []
    # A backslash at the end of a line continues that line.
    for line in text.replace("\\\n", " ").split("\n"):
        colon = _RULE_COLON.search(line)
        if colon:
            has_rule = True
            names += _split_names(line[colon.end() :])
    if not has_rule:
        return None

    if "./" in text:
        names = [_without_leading_dot(name) for name in names]
    return list(dict.fromkeys(names))


def _split_names(text: str) -> list[str]:
    # Most rules need only `split`, which is much faster. It would also split at white space outside ASCII.
    if text.isascii() and "\\" not in text and "$" not in text:
        return text.split()
    return [_unescaped(name) for name in _ESCAPED_NAME.findall(text)]


def _unescaped(name: str) -> str:
    return _ESCAPED_CHARACTER.sub(r"\1", name).replace("$$", "$")


def _without_leading_dot(name: str) -> str:
    if name.startswith("./"):
        return name.removeprefix("./").lstrip("/")
    return name


def depfile_text(paths: Iterable[str]) -> str:
    """Return a rule that ``read_depfile`` reads back as these paths."""
    escaped = [re.sub(r"([ \t#])", r"\\\1", path).replace("$", "$$") for path in paths]
    return "output: " + " \\\n ".join(escaped) + "\n"
