"""What variant= means: which variant of a kernel the editor shows."""

from __future__ import annotations

from scons_ascend.errors import AscendError, suggest
from scons_ascend.workspace.workspace import Workspace


def preferred_names(workspace: Workspace) -> list[str]:
    """Return the names of all targets, with the variants that variant= asks for first.

    The editor shows a file as the first of these targets compiles it.
    """
    wanted = set(_wanted_words(workspace))
    words_of = _words_of_variants(workspace)

    def match_count(name: str) -> int:
        return len(wanted & words_of.get(name, set()))

    # The sort is stable, so equal matches stay in the order of their declaration.
    names = sorted(workspace.project.kinds, key=match_count, reverse=True)
    named_in_full = [name for name in names if name in wanted]
    others = [name for name in names if name not in wanted]
    return named_in_full + others


def check_variants(workspace: Workspace) -> None:
    """Refuse a word of variant= that fits no variant."""
    choices: set[str] = set()
    for words in _words_of_variants(workspace).values():
        choices |= words
    for word in _wanted_words(workspace):
        if word not in choices:
            fix = suggest(word, sorted(choices)) or "No kernel has variants."
            raise AscendError(f"there is no variant '{word}'", fix=fix)


def _wanted_words(workspace: Workspace) -> list[str]:
    return workspace.variables.variant.replace(",", " ").split()


def _words_of_variants(workspace: Workspace) -> dict[str, set[str]]:
    """Return the words that choose each variant: its full name, and its value on each axis."""
    words = {}
    for names in workspace.project.variants.values():
        for name in names:
            _kernel, *values = name.split(".")
            words[name] = {name, *values}
    return words
