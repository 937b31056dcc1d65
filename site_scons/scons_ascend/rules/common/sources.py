"""Finding a target's source files, including those that generators and other SCons builders write."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterable, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.files import globs
from scons_ascend.model import Pattern, Word
from scons_ascend.rules.common.prescan import Skim

_IN_GENERATOR = re.compile(r"\{([^{}/]+)\}/(.*)")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".def", ".cuh", ".tpp")


def listing_of(plan: Plan, generator: str) -> str:
    """Return the file that lists what a generator wrote."""
    return f"{plan.setup.out}/obj/{generator}/outputs.json"


def needed_folders(plan: Plan, needs: Iterable[Word], patterns: Iterable[Pattern] = ()) -> list[str]:
    """Wait for what a target needs, and return the folders that it is written to."""
    named = (Word(m[1], p.at) for p in patterns if (m := _IN_GENERATOR.fullmatch(p.text.removeprefix("!"))))
    words = [*needs, *(word for word in named if word.text != "cann")]
    files = [word.text for word in words if word.text in plan.world.foreign]
    generators = [n for word in words if word.text not in files for n in plan.project.resolve(word, "generator")]
    for name in generators:
        if not plan.setup.builds(plan.project.target(name)):
            message = f"'{plan.target.name}' needs '{name}', which is skipped on {plan.setup.soc.spelling}"
            raise AscendError(message, plan.target.at, "Put 'needs' under a 'when' with the same 'socs'.")
    plan.use(generators)
    plan.wait(listing_of(plan, name) for name in generators)
    plan.wait_for_foreign(files)
    folders = [*(f"{plan.setup.out}/gen/{name}" for name in generators), *(os.path.dirname(f) or "." for f in files)]
    return list(dict.fromkeys(folders))


def find_sources(plan: Plan, patterns: Iterable[Pattern], generated: Sequence[str] = ()) -> dict[str, Pattern]:
    """Expand patterns in order. One that matches nothing beside its manifest is tried in the generated folders."""
    found: dict[str, Pattern] = {}
    for pattern in patterns:
        text = pattern.text.removeprefix("!")
        folders = [pattern.folder, *generated]
        if inside := _IN_GENERATOR.fullmatch(text):
            toolkit = plan.setup.toolkit
            text = inside[2]
            folders = [toolkit.root if inside[1] == "cann" and toolkit else f"{plan.setup.out}/gen/{inside[1]}"]
        paths = next(filter(None, (_matches(plan, folder, text) for folder in folders)), [])
        if pattern.text.startswith("!"):
            found = {path: origin for path, origin in found.items() if path not in paths}
        elif paths:
            found.update({path: pattern for path in paths if path not in found})
        elif plan.waiting and not globs.is_glob(text):
            found[os.path.join(folders[-1], text)] = pattern
        else:
            raise globs.no_match(pattern)
    plan.wait_for_foreign(found)
    return found


def _matches(plan: Plan, folder: str, text: str) -> list[str]:
    whole = os.path.normpath(os.path.join(folder, text))
    made = [
        p for p in plan.world.foreign if p == whole or (fnmatch.fnmatch(p, whole) and p.count("/") == whole.count("/"))
    ]
    paths = {*made, *globs.expand(folder, text, plan.memory, plan.setup.workspace.variables.build_dir)}
    inside = plan.setup.workspace.root + "/"
    return sorted(path if path.startswith(plan.setup.out) else path.removeprefix(inside) for path in paths)


def wait_for_headers(plan: Plan, skims: Iterable[Skim]) -> None:
    """Wait for the headers of other SCons builders that the sources might include."""
    if not plan.world.foreign:
        return
    skims = list(skims)
    names = {name for skim in skims for name in skim.names}
    computed = any(file.has_computed_include for skim in skims for file in skim.files.values())
    plan.wait_for_foreign(
        [
            path
            for path, made_from in plan.world.foreign.items()
            if os.path.basename(path) in names or (computed and path.endswith(_HEADER_SUFFIXES) and not made_from())
        ]
    )
