"""Finding a target's source files, including those that generators and other SCons builders write."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterable, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.files import globs
from scons_ascend.model import Located, Pattern
from scons_ascend.rules.common.prescan import Prescan

_IN_GENERATOR = re.compile(r"\{([^{}/]+)\}/(.*)")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".def", ".cuh", ".tpp")


def needed_folders(plan: Plan, needs: Iterable[Located], patterns: Iterable[Pattern] = ()) -> list[str]:
    """Wait for what a target needs, and return the folders that it is written to."""
    named = (Located(m[1], p.at) for p in patterns if (m := _IN_GENERATOR.fullmatch(p.text.removeprefix("!"))))
    words = [*needs, *(word for word in named if word.text != "cann")]
    files = [word.text for word in words if word.text in plan.context.external]
    generators = [n for word in words if word.text not in files for n in plan.project.resolve(word, "generator")]
    for name in generators:
        if not plan.config.builds(plan.project.target(name)):
            message = f"'{plan.target.name}' needs '{name}', which is skipped on {plan.config.soc.spelling}"
            raise AscendError(message, plan.target.at, "Put 'needs' under a 'when' with the same 'socs'.")
    plan.use(generators)
    plan.wait_for(plan.layout.generator_listing(name) for name in generators)
    plan.wait_for_external(files)
    folders = [*(plan.layout.gen(name) for name in generators), *(os.path.dirname(f) or "." for f in files)]
    return list(dict.fromkeys(folders))


def find_sources(plan: Plan, patterns: Iterable[Pattern], generated: Sequence[str] = ()) -> dict[str, Pattern]:
    """Expand patterns in order. One that matches nothing beside its manifest is tried in the generated folders."""
    found: dict[str, Pattern] = {}
    for pattern in patterns:
        text = pattern.text.removeprefix("!")
        folders = [pattern.folder, *generated]
        if inside := _IN_GENERATOR.fullmatch(text):
            toolkit = plan.config.toolkit
            text = inside[2]
            folders = [toolkit.root if inside[1] == "cann" and toolkit else plan.layout.gen(inside[1])]
        paths = next(filter(None, (_matches(plan, folder, text) for folder in folders)), [])
        if pattern.text.startswith("!"):
            found = {path: origin for path, origin in found.items() if path not in paths}
        elif paths:
            found.update({path: pattern for path in paths if path not in found})
        elif plan.is_provisional and not globs.is_glob(text):
            found[os.path.join(folders[-1], text)] = pattern
        else:
            raise globs.no_match(pattern)
    plan.wait_for_external(found)
    return found


def _matches(plan: Plan, folder: str, text: str) -> list[str]:
    whole = os.path.normpath(os.path.join(folder, text))
    made = [
        p
        for p in plan.context.external
        if p == whole or (fnmatch.fnmatch(p, whole) and p.count("/") == whole.count("/"))
    ]
    paths = {*made, *globs.expand(folder, text, plan.tracker, plan.config.workspace.variables.build_dir)}
    inside = plan.config.workspace.root + "/"
    return sorted(path if path.startswith(plan.config.layout.root) else path.removeprefix(inside) for path in paths)


def wait_for_headers(plan: Plan, prescans: Iterable[Prescan]) -> None:
    """Wait for the headers of other SCons builders that the sources might include."""
    if not plan.context.external:
        return
    prescans = list(prescans)
    names = {name for prescan in prescans for name in prescan.names}
    computed = any(file.has_computed_include for prescan in prescans for file in prescan.files.values())
    plan.wait_for_external(
        [
            path
            for path, made_from in plan.context.external.items()
            if os.path.basename(path) in names or (computed and path.endswith(_HEADER_SUFFIXES) and not made_from())
        ]
    )
