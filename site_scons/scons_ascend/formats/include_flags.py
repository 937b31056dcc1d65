"""The many ways in which g++ and clang++ can be given a folder of headers."""

from collections.abc import Iterable

_PLAIN_NAMES = {
    "--include-directory": "-I",
    "--include-directory-after": "-idirafter",
    "--include-prefix": "-iprefix",
    "--include-with-prefix": "-iwithprefix",
    "--include-with-prefix-after": "-iwithprefix",
    "--include-with-prefix-before": "-iwithprefixbefore",
    "-cxx-isystem": "-isystem",
}
#: The flags whose folder starts with the value of -iprefix, and what each then stands for. The longer name is first.
_PREFIXED = {"-iwithprefixbefore": "-I", "-iwithprefix": "-isystem"}


def in_plain_spelling(flags: Iterable[str]) -> list[str]:
    """Return flags in which only -iquote, -I, -isystem and -idirafter name such folders."""
    return _with_prefixes_applied(_with_short_names(_unwrapped(flags)))


def _unwrapped(flags: Iterable[str]) -> list[str]:
    """A driver puts the words that it only passes on after the folders that it knows of."""
    direct = []
    passed_on = []
    remaining = iter(flags)
    for flag in remaining:
        if flag.startswith("-Wp,"):
            passed_on += flag.removeprefix("-Wp,").split(",")
        elif flag in ("-Xpreprocessor", "-Xclang"):
            passed_on.append(next(remaining, ""))
        else:
            direct.append(flag)
    return direct + passed_on


def _with_short_names(flags: Iterable[str]) -> list[str]:
    short_flags = []
    for flag in flags:
        name, _, value = flag.partition("=")
        if name in _PLAIN_NAMES:
            short_flags.append(_PLAIN_NAMES[name] + value)
        else:
            short_flags.append(flag)
    return short_flags


def _with_prefixes_applied(flags: Iterable[str]) -> list[str]:
    plain_flags = []
    prefix = ""
    remaining = iter(flags)
    for flag in remaining:
        if flag.startswith("-iprefix"):
            prefix = flag.removeprefix("-iprefix") or next(remaining, "")
        elif flag.startswith("-iwithprefix"):
            name = next(filter(flag.startswith, _PREFIXED))
            folder = flag.removeprefix(name) or next(remaining, "")
            plain_flags += [_PREFIXED[name], prefix + folder]
        else:
            plain_flags.append(flag)
    return plain_flags
